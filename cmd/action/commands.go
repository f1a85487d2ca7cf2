package main

import (
	"github.com/signoff-ci/signoff/cmd/action/demo"
	"github.com/signoff-ci/signoff/steps"
	"github.com/signoff-ci/signoff/steps/chain"
	"github.com/signoff-ci/signoff/steps/doctor"
	"github.com/signoff-ci/signoff/steps/gateway"
	"github.com/signoff-ci/signoff/steps/guard"
	"github.com/signoff-ci/signoff/steps/image"
	"github.com/signoff-ci/signoff/steps/initialize"
	"github.com/signoff-ci/signoff/steps/keygen"
	"github.com/signoff-ci/signoff/steps/ledger"
	"github.com/signoff-ci/signoff/steps/manifest"
	"github.com/signoff-ci/signoff/steps/policy"
	"github.com/signoff-ci/signoff/steps/revoke"
	"github.com/signoff-ci/signoff/steps/run"
	"github.com/signoff-ci/signoff/steps/setup"
	"github.com/signoff-ci/signoff/steps/trace"
	"github.com/signoff-ci/signoff/steps/verify"
)

//go:generate go test -run ^TestGenerated$ . -generate

// commands lists every command, in the order that help and the reference show them.
func commands() []steps.Command {
	all := []steps.Command{
		// Getting started.
		initialize.Command,
		demo.Command,
		keygen.Command,

		// Preparing OpenShell.
		setup.Command,
		gateway.Command,
		doctor.Command,

		// Building.
		image.Command,

		// Approving.
		manifest.Command,
		revoke.Command,

		// Running.
		run.Command,
		trace.Command,
		guard.Command,

		// Judging.
		verify.Command,

		// Policies.
		policy.CheckCommand,
		policy.DiffCommand,
		policy.ExplainCommand,
		policy.ExportCommand,
		policy.SuggestCommand,

		// The ledger.
		ledger.ImportCommand,
		ledger.ListCommand,
		ledger.VerifyCommand,

		// CI.
	}
	return append(all, chain.Command(all))
}

// groups describes the commands that only hold others.
var groups = map[string]string{
	"policy": "Check, compare, explain and write OpenShell policies",
	"ledger": "Keep and query the audit history of runs",
}
