package ledger

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/signoff-ci/signoff/internal/ledger/record"
)

// Filter selects records. A zero field selects all.
type Filter struct {
	Sandbox      string // its id or its name
	Agent        string
	Since, Until time.Time // Until is not included
	Kind         string
	Outcome      string
	Host         string
	Port         int64
	WithLine     bool // fill in Record.Line, which may hold secrets
}

// Listed is a record, with the run that it was last linked to.
type Listed struct {
	Seq int64 `json:"seq"`
	record.Record
	Destination string        `json:"destination"`
	Agent       string        `json:"agent"`
	ManifestID  string        `json:"manifest_id"`
	Verdict     string        `json:"verdict"`
	RecordedAt  record.Millis `json:"recorded_at"`
}

// List hands the selected records to each, oldest event first, as they are read. The record is reused once each
// returns, and an error from each is returned as it is.
func (l *Ledger) List(ctx context.Context, filter Filter, each func(*Listed) error) error {
	var (
		e       entry
		listed  Listed
		stopped error
	)
	fields := slices.DeleteFunc(e.fields(), func(f field) bool { return f.name == "line" && !filter.WithLine })
	for i := range fields {
		fields[i].name = "r." + fields[i].name
	}
	fields = append(fields, field{"r.seq", &listed.Seq}, field{"coalesce(agent, '')", &listed.Agent},
		field{"coalesce(manifest_id, '')", &listed.ManifestID}, field{"coalesce(verdict, '')", &listed.Verdict})

	err := l.read(ctx, func(tx *sql.Tx) error {
		where, args, err := l.conditions(ctx, tx, filter)
		if err != nil {
			return err
		}
		from := `FROM signoff_records r
			LEFT JOIN signoff_links k ON k.seq = (SELECT max(link) FROM signoff_linked WHERE record = r.seq)
			WHERE ` + where + " ORDER BY time, r.seq"
		return l.selectEach(ctx, tx, fields, from, args, func() error {
			listed.Record, listed.Destination, listed.RecordedAt = e.Record, e.Destination(), record.Millis(e.recordedAt)
			stopped = each(&listed)
			return stopped
		})
	})
	if stopped != nil && errors.Is(err, stopped) {
		return err
	}
	return l.describe(err)
}

// conditions repeats the condition of each partial index that applies, since SQLite cannot infer it.
func (l *Ledger) conditions(ctx context.Context, tx *sql.Tx, f Filter) (where string, args []any, err error) {
	terms := []string{"TRUE"}
	when := func(applies bool, term string, values ...any) {
		if applies {
			terms, args = append(terms, term), append(args, values...)
		}
	}
	if f.Sandbox != "" { // one column or the other, since with OR neither index gives the order
		var isID bool
		query := l.store.dialect("SELECT EXISTS (SELECT 1 FROM signoff_records WHERE sandbox = ?)")
		if err := tx.QueryRowContext(ctx, query, f.Sandbox).Scan(&isID); err != nil {
			return "", nil, err
		}
		when(isID, "sandbox = ?", f.Sandbox)
		when(!isID, "sandbox_name = ?", f.Sandbox)
	}
	when(f.Agent != "", `agent = ? AND r.seq IN (
		SELECT record FROM signoff_linked WHERE link IN (SELECT seq FROM signoff_links WHERE agent = ?))`, f.Agent, f.Agent)
	when(!f.Since.IsZero(), "time >= ?", f.Since.UnixMilli())
	when(!f.Until.IsZero(), "time < ?", f.Until.UnixMilli())
	when(f.Kind != "", "kind = ?", f.Kind)
	when(f.Kind != "" && f.Kind != record.Action, "kind <> 'action'")
	when(f.Outcome != "", "outcome = ?", f.Outcome)
	when(f.Outcome == record.Denied, "outcome = 'denied'")
	when(f.Host != "", "host = ? AND host <> ''", record.NormalHost(f.Host))
	when(f.Port != 0, "port = ?", f.Port)
	return strings.Join(terms, " AND "), args, nil
}
