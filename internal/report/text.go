package report

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/fault"
)

// Text writes v, without its Document, for a terminal or a job log.
func Text(out io.Writer, v View) error {
	var sections []string
	add := func(write func(io.Writer)) {
		var b strings.Builder
		if write(&b); b.Len() > 0 {
			sections = append(sections, b.String())
		}
	}
	add(func(w io.Writer) { textHeading(w, v) })
	add(func(w io.Writer) { textChecks(w, v.Checks) })
	for _, table := range v.Tables {
		add(func(w io.Writer) { textTable(w, table) })
	}
	add(func(w io.Writer) {
		for _, note := range v.Notes {
			fmt.Fprintf(w, "note: %s\n", Safe(note))
		}
	})
	_, err := io.WriteString(out, strings.Join(sections, "\n"))
	return err
}

func textHeading(w io.Writer, v View) {
	if v.Title != "" {
		fmt.Fprintln(w, Safe(v.Title))
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, fact := range v.shownFacts() {
		fmt.Fprintf(columns, "  %s\t%s\n", Safe(fact.Label), Safe(fact.Value))
	}
	_ = columns.Flush() // w is memory
}

func textChecks(w io.Writer, checks []check.Result) {
	width := 0
	for _, c := range checks {
		width = max(width, len(c.ID))
	}
	const indent = "             "
	for _, c := range checks {
		status := string(c.Status)
		if c.Status == check.Fail {
			status = "FAIL"
		}
		fmt.Fprintf(w, "  %-7s  %-*s  %s\n", status, width, Safe(c.ID), Safe(c.Detail))
		for _, d := range c.Differences {
			fmt.Fprintf(w, "%s%s\n", indent, Safe(d.What))
			fmt.Fprintf(w, "%[1]s  approved: %[2]s\n%[1]s  observed: %[3]s\n", indent, Safe(d.Approved), Safe(d.Observed))
		}
		for _, item := range c.Items {
			fmt.Fprintf(w, "%s- %s\n", indent, Safe(item))
		}
		if c.Hint != "" {
			fmt.Fprintf(w, "%shint: %s\n", indent, Safe(c.Hint))
		}
	}
}

func textTable(w io.Writer, t Table) {
	if len(t.Rows) == 0 {
		return
	}
	if t.Title != "" {
		fmt.Fprintln(w, Safe(t.Title))
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{t.Header}, t.Rows...) {
		if len(row) > 0 {
			fmt.Fprintf(columns, "  %s\n", strings.Join(mapStrings(row, Safe), "\t"))
		}
	}
	_ = columns.Flush() // w is memory
}

func mapStrings(in []string, f func(string) string) []string {
	out := make([]string, len(in))
	for i, s := range in {
		out[i] = f(s)
	}
	return out
}

// Error writes why a step stopped, a line for each joined error, and then the remedy.
func Error(w io.Writer, err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintf(w, "signoff: %s\n", Safe(line))
	}
	if hint := fault.Hint(err); hint != "" {
		fmt.Fprintf(w, "hint: %s\n", Safe(hint))
	}
}

// JSON streams result as one indented document in which no runner can find a workflow command.
func JSON(w io.Writer, result any) error {
	out := bufio.NewWriter(w)
	err := json.MarshalWrite(&commandBreaker{w: out}, result,
		jsontext.WithIndent("  "), json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true))
	if err != nil {
		return err
	}
	_ = out.WriteByte('\n') // Flush reports it
	return out.Flush()
}

// commandBreaker spells the bracket of "##[" as an escape. In JSON that sequence can stand only inside a string.
type commandBreaker struct {
	w    io.Writer
	tail []byte // the last two bytes written, since a sequence may straddle writes
}

func (c *commandBreaker) Write(p []byte) (int, error) {
	held := len(c.tail)
	text := append(c.tail, p...)
	escaped := bytes.ReplaceAll(text, []byte("##["), []byte(`##\u005b`))
	c.tail = bytes.Clone(text[max(0, len(text)-2):])
	if _, err := c.w.Write(escaped[held:]); err != nil {
		return 0, err
	}
	return len(p), nil
}
