package ledger

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/signoff-ci/signoff/internal/fault"
)

// sqliteFile is a ledger in a file. It uses a write-ahead log, so that a slow listing never holds up an import.
type sqliteFile string

func (f sqliteFile) String() string { return string(f) }

func (f sqliteFile) connect(ctx context.Context, write bool) (*sql.DB, error) {
	info, err := os.Stat(string(f))
	switch {
	case err == nil && info.IsDir():
		return nil, fault.WithHint(errors.New("is a folder"), "name a file, such as %s", filepath.Join(string(f), "ledger.db"))
	case write:
		return f.connectToWrite(ctx)
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrNotFound
	case err != nil:
		return nil, err
	}
	// Not mode=ro, which can neither recover from a crash nor remove the write-ahead log afterwards.
	db, err := f.open(ctx, url.Values{"mode": {"rw"}, "_query_only": {"1"}})
	if code := sqliteCode(err); code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_CANTOPEN {
		// An archive, in a folder that we may not write to. With no log beside it, the file is the whole ledger.
		if _, statErr := os.Stat(string(f) + "-wal"); errors.Is(statErr, fs.ErrNotExist) {
			return f.open(ctx, url.Values{"mode": {"ro"}, "immutable": {"1"}})
		}
	}
	return db, err
}

func (f sqliteFile) connectToWrite(ctx context.Context) (*sql.DB, error) {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o755); err != nil {
		return nil, err
	}
	db, err := f.open(ctx, url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"page_size(16384)", "synchronous(full)"},
	})
	if err != nil {
		return nil, err
	}
	if _, err := f.hasSchema(ctx, db); err != nil { // before anything changes in a file that is not ours
		return nil, errors.Join(err, db.Close())
	}
	// SQLite does not wait for other connections when it changes mode.
	for deadline := time.Now().Add(lockWait); ; time.Sleep(10 * time.Millisecond) {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if err == nil {
			return db, nil
		}
		if sqliteCode(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return nil, errors.Join(err, db.Close())
		}
	}
}

// open connects and reads the file's header.
func (f sqliteFile) open(ctx context.Context, settings url.Values) (*sql.DB, error) {
	path, err := filepath.Abs(string(f))
	if err != nil {
		return nil, err
	}
	settings.Set("_busy_timeout", strconv.FormatInt(lockWait.Milliseconds(), 10))
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	if _, err = db.ExecContext(ctx, "PRAGMA schema_version"); sqliteCode(err) == sqlite3.SQLITE_NOTADB {
		err = errNotOurs
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

var errNotOurs = fault.WithHint(errors.New("the file is not a signoff ledger"),
	"give --ledger an existing ledger, or a new file name")

func (sqliteFile) hasSchema(ctx context.Context, q querier) (bool, error) {
	var all, ours int
	err := q.QueryRowContext(ctx, "SELECT count(*), count(*) FILTER (WHERE name = 'signoff_schema') FROM sqlite_schema").
		Scan(&all, &ours)
	if err == nil && all > 0 && ours == 0 {
		return false, errNotOurs
	}
	return ours > 0, err
}

// lock has nothing to do: the transaction began with the write lock.
func (sqliteFile) lock(context.Context, *sql.Tx) error { return nil }

// checkStorage finds, among other things, an index that would hide a record from a listing.
func (sqliteFile) checkStorage(ctx context.Context, q querier) error {
	var finding string
	err := q.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&finding)
	switch {
	case sqliteCode(err) == sqlite3.SQLITE_CORRUPT:
		return brokenf("the file is damaged: %v", err)
	case err == nil && finding != "ok":
		return brokenf("the file is damaged: %s", strings.Join(strings.Fields(finding), " "))
	}
	return err
}

func (sqliteFile) dialect(statement string) string { return statement }

func (sqliteFile) unavailable(err error) bool {
	switch sqliteCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_INTERRUPT:
		return true
	}
	return false
}

// sqliteCode returns the primary result code in err, or 0.
func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
