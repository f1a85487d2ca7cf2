package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/signoff-ci/signoff/internal/ci"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/report"
	"github.com/signoff-ci/signoff/steps"
)

// console sends a step's progress, result or error to the process's streams and to the CI runner.
type console struct {
	stdout  io.Writer
	runner  *ci.Runner
	relay   *ci.Relay
	json    bool
	file    string // takes the place of stdout
	printed bool   // stdout has its one document
	outcome ci.Outcome
}

func newConsole(stdout, stderr io.Writer) *console {
	runner := ci.NewRunner(os.Getenv, stderr)
	return &console{stdout: stdout, runner: runner, relay: ci.NewRelay(runner.Log)}
}

// declare adds the options that every command has.
func (c *console) declare(flags *pflag.FlagSet) {
	flags.BoolVar(&c.json, "json", false, "print one JSON document on standard output")
	flags.StringVar(&c.file, "output-file", "", "write the result to this `FILE` and not to standard output")
	flags.StringVar(&c.runner.Dotenv, "dotenv", "", "also write the outputs to this `FILE`, as "+ci.DotenvPrefix+"NAME=value")
}

func (c *console) env() steps.Env {
	return steps.Env{
		Now: time.Now,
		Job: c.runner.Job,
		Progressf: func(format string, args ...any) {
			c.relay.Flush()
			fmt.Fprintln(c.runner.Log, report.Safe(fmt.Sprintf(format, args...)))
		},
		Relay: c.relay,
		Mask:  c.runner.Mask,
	}
}

// expect names the outputs of the command about to run.
func (c *console) expect(outputs []steps.Output) {
	for _, output := range outputs {
		c.outcome.Outputs = append(c.outcome.Outputs, output.Name)
	}
}

// partial is a result that shows what was done before an error.
type partial interface{ Err() error }

func (c *console) print(result steps.Result) error {
	c.relay.Flush()
	view := result.View()
	c.outcome.View, c.printed = view, true
	if view.Refused {
		c.outcome.Exit = fault.Refused
	}
	write := func(w io.Writer) error { return report.Text(w, view) }
	if c.json {
		write = func(w io.Writer) error { return report.JSON(w, result) }
	} else if view.Document != nil {
		write = view.Document
	}
	if p, ok := result.(partial); ok && p.Err() != nil {
		c.outcome.Exit, write = fault.KindOf(p.Err()), c.redacted(write)
	}
	var err error
	if c.file == "" {
		err = c.runner.WriteDocument(c.stdout, write)
	} else {
		err = writeFile(c.file, write)
	}
	if err == nil && (c.file != "" || !c.json && view.Document != nil) {
		return report.Text(c.runner.Log, view)
	}
	return err
}

// redacted is for output that quotes an error, which may in turn quote a child process.
func (c *console) redacted(write func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		var text strings.Builder
		if err := write(&text); err != nil {
			return err
		}
		_, err := io.WriteString(w, c.runner.Log.Redact(text.String()))
		return err
	}
}

func writeFile(path string, write func(io.Writer) error) error {
	f, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("--output-file: %w", err)
	}
	return errors.Join(write(f), f.Close())
}

// failure is what --json prints when a step stops with an error.
type failure struct {
	OK    bool       `json:"ok"`
	Exit  fault.Kind `json:"exit_code"`
	Error string     `json:"error"`
	Hint  string     `json:"hint"`
}

func (c *console) fail(err error) {
	c.relay.Flush()
	report.Error(c.runner.Log, err)
	redact := c.runner.Log.Redact
	f := failure{Exit: fault.KindOf(err), Error: redact(err.Error()), Hint: redact(fault.Hint(err))}
	c.outcome.Exit = f.Exit
	c.outcome.View = report.View{Title: "signoff stopped: " + f.Error, Refused: true}
	if f.Hint != "" {
		c.outcome.View.Notes = []string{f.Hint}
	}
	if c.json && !c.printed {
		_ = report.JSON(c.stdout, f) // already failing
	}
}

// finish tells the runner how the command ended, and returns the exit code. A pass that later steps cannot learn of is
// no pass.
func (c *console) finish() fault.Kind {
	if !c.printed && c.outcome.Exit == fault.Passed {
		return fault.Passed // help, the version or a completion script
	}
	if err := c.runner.Publish(c.outcome); err != nil {
		report.Error(c.runner.Log, fmt.Errorf("handing results to the CI runner: %w", err))
		if c.outcome.Exit == fault.Passed {
			return fault.Unavailable
		}
	}
	return c.outcome.Exit
}
