package main

import (
	"fmt"
	"io"
	"time"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/report"
	"github.com/signoff-ci/signoff/steps"
)

// console sends a step's progress, result or error to the process's streams, and remembers the exit code.
type console struct {
	stdout, stderr io.Writer
	json           bool
	exit           fault.Kind
}

func (c *console) env() steps.Env {
	return steps.Env{
		Now: time.Now,
		Progressf: func(format string, args ...any) {
			fmt.Fprintln(c.stderr, report.Safe(fmt.Sprintf(format, args...)))
		},
		Relay: c.stderr,
		Mask:  func(string) {},
	}
}

func (c *console) print(result steps.Result) error {
	view := result.View()
	if view.Refused {
		c.exit = fault.Refused
	}
	switch {
	case c.json:
		return report.JSON(c.stdout, result)
	case view.Document == nil:
		return report.Text(c.stdout, view)
	}
	if err := view.Document(c.stdout); err != nil {
		return err
	}
	return report.Text(c.stderr, view)
}

// failure is what --json prints when a step stops with an error.
type failure struct {
	OK    bool       `json:"ok"`
	Exit  fault.Kind `json:"exit_code"`
	Error string     `json:"error"`
	Hint  string     `json:"hint"`
}

func (c *console) fail(err error) {
	c.exit = fault.KindOf(err)
	report.Error(c.stderr, err)
	if c.json {
		_ = report.JSON(c.stdout, failure{Exit: c.exit, Error: err.Error(), Hint: fault.Hint(err)}) // already failing
	}
}
