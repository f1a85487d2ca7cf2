package ci

import (
	"io"
	"strconv"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/report"
)

// ExitCodeOutput carries the exit code, since to a workflow every code but 0 is just a failure.
const ExitCodeOutput = "exit-code"

// Runner hands results to the CI system that signoff runs in, if any.
type Runner struct {
	Job    Job
	Log    *Log
	Dotenv string // a file that also receives the outputs

	github *github // nil elsewhere
}

// NewRunner returns the runner that the variables describe. Its log goes to stderr.
func NewRunner(getenv func(string) string, stderr io.Writer) *Runner {
	r := &Runner{Job: CurrentJob(getenv), Log: &Log{out: stderr}}
	if r.Job.System == GitHub {
		r.github = &github{log: stderr, getenv: getenv}
	}
	return r
}

// Mask hides a secret from this process's log and, on GitHub, from the rest of the job's.
func (r *Runner) Mask(secret string) {
	for _, line := range r.Log.Hide(secret) {
		if r.github != nil {
			r.github.mask(line)
		}
	}
}

// Outcome is how a command ended.
type Outcome struct {
	View    report.View
	Exit    fault.Kind
	Outputs []string // the names that the command declares; one that View lacks is set to ""
}

// Publish hands on a command's outputs and, on GitHub, its annotations and summary. The outputs come last, so that no
// later step reads a pass from one that went on to fail.
func (r *Runner) Publish(o Outcome) error {
	if r.github == nil {
		return updateDotenv(r.Dotenv, o.outputs())
	}
	for _, a := range annotations(o.View, r.github.getenv("GITHUB_WORKSPACE")) {
		a.message = r.Log.Redact(a.message)
		r.github.annotate(a)
	}
	// Redacting can lengthen nothing, since no hidden secret is shorter than its stand-in.
	if err := r.github.addSummary(r.Log.Redact(report.Markdown(o.View, r.github.summaryRoom()))); err != nil {
		return err
	}
	if err := updateDotenv(r.Dotenv, o.outputs()); err != nil {
		return err
	}
	return r.github.setOutputs(o.outputs())
}

type output struct{ name, value string }

// outputs empties what a failed command did not produce, so that an earlier value never stands in for it.
func (o Outcome) outputs() []output {
	var outputs []output
	for _, name := range o.Outputs {
		outputs = set(outputs, output{name, ""})
	}
	for _, fact := range o.View.Facts {
		if fact.Output != "" {
			outputs = set(outputs, output{fact.Output, fact.Value})
		}
	}
	return set(outputs, output{ExitCodeOutput, strconv.Itoa(int(o.Exit))})
}

func set(outputs []output, out output) []output {
	for i := range outputs {
		if outputs[i].name == out.name {
			outputs[i] = out
			return outputs
		}
	}
	return append(outputs, out)
}
