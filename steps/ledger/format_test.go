package ledger

import (
	"encoding/csv"
	"errors"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/ledger"
)

var cells = map[string]string{
	"/repos/a-b=c": "/repos/a-b=c",
	"":             "",
	"=1+1":         "'=1+1",
	"+1":           "'+1",
	"-1":           "'-1",
	"@SUM(1)":      "'@SUM(1)",
	"  =1":         "'  =1",
	"\u00a0＝1":     "'\u00a0＝1",
	"\t=1":         `\t=1`,
	"a\r\n=1":      `a\r\n=1`,
	`/x;=1;"@2;3`:  `/x;'=1;'"@2;3`,
}

func TestInert(t *testing.T) {
	for cell, want := range cells {
		if got := inert(cell); got != want {
			t.Errorf("inert(%q) = %q, want %q", cell, got, want)
		}
	}
}

func FuzzCSV(f *testing.F) {
	for cell := range cells {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r := &ledger.Listed{Destination: text, Agent: text}
		r.Path, r.Line = text, text
		var out strings.Builder
		listing := Listing{withLine: true, each: func(show func(*ledger.Listed) error) error { return show(r) }}
		if err := listing.writeCSV(&out); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || len(rows) != 2 || strings.Count(out.String(), "\n") != 2 {
			t.Fatalf("%v: %q", err, &out)
		}
		for _, cell := range append(rows[1], strings.Split(out.String(), ";")...) {
			if strings.IndexAny(strings.TrimLeft(cell, ` "`), "=+-@\t\r") == 0 {
				t.Errorf("a formula: %q", cell)
			}
		}
	})
}

func TestEveryFormatStreams(t *testing.T) {
	broke := errors.New("the server went away")
	for _, format := range []string{"table", "csv", "json"} {
		var out strings.Builder
		listing := Listing{format: format, each: func(show func(*ledger.Listed) error) error {
			for range 2 * alignedRows {
				if err := show(&ledger.Listed{}); err != nil {
					return err
				}
			}
			if out.Len() == 0 {
				t.Errorf("%s printed nothing before the end", format)
			}
			return broke
		}}
		if err := listing.View().Document(&out); !errors.Is(err, broke) {
			t.Errorf("%s: err = %v", format, err)
		}
	}
}
