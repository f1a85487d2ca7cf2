package ledger_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signoff-ci/signoff/internal/ledger"
	"github.com/signoff-ci/signoff/internal/ledger/record"
	"github.com/signoff-ci/signoff/internal/ocsf"
)

func TestMain(m *testing.M) {
	if location := os.Getenv(childLedger); location != "" {
		os.Exit(childMain(location, os.Args[1]))
	}
	code := m.Run()
	server.stop()
	os.Exit(code)
}

// place is where one test keeps its ledger, which does not exist at first.
type place struct {
	testing.TB
	location string
}

// onBothStores is how every test of behaviour runs.
func onBothStores(t *testing.T, test func(*testing.T, place)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newFile(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, place{t, server.newSchema(t)}) })
}

func newFile(t testing.TB) place { return place{t, filepath.Join(t.TempDir(), "a #1 100%?.db")} }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var importTime = time.Date(2026, 10, 7, 12, 0, 0, 0, time.UTC)

func importOf(inputs ...ledger.Input) ledger.Import {
	return ledger.Import{Inputs: inputs, Now: importTime, Progress: func(record.Counts) {}}
}

func logOf[T string | []byte](text T) ledger.Input {
	return ledger.Input{Log: ocsf.Source{Name: "log", Reader: bytes.NewReader([]byte(text))}}
}

func fileAt(path string) ledger.Input { return ledger.Input{Log: ocsf.Source{Name: path}} }

func (p place) tryImport(work ledger.Import) (*ledger.Imported, error) {
	l, err := ledger.Create(p.Context(), p.location)
	if err != nil {
		return nil, err
	}
	defer l.Close()
	return work.Into(p.Context(), l)
}

// imports asserts how many events of the inputs are new and how many are not.
func (p place) imports(added, duplicates int, inputs ...ledger.Input) *ledger.Imported {
	p.Helper()
	got, err := p.tryImport(importOf(inputs...))
	must(p, err)
	if got.Added != int64(added) || got.Duplicates != int64(duplicates) {
		p.Fatalf("added %d with %d duplicates, want %d with %d; problems: %v", got.Added, got.Duplicates, added, duplicates, got.Problems)
	}
	return got
}

func (p place) open() *ledger.Ledger {
	p.Helper()
	l, err := ledger.Open(p.Context(), p.location)
	must(p, err)
	p.Cleanup(func() { must(p, l.Close()) })
	return l
}

func (p place) list(filter ledger.Filter) (records []ledger.Listed) {
	p.Helper()
	must(p, p.open().List(p.Context(), filter, func(r *ledger.Listed) error {
		records = append(records, *r)
		return nil
	}))
	return records
}

func (p place) verify() *ledger.Verified {
	p.Helper()
	verified, err := ledger.Root(p.Context(), p.location)
	must(p, err)
	return verified
}

// holdsExactly asserts that the chain verifies, and that the ledger has each line as often as the log has it.
func (p place) holdsExactly(log []byte) {
	p.Helper()
	missing := map[string]int{}
	for line := range strings.Lines(string(log)) {
		missing[strings.TrimSpace(line)]++
	}
	for _, r := range p.list(ledger.Filter{WithLine: true}) {
		missing[r.Line]--
	}
	for line, n := range missing {
		if n != 0 {
			p.Fatalf("the ledger is %d short of %s", n, line)
		}
	}
	p.verify()
}

// exec changes the database behind the ledger's back.
func (p place) exec(statements string) {
	p.Helper()
	driver, name := "pgx", p.location
	if !ledger.IsURL(name) {
		driver, name = "sqlite", "file:"+strings.NewReplacer("%", "%25", "?", "%3f", "#", "%23").Replace(name)
	}
	db, err := sql.Open(driver, name)
	must(p, err)
	defer db.Close()
	_, err = db.Exec(statements)
	must(p, err)
}

// event is a line in which only what a test cares about varies. Its uid is the sandbox's, as in OpenShell 0.0.x.
func event(ms int, sandbox, action, host string) string {
	return fmt.Sprintf(`{"class_uid":4001,"time":%d,"action":%q,"dst_endpoint":{"domain":%q,"port":443},`+
		`"container":{"uid":%[4]q,"name":"name-of-%[4]s"},"metadata":{"uid":%[4]q}}`+"\n", 1790000000000+int64(ms), action, host, sandbox)
}

// events gives those at from, from+1 and so on, short of to.
func events(from, to int) string {
	var b strings.Builder
	for ms := from; ms < to; ms++ {
		b.WriteString(event(ms, "sbx-1", "Allowed", "a.example"))
	}
	return b.String()
}
