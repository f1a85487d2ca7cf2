package verify

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signoff-ci/signoff/internal/ocsf"
	"github.com/signoff-ci/signoff/internal/report"
)

// These keep the report small, and memory flat, for a log of any size.
const (
	timeSlices      = 80
	maxActions      = 100 // of each outcome
	maxDestinations = 200 // likewise, so that a flood of one outcome cannot hide the other
	maxPrograms     = 5
	maxTextLength   = 200
)

// activity sums up the sandbox's decisions for the reports.
type activity struct {
	start, end int64
	slices     []report.Count
	total      report.Count
	actions    []report.Action
	contacts   map[destination]*report.Contact
	listed     report.Count // destinations, by the outcome that first named them
	unlisted   report.Count // actions
}

type destination struct {
	host string
	port int
}

func (d destination) String() string {
	if d.port == 0 {
		return withoutSecrets(d.host)
	}
	return net.JoinHostPort(withoutSecrets(d.host), strconv.Itoa(d.port))
}

func newActivity(start, end int64) *activity {
	return &activity{start: start, end: max(start, end), slices: make([]report.Count, timeSlices), contacts: map[destination]*report.Contact{}}
}

// tally counts an action, and returns how many of its outcome there now are.
func tally(c *report.Count, blocked bool) int {
	if blocked {
		c.Blocked++
		return c.Blocked
	}
	c.Allowed++
	return c.Allowed
}

func (a *activity) add(e *ocsf.Event) {
	blocked := e.Action == ocsf.Denied
	// A middleware logs a request that it lets through a second time, and a finding repeats the action it is about.
	if e.Action == ocsf.NoDecision || e.Class == ocsf.Finding || e.RuleType == "middleware" && !blocked {
		return
	}
	share := (float64(e.Time) - float64(a.start)) / (float64(a.end) - float64(a.start) + 1)
	tally(&a.slices[int(min(max(share*timeSlices, 0), timeSlices-1))], blocked)

	to := destination{cmp.Or(e.Host, e.IP), e.Port}
	if tally(&a.total, blocked) <= maxActions {
		a.actions = append(a.actions, report.Action{
			Time: time.UnixMilli(e.Time).UTC(), Line: e.Line, Blocked: blocked, Who: brief(e.Binary), What: describeAction(e, to),
		})
	}
	if to.host != "" && (e.Class == ocsf.Network || e.Class == ocsf.HTTP) {
		a.addContact(to, e.Binary, blocked)
	}
}

func (a *activity) addContact(to destination, program string, blocked bool) {
	contact := a.contacts[to]
	if contact == nil {
		if tally(&a.listed, blocked) > maxDestinations {
			tally(&a.unlisted, blocked)
			return
		}
		contact = &report.Contact{Destination: to.String()}
		a.contacts[destination{strings.Clone(to.host), to.port}] = contact
	}
	tally(&contact.Count, blocked)
	if program != "" && len(contact.Programs) < maxPrograms && !slices.Contains(contact.Programs, program) {
		if program = brief(program); !slices.Contains(contact.Programs, program) {
			contact.Programs = append(contact.Programs, program)
		}
	}
}

// describeAction uses only fields, since an event's message may quote a command line or a query.
func describeAction(e *ocsf.Event, to destination) string {
	switch {
	case e.Class == ocsf.HTTP:
		path, _, _ := strings.Cut(e.Path, "?")
		path, _, _ = strings.Cut(path, "#")
		return brief(e.Method + " " + to.String() + withoutURLSecrets(path))
	case e.Class == ocsf.Network && to.port == 0:
		return "look up " + to.String()
	case e.Class == ocsf.Network:
		return "connect to " + to.String()
	case e.Class == ocsf.SSH:
		return "open a session in the sandbox"
	case e.Class == ocsf.Process:
		return "start a process"
	}
	return brief(e.ClassName + " " + e.Activity)
}

// withoutSecrets drops user info and a query from what should have been only a host.
func withoutSecrets(host string) string {
	host, _, _ = strings.Cut(host, "?")
	return brief(host[strings.LastIndex(host, "@")+1:])
}

var (
	urlUserInfo = regexp.MustCompile(`://[^/\s]*@`)
	urlQuery    = regexp.MustCompile(`\?\S+`)
)

// withoutURLSecrets drops the user info and query of any URL that text quotes.
func withoutURLSecrets(text string) string {
	return urlQuery.ReplaceAllString(urlUserInfo.ReplaceAllString(text, "://"), "")
}

// brief returns a copy of text from the log, cut to a length that a report can show.
func brief(text string) string { return strings.Clone(report.Shorten(text, maxTextLength)) }

// byBlocked lists the destinations, the most blocked first.
func (a *activity) byBlocked() []report.Contact {
	var contacts []report.Contact
	for contact := range maps.Values(a.contacts) {
		contacts = append(contacts, *contact)
	}
	slices.SortFunc(contacts, func(x, y report.Contact) int {
		return cmp.Or(y.Blocked-x.Blocked, y.Allowed-x.Allowed, strings.Compare(x.Destination, y.Destination))
	})
	return contacts
}

func (a *activity) mostBlocked() []string {
	var lines []string
	for _, c := range a.byBlocked() {
		if c.Blocked > 0 && len(lines) < maxListed {
			lines = append(lines, fmt.Sprintf("blocked %d× to %s", c.Blocked, c.Destination))
		}
	}
	return lines
}

func (a *activity) summary() report.Activity {
	slices.SortStableFunc(a.actions, func(x, y report.Action) int { return x.Time.Compare(y.Time) })
	return report.Activity{
		Start: time.UnixMilli(a.start).UTC(), End: time.UnixMilli(a.end).UTC(), Slices: a.slices, Total: a.total,
		Actions: a.actions, Contacts: a.byBlocked(), MoreContacts: a.unlisted,
	}
}
