package ledger

import (
	"context"
	"database/sql"
	"errors"
	"math"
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
		from, args, err := l.selection(ctx, tx, filter)
		if err != nil {
			return err
		}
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

// narrowing is a filter that an index serves.
type narrowing struct {
	index string // what follows the table's name to make SQLite use it
	term  string // repeats the condition of a partial index, since SQLite cannot infer it
	args  []any
}

const (
	byAgent      = "NOT INDEXED" // which leaves the primary key
	agentRecords = "SELECT record FROM signoff_linked WHERE link IN (SELECT seq FROM signoff_links WHERE agent = ?)"
)

func (l *Ledger) narrowings(ctx context.Context, tx *sql.Tx, f Filter) ([]narrowing, error) {
	var all []narrowing
	when := func(applies bool, index, term string, args ...any) {
		if applies {
			all = append(all, narrowing{"INDEXED BY signoff_records_" + index, term, args})
		}
	}
	when(f.Kind != "" && f.Kind != record.Action, "kind", "kind = ? AND kind <> 'action'", f.Kind)
	when(f.Outcome == record.Denied, "denied", "outcome = 'denied'")
	when(f.Host != "", "host", "host = ? AND host <> ''", record.NormalHost(f.Host))
	if f.Sandbox != "" { // one column or the other, since with OR neither index gives the order
		var isID bool
		query := l.store.dialect("SELECT EXISTS (SELECT 1 FROM signoff_records WHERE sandbox = ?)")
		if err := tx.QueryRowContext(ctx, query, f.Sandbox).Scan(&isID); err != nil {
			return nil, err
		}
		when(isID, "sandbox", "sandbox = ?", f.Sandbox)
		when(!isID, "sandbox_name", "sandbox_name = ?", f.Sandbox)
	}
	when(all == nil, "once", "TRUE") // the time alone, which the other indexes hold too
	if f.Agent != "" {
		all = append(all, narrowing{byAgent, "agent = ?", []any{f.Agent}})
	}
	return all, nil
}

// enoughToCompare is where counting an index's entries stops.
const enoughToCompare = 500_000

// narrowest returns the index that leaves the fewest rows to read. SQLite has no figures to go by, and would read
// every record of a busy host to find the few that were denied. Counting in an index is far cheaper than that.
func narrowest(ctx context.Context, tx *sql.Tx, all []narrowing, from, until int64) (string, error) {
	best, fewest := all[0].index, int64(enoughToCompare)
	if len(all) == 1 {
		return best, nil
	}
	for _, n := range all {
		rows, args := agentRecords, n.args
		if n.index != byAgent {
			rows = "SELECT 1 FROM signoff_records " + n.index + " WHERE time >= ? AND time < ? AND " + n.term
			args = append([]any{from, until}, args...)
		}
		var count int64
		if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM ("+rows+" LIMIT ?)", append(args, fewest)...).Scan(&count); err != nil {
			return "", err
		}
		if count < fewest {
			best, fewest = n.index, count
		}
	}
	return best, nil
}

// selection returns the statement that lists what f selects, from its FROM on.
func (l *Ledger) selection(ctx context.Context, tx *sql.Tx, f Filter) (statement string, args []any, err error) {
	all, err := l.narrowings(ctx, tx, f)
	if err != nil {
		return "", nil, err
	}
	from, until := int64(math.MinInt64), int64(math.MaxInt64)
	if !f.Since.IsZero() {
		from = f.Since.UnixMilli()
	}
	if !f.Until.IsZero() {
		until = f.Until.UnixMilli()
	}
	var index string // PostgreSQL chooses well by itself
	if _, isSQLite := l.store.(sqliteFile); isSQLite {
		if index, err = narrowest(ctx, tx, all, from, until); err != nil {
			return "", nil, err
		}
	}
	var terms []string
	when := func(applies bool, term string, values ...any) {
		if applies {
			terms, args = append(terms, term), append(args, values...)
		}
	}
	for _, n := range all {
		when(true, n.term, n.args...)
	}
	when(f.Agent != "" && (index == "" || index == byAgent), "r.seq IN ("+agentRecords+")", f.Agent)
	when(!f.Since.IsZero(), "time >= ?", from)
	when(!f.Until.IsZero(), "time < ?", until)
	when(f.Kind != "", "kind = ?", f.Kind)
	when(f.Outcome != "", "outcome = ?", f.Outcome)
	when(f.Port != 0, "port = ?", f.Port)
	return "FROM signoff_records r " + index + `
		LEFT JOIN signoff_links k ON k.seq = (SELECT max(link) FROM signoff_linked WHERE record = r.seq)
		WHERE ` + strings.Join(terms, " AND ") + " ORDER BY time, r.seq", args, nil
}
