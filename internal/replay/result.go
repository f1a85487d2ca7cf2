package replay

import (
	"fmt"
	"strings"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/report"
)

// CheckID names the check in a verdict.
const CheckID = "log.replay"

// Result sorts every action that went through into one of four counts. Its strings may hold the agent's text, but no
// command line, URL query or user info.
type Result struct {
	Consistent    int `json:"consistent"`
	Contradicting int `json:"contradicting"`
	CannotTell    int `json:"cannot_tell"` // the log lacks the detail
	GaveUp        int `json:"gave_up"`     // the evaluator does not understand a rule
	Blocked       int `json:"blocked"`     // attempts that OpenShell refused, which no approval is needed for

	Contradictions []Contradiction `json:"contradictions"`     // in the order of the log
	Ungrouped      int             `json:"ungrouped,omitzero"` // contradicting events past the limit on groups
	Unknowns       []Reason        `json:"cannot_tell_reasons"`
	Undecided      []Reason        `json:"gave_up_reasons"`
	Hints          []string        `json:"hints"`
	Unused         []string        `json:"unused_rules"` // the keys of approved rules that no action needed

	// The approved policy's name, and the line and rule in it to look at first. Line is 0 if none is at fault.
	File string `json:"-"`
	Line int    `json:"-"`
	Rule string `json:"-"`
}

// Sightings counts events, and holds the first few of their lines in the log.
type Sightings struct {
	Count int   `json:"count"`
	Lines []int `json:"lines"`
}

func (s Sightings) String() string {
	lines := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Lines), "[]"), " ", ", ")
	switch {
	case s.Count == 1:
		return "log line " + lines
	case s.Count > len(s.Lines):
		return fmt.Sprintf("%d times, first on log lines %s", s.Count, lines)
	}
	return fmt.Sprintf("%d times, on log lines %s", s.Count, lines)
}

// Contradiction is what one process sent to one destination that the approved rules do not allow.
type Contradiction struct {
	Process     string `json:"process"`
	Destination string `json:"destination"`
	Sightings
	Example string `json:"example"`
	Why     string `json:"why"`
	Rule    string `json:"rule,omitempty"`       // the rule nearest at fault, if any
	Line    int    `json:"policy_line,omitzero"` // in the approved policy
}

// Reason is events that could not be decided, for one cause.
type Reason struct {
	Why string `json:"why"`
	Sightings
}

// maxItems is how many contradictions the check shows.
const maxItems = 20

// Check returns the log.replay check. Its location is in the approved policy, in the rule [Result.Rule].
func (r *Result) Check() check.Result {
	total := r.Consistent + r.Contradicting + r.CannotTell + r.GaveUp
	actions := report.Quantity(total, "network action")
	var c check.Result
	switch {
	case r.Contradicting > 0:
		c = check.Failf(CheckID, "%d of %s went through that the approved rules do not allow", r.Contradicting, actions).
			WithHint("set enforcement: enforce on endpoints that only audit; otherwise another policy was in force, and the run is not to be trusted")
	case r.GaveUp > 0:
		c = check.Failf(CheckID, "%d of %s could not be decided, because signoff does not understand a rule", r.GaveUp, actions).
			WithHint("simplify the rule until signoff policy check passes, and approve again")
	case r.CannotTell > 0:
		c = check.Warnf(CheckID, "none of %s contradicts the approved rules; for %d the log lacks the detail to tell", actions, r.CannotTell)
	case total == 0:
		c = check.Passf(CheckID, "the log shows no network action that went through")
	default:
		c = check.Passf(CheckID, "%s went through, and the approved rules allow each", actions)
	}
	if c.Hint == "" && len(r.Hints) > 0 {
		c.Hint = r.Hints[0]
	}
	if c.Status == check.Fail {
		c.Location = &check.Location{File: r.File, Line: r.Line}
	}
	c.Basis, c.Items = check.Observed, r.items(c.Hint)
	return c
}

func (r *Result) items(shownHint string) []string {
	var items []string
	rest := r.Contradicting
	for _, c := range r.Contradictions[:min(len(r.Contradictions), maxItems)] {
		items = append(items, fmt.Sprintf("%s to %s (%s): %s; %s", c.Process, c.Destination, c.Sightings, c.Example, c.Why))
		rest -= c.Count
	}
	if rest > 0 {
		items = append(items, fmt.Sprintf("and %d more, by other processes or to other destinations", rest))
	}
	for _, reason := range r.Undecided[:min(len(r.Undecided), maxItems)] {
		items = append(items, fmt.Sprintf("not decided (%s): %s", reason.Sightings, reason.Why))
	}
	for _, reason := range r.Unknowns {
		items = append(items, fmt.Sprintf("cannot tell (%s): %s", reason.Sightings, reason.Why))
	}
	for _, hint := range r.Hints {
		if hint != shownHint {
			items = append(items, hint)
		}
	}
	if shown := min(len(r.Unused), maxItems); shown > 0 {
		unused := "approved rules never used: " + strings.Join(r.Unused[:shown], ", ")
		if shown < len(r.Unused) {
			unused += fmt.Sprintf(" and %d more", len(r.Unused)-shown)
		}
		items = append(items, unused)
	}
	return items
}
