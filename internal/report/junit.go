package report

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/signoff-ci/signoff/internal/check"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    int           `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit renders checks as one suite with a case for each.
func JUnit(suite string, checks []check.Result) ([]byte, error) {
	s := junitSuite{Name: Safe(suite), Tests: len(checks)}
	for _, c := range checks {
		test := junitCase{Class: s.Name, Name: Safe(c.ID)}
		message := &junitMessage{Message: Safe(c.Detail), Text: Explain(c)}
		switch c.Status {
		case check.Fail:
			test.Failure = message
			s.Failures++
		case check.Skipped:
			test.Skipped = message
			s.Skipped++
		default:
			test.Output = string(c.Status) + ": " + message.Text
		}
		s.Cases = append(s.Cases, test)
	}
	body, err := xml.MarshalIndent(junitSuites{Suite: s}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, body), err
}

// Explain returns all that a check has to say, as lines of safe text.
func Explain(c check.Result) string {
	lines := []string{c.Detail}
	for _, d := range c.Differences {
		lines = append(lines, fmt.Sprintf("%s: approved %s, observed %s", d.What, d.Approved, d.Observed))
	}
	lines = append(lines, c.Items...)
	if c.Hint != "" {
		lines = append(lines, "What to do: "+c.Hint)
	}
	return strings.Join(mapStrings(lines, Safe), "\n")
}
