// Package steps holds what every step shares: how it declares its options, and what it is given to run with. Each
// step is a package below this one, with Options, Run and a [Command] that joins the two.
package steps

import (
	"context"
	"io"
	"time"

	"github.com/signoff-ci/signoff/internal/ci"
	"github.com/signoff-ci/signoff/internal/report"
)

// Env is a step's view of the process. Steps print nothing themselves.
type Env struct {
	Now       func() time.Time
	Job       ci.Job
	Progressf func(format string, args ...any) // one line of progress
	Relay     io.Writer                        // for a child process's output, which is made harmless line by line
	Mask      func(secret string)              // hides a secret from the rest of the job's log
}

// Result is what a step returns. It is printed as JSON under --json, and as its view otherwise.
type Result interface {
	View() report.View
}

// Spec describes a command. Help, action.yml and the reference docs are made from it.
type Spec struct {
	Name    string // as typed: "verify", "policy diff"
	Summary string // one line, with no full stop
	Details string
	Example string
	Outputs []Output
}

// Output is a value that a step hands to later CI steps, through [report.Fact].
type Output struct {
	Name string
	Help string
}

// Command is a step that can be given options and run.
type Command struct {
	Spec
	// Bind declares a fresh set of the step's options on flags, and returns what runs the step with them.
	Bind func(flags *Flags) Runner
}

// Runner runs a step whose options are set.
type Runner func(context.Context, Env) (Result, error)

// Define joins a step's options to its Run function.
func Define[O any, P interface {
	*O
	Declare(*Flags)
}, R Result](spec Spec, run func(context.Context, Env, O) (R, error)) Command {
	return Command{Spec: spec, Bind: func(flags *Flags) Runner {
		var options O
		P(&options).Declare(flags)
		return func(ctx context.Context, env Env) (Result, error) {
			if err := flags.Validate(); err != nil {
				return nil, err
			}
			result, err := run(ctx, env, options)
			if err != nil {
				return nil, err
			}
			return result, nil
		}
	}}
}

// Invoke runs the command with the words that would follow its name on a command line.
func (c Command) Invoke(ctx context.Context, env Env, words ...string) (Result, error) {
	flags := NewFlags(c.Name)
	run := c.Bind(flags)
	if err := flags.Parse(words); err != nil {
		return nil, err
	}
	if err := flags.SetOperands(flags.Args()); err != nil {
		return nil, err
	}
	return run(ctx, env)
}
