package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"math"
	"time"

	"github.com/signoff-ci/signoff/internal/check"
)

//go:embed run.html.tmpl
var runTemplate string

// Run is all that the page about one run shows. Each list is already cut to a readable length.
type Run struct {
	View
	Verdict       string // one word
	Reason        string
	Compared      []check.Difference // equal values too
	PolicyChanges []string
	Unchecked     []string
	Activity      Activity
}

// Activity is what a log shows, in summary.
type Activity struct {
	Start, End   time.Time
	Slices       []Count // of equal length, from Start to End
	Total        Count
	Actions      []Action // the first of each kind, by time
	Contacts     []Contact
	MoreContacts Count // with destinations that are not listed
}

// Count is how many actions went each way.
type Count struct {
	Allowed, Blocked int
}

// Action is one decision of the sandbox.
type Action struct {
	Time      time.Time
	Line      int
	Blocked   bool
	Who, What string
}

// Contact is a destination and who reached for it.
type Contact struct {
	Count
	Destination string
	Programs    []string
}

// bar is one slice of the timeline: allowed actions rise from the axis and blocked ones hang below it, so that neither
// depends on colour.
type bar struct {
	Count
	X, Up, Down int
}

// The timeline's geometry, in the units of its viewBox.
const (
	barPitch  = 10
	barHeight = 40
)

func (a Activity) bars() []bar {
	most := 1
	for _, s := range a.Slices {
		most = max(most, s.Allowed, s.Blocked)
	}
	// A square root keeps one blocked action visible beside thousands of allowed ones.
	height := func(n int) int {
		if n == 0 {
			return 0
		}
		return max(3, int(barHeight*math.Sqrt(float64(n)/float64(most))))
	}
	var bars []bar
	for i, s := range a.Slices {
		if s != (Count{}) {
			bars = append(bars, bar{s, i * barPitch, height(s.Allowed), height(s.Blocked)})
		}
	}
	return bars
}

// HTML renders a run as one page that has no script and loads nothing.
func HTML(run Run) ([]byte, error) {
	set := check.Set{Checks: run.Checks}
	page, err := template.New("run").Funcs(template.FuncMap{
		"safe":     Safe,
		"facts":    run.shownFacts,
		"bars":     run.Activity.bars,
		"width":    func() int { return len(run.Activity.Slices) * barPitch },
		"findings": set.Findings,
	}).Parse(runTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, run)
	return out.Bytes(), err
}
