package ledger

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/signoff-ci/signoff/internal/ledger/record"
	"github.com/signoff-ci/signoff/internal/ocsf"
)

// A batch is one transaction. It ends at whichever limit comes first.
const (
	batchRecords = 4096
	batchBytes   = 4 << 20
)

// Input is one log to import.
type Input struct {
	Log ocsf.Source
	Run *Run // nil for a bare log
}

// Import is the work of one command: any number of logs, into a ledger or as a preview.
type Import struct {
	Inputs   []Input
	Now      time.Time
	Progress func(record.Counts) // called after each batch
}

// Imported is the outcome of an [Import].
type Imported struct {
	record.Summary
	Linked int64    `json:"linked"`               // records newly tied to a run or a verdict
	Empty  []string `json:"empty_logs,omitempty"` // the logs that held no event
}

// Into records the events that l lacks. Each batch is recorded whole or not at all, so after any failure the same
// import can run again.
func (im Import) Into(ctx context.Context, l *Ledger) (*Imported, error) {
	return im.run(ctx, func(done *Imported, batch []entry, run *Run) error {
		return l.describe(l.write(ctx, func(tx *sql.Tx) error { return l.append(ctx, tx, batch, run, done) }))
	})
}

// Preview says what [Import.Into] would add to l, which is nil for a ledger that is yet to be made.
func (im Import) Preview(ctx context.Context, l *Ledger) (*Imported, error) {
	seen := newDiskTally(ctx)
	defer seen.close()
	return im.run(ctx, func(done *Imported, batch []entry, _ *Run) error {
		var known map[record.ID]int64
		if l != nil {
			err := l.read(ctx, func(tx *sql.Tx) (err error) {
				known, err = l.find(ctx, tx, batch)
				return err
			})
			if err != nil {
				return l.describe(err)
			}
		}
		for _, e := range batch {
			if known[e.ID] != 0 {
				done.Duplicates++
			} else if err := done.Preview(e.Record, seen); err != nil {
				return err
			}
		}
		return nil
	})
}

// run reads the logs on one goroutine while take handles their batches on another.
func (im Import) run(ctx context.Context, take func(*Imported, []entry, *Run) error) (*Imported, error) {
	done := &Imported{}
	var noEvidence error
	for _, input := range im.Inputs {
		group, groupCtx := errgroup.WithContext(ctx)
		batches := make(chan []entry)
		group.Go(func() error {
			defer close(batches)
			return im.read(groupCtx, input.Log, &done.Rejects, batches)
		})
		group.Go(func() error {
			for batch := range batches {
				if err := take(done, batch, input.Run); err != nil {
					return err
				}
				im.Progress(done.Counts)
			}
			return nil
		})
		if err := group.Wait(); errors.Is(err, ocsf.ErrNoEvidence) {
			noEvidence, done.Empty = err, append(done.Empty, input.Log.Name)
		} else if err != nil {
			return nil, err
		}
	}
	if len(done.Empty) == len(im.Inputs) { // a quiet day among rotated files is no fault, but nothing at all is
		return nil, noEvidence
	}
	return done, nil
}

func (im Import) read(ctx context.Context, log ocsf.Source, rejects *record.Rejects, batches chan<- []entry) error {
	tally := newDiskTally(ctx)
	defer tally.close()
	var (
		batch []entry
		size  int
		h     hasher
	)
	send := func() error {
		select {
		case batches <- batch:
			batch, size = make([]entry, 0, len(batch)), 0
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := record.Read(ctx, log, tally, rejects, func(r record.Record) (err error) {
		batch, size = append(batch, entry{Record: r, recordedAt: im.Now.UnixMilli()}), size+len(r.Line)
		e := &batch[len(batch)-1]
		if e.leaf, err = h.leaf(e.fields()); err != nil || (len(batch) < batchRecords && size < batchBytes) {
			return err
		}
		return send()
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return send()
}
