// Package chain runs several steps in one process, as the root action does. It is handed their commands, and so imports
// none of them.
package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/steps"
)

// Name is the command's name.
const Name = "chain"

const defaultSteps = "doctor,image,manifest,run,verify"

// link is a step that the chain can run.
type link struct {
	name    string
	command string
	omit    []string // options that mean something else in another step, or that the chain sets itself
}

// links are in the order in which they run, whatever the order in --steps.
var links = []link{
	{name: "gateway", command: "gateway"},
	{name: "doctor", command: "doctor", omit: []string{"remote", "image"}},
	{name: "image", command: "image"},
	{name: "manifest", command: "manifest", omit: []string{"ledger"}},
	{name: "run", command: "run"},
	{name: "trace", command: "trace"},
	{name: "verify", command: "verify", omit: []string{ // all for the records of other tools
		"manifest", "trace", "collector", "ocsf", "capture-start", "capture-end", "acs-decisions", "effective-policy", "policy-revision", "acs",
	}},
	{name: "ledger", command: "ledger import", omit: []string{"preview"}},
}

// seals reports whether the step writes evidence.
func (l link) seals() bool { return l.name == "run" || l.name == "trace" }

// Runs reports whether the chain can run the named command.
func Runs(command string) bool {
	return slices.ContainsFunc(links, func(l link) bool { return l.command == command })
}

// Command returns the command that chains the given ones.
func Command(all []steps.Command) steps.Command {
	return steps.Command{
		Spec: steps.Spec{
			Name:    Name,
			Summary: "Run the whole chain, or a part of it, and give one verdict",
			Details: "Each option goes to every step that has it. doctor --remote always comes before a step that uses " +
				"the gateway, and --ledger adds the step ledger. The first step to fail ends the chain, but sealed evidence is " +
				"always verified and recorded, even when the agent failed. " +
				"--approver and --public-key each stand for the other. Unless an approver is pinned, the approval must be " +
				"signed by --key itself.",
			Example: "  signoff chain --key signoff.key\n" +
				"  signoff chain --steps run,verify --key collector.key --public-key approver.pub",
			Outputs: outputs(newStages(all)),
		},
		Bind: func(flags *steps.Flags) steps.Runner {
			c := &chain{flags: flags, stages: newStages(all)}
			c.declare()
			return c.run
		},
	}
}

type chain struct {
	flags  *steps.Flags
	stages []*stage
	steps  []string
}

func (c *chain) run(ctx context.Context, env steps.Env) (steps.Result, error) {
	if err := c.flags.Validate(); err != nil {
		return nil, err
	}
	plan, err := c.plan()
	if err != nil {
		return nil, err
	}
	result := &Result{}
	if err = c.prepare(ctx, env, plan); err == nil {
		result.follow(ctx, env, plan)
	}
	if slices.ContainsFunc(plan, (*stage).seals) && !result.began() {
		// As those steps would have: an old run must not stand in for this one.
		_, retireErr := evidence.Retire(c.value("dir"), env.Now())
		err = errors.Join(err, retireErr)
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// prepare finds what is wrong with the options before anything is built or pushed.
func (c *chain) prepare(ctx context.Context, env steps.Env, plan []*stage) error {
	if err := c.pinApprover(ctx, env, plan); err != nil {
		return err
	}
	for _, s := range plan {
		if err := s.flags.Validate(); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// plan returns the stages to run.
func (c *chain) plan() ([]*stage, error) {
	named := strings.FieldsFunc(strings.ToLower(strings.Join(c.steps, ",")), func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
	for _, name := range named {
		if c.stage(name) == nil {
			return nil, fault.WithHint(fmt.Errorf("--steps: there is no step %q", name), "choose from %s", strings.Join(c.names(), ", "))
		}
	}
	has := func(name string) bool { return slices.Contains(named, name) }
	switch {
	case len(named) == 0:
		return nil, errors.New("--steps names no step")
	case has("run") && has("trace"):
		return nil, errors.New("--steps: run collects evidence and trace seals what something else collected; choose one")
	}
	if has("run") || has("manifest") && !c.flags.Changed("effective-policy") {
		named = append(named, "doctor")
	}
	if c.flags.Changed("ledger") {
		named = append(named, "ledger")
		if err := c.stage("ledger").flags.SetOperands([]string{c.value("dir")}); err != nil {
			return nil, err
		}
	} else if has("ledger") {
		return nil, errors.New("the step ledger needs --ledger")
	}
	if has("doctor") {
		// The image may not be built yet, and the gateway may be on another machine.
		if err := c.stage("doctor").flags.Set("remote", "true"); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(c.stages), func(s *stage) bool { return !has(s.name) }), nil
}

func (c *chain) stage(name string) *stage {
	if i := slices.IndexFunc(c.stages, func(s *stage) bool { return s.name == name }); i >= 0 {
		return c.stages[i]
	}
	return nil
}

func (c *chain) names() []string {
	var names []string
	for _, s := range c.stages {
		names = append(names, s.name)
	}
	return names
}
