package config

import (
	"fmt"
	"path"
	"regexp"
	"time"
)

// identity is what both an Agent Manifest and a TRACE record accept: a SPIFFE ID with a path, or a DID.
var identity = regexp.MustCompile(`^(spiffe://[a-z0-9._-]+(/[a-zA-Z0-9._-]+)+|did:[a-z0-9]+:[a-zA-Z0-9._:%-]+)$`)

// validate checks what spans keys or needs more than a type. What is required depends on the step: see [Config.Require].
func (c *Config) validate() []error {
	var problems []error
	failIf := func(wrong bool, key, format string, args ...any) {
		if wrong {
			problems = append(problems, c.Errorf(key, format, args...))
		}
	}
	has := func(key string) bool { return c.Line(key) > 0 }

	for _, id := range [][2]string{{"agent.id", c.Agent.ID}, {"agent.issuer", c.Agent.Issuer}} {
		failIf(has(id[0]) && !identity.MatchString(id[1]), id[0],
			"%q is neither a SPIFFE ID like spiffe://example.org/agent/bot (domain in lower case) nor a DID", id[1])
	}
	failIf(has("agent.model") && (c.Agent.Model.Provider == "" || c.Agent.Model.ID == ""), "agent.model", "needs both provider and id")
	failIf(has("agent.control") && !has("agent.control.file"), "agent.control", "needs file")
	failIf(has("image.containerfile") && (has("image.base") || has("image.files")), "image.containerfile",
		"give either containerfile, or base and files, not both")
	failIf(has("sandbox.log.file") && has("sandbox.log.command"), "sandbox.log", "give either file or command, not both")
	failIf(has("sandbox.command") && (len(c.Sandbox.Command) == 0 || c.Sandbox.Command[0] == ""), "sandbox.command", "names no program")

	validFor := time.Duration(c.Approval.ValidFor)
	failIf(has("approval.valid-for") && (validFor < MinValidity || validFor > MaxValidity), "approval.valid-for",
		"an Agent Manifest lives between 1h and 365d")
	for i, upload := range c.Sandbox.Upload {
		failIf(!path.IsAbs(upload.To), fmt.Sprintf("sandbox.upload[%d].to", i), "must be an absolute path in the sandbox")
	}
	return problems
}

// The lifetimes that the Agent Manifest specification allows.
const (
	MinValidity = time.Hour
	MaxValidity = 365 * 24 * time.Hour
)
