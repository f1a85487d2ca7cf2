// Package report renders the results of steps for terminals, job summaries, browsers and CI systems. Every string it
// is given may be hostile, and stays text in every format.
package report

import (
	"io"
	"slices"

	"github.com/signoff-ci/signoff/internal/check"
)

// View is a step's result, laid out for people and free of any format.
type View struct {
	Title   string // the outcome in one line
	Refused bool   // the step exits 1
	Facts   []Fact
	Checks  []check.Result
	Tables  []Table
	Notes   []string

	// Document writes the step's product, such as a policy, which then has standard output to itself.
	Document func(io.Writer) error
}

// Fact is one labelled value.
type Fact struct {
	Label  string // shown to people; "" hides the fact from them
	Value  string
	Output string // the step output that carries it in CI, if any
}

// Table is a titled list. One with no rows is not shown.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
}

func (v View) shownFacts() []Fact {
	return slices.DeleteFunc(slices.Clone(v.Facts), func(f Fact) bool { return f.Label == "" || f.Value == "" })
}
