package ledger

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signoff-ci/signoff/internal/ledger/record"
	"github.com/signoff-ci/signoff/internal/ocsf"
)

func TestListingsReadTheNarrowestIndex(t *testing.T) {
	l, err := Create(t.Context(), filepath.Join(t.TempDir(), "ledger.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	const start = 1790000000000
	run := func(name string, events int) Input {
		var log strings.Builder
		for i := range events {
			fmt.Fprintf(&log, `{"class_uid":4001,"time":%d,"action_id":%d,"dst_endpoint":{"domain":%q},`+
				`"container":{"uid":%[3]q,"name":"name-%[3]s"},"metadata":{}}`+"\n", start+int64(i), 2-min(i%10, 1), name)
		}
		return Input{Log: ocsf.Source{Name: name, Reader: strings.NewReader(log.String())}, Run: &Run{Agent: name}}
	}
	work := Import{Inputs: []Input{run("busy", 100), run("quiet", 2)}, Progress: func(record.Counts) {}}
	if _, err := work.Into(t.Context(), l); err != nil {
		t.Fatal(err)
	}
	late := time.UnixMilli(start + 95)
	for filter, want := range map[Filter]string{
		{Since: late}:                              "signoff_records_once (time>?)",
		{Sandbox: "name-busy", Until: late}:        "signoff_records_sandbox_name (sandbox_name=? AND time<?)",
		{Sandbox: "busy", Outcome: record.Denied}:  "signoff_records_denied",
		{Sandbox: "quiet", Outcome: record.Denied}: "signoff_records_sandbox (sandbox=?)",
		{Sandbox: "busy", Kind: record.Anomaly}:    "signoff_records_kind (kind=?)",
		{Sandbox: "quiet", Host: "busy"}:           "signoff_records_sandbox (sandbox=?)",
		{Host: "busy", Outcome: record.Denied}:     "signoff_records_denied",
		{Host: "quiet", Outcome: record.Denied}:    "signoff_records_host (host=?)",
		{Agent: "quiet"}:                           "r USING INTEGER PRIMARY KEY",
		{Agent: "quiet", Host: "busy"}:             "r USING INTEGER PRIMARY KEY",
		{Agent: "busy", Since: late}:               "signoff_records_once (time>?)",
		{Agent: "busy", Outcome: record.Denied}:    "signoff_records_denied",
	} {
		var steps []string
		err := l.read(t.Context(), func(tx *sql.Tx) error {
			from, args, err := l.selection(t.Context(), tx, filter)
			if err != nil {
				return err
			}
			rows, err := tx.QueryContext(t.Context(), "EXPLAIN QUERY PLAN SELECT * "+from, args...)
			if err != nil {
				return err
			}
			var step string
			return scanEach(rows, []field{{value: new(int64)}, {value: new(int64)}, {value: new(int64)}, {value: &step}}, func() error {
				steps = append(steps, step)
				return nil
			})
		})
		if err != nil || !strings.Contains(steps[0], want) {
			t.Errorf("%+v: %v, %q; want %s first", filter, err, steps, want)
		}
	}
}
