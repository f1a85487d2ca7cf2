package main

import (
	"github.com/signoff-ci/signoff/steps"
	"github.com/signoff-ci/signoff/steps/keygen"
	"github.com/signoff-ci/signoff/steps/revoke"
	"github.com/signoff-ci/signoff/steps/trace"
)

// commands lists every command, in the order that help and the reference show them.
func commands() []steps.Command {
	return []steps.Command{
		// Getting started.
		keygen.Command,

		// Preparing OpenShell.

		// Building.

		// Approving.
		revoke.Command,

		// Running.
		trace.Command,

		// Judging.

		// Policies.

		// The ledger.

		// CI.
	}
}

// groups describes the commands that only hold others.
var groups = map[string]string{
	"policy": "Check, compare, explain and write OpenShell policies",
	"ledger": "Keep and query the audit history of runs",
}
