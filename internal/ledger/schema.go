package ledger

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"

	"github.com/signoff-ci/signoff/internal/fault"
)

// schemaVersion covers the tables, the identity of events and the hashed form of entries. Every release must open
// every earlier version; testdata keeps a sample of each.
const schemaVersion = 1

//go:embed schema.sql
var schema string

func (l *Ledger) checkSchema(ctx context.Context, q querier) error {
	exists, err := l.store.hasSchema(ctx, q)
	if err != nil {
		return err
	}
	if !exists {
		return ErrNotFound
	}
	var version int
	if err := q.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM signoff_schema").Scan(&version); err != nil {
		return err
	}
	if version != schemaVersion {
		return fault.WithHint(fmt.Errorf("the ledger has schema version %d, and this signoff knows %d", version, schemaVersion),
			"use the release that wrote it, or a later one")
	}
	return nil
}

func (l *Ledger) createSchema(ctx context.Context) error {
	return l.write(ctx, func(tx *sql.Tx) error {
		if err := l.checkSchema(ctx, tx); !errors.Is(err, ErrNotFound) {
			return err // nil if another import got here first
		}
		_, err := tx.ExecContext(ctx, l.store.dialect(schema))
		return err
	})
}
