package ledger

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/signoff-ci/signoff/internal/ledger/record"
	"github.com/signoff-ci/signoff/steps"
)

func TestOnlyALongImportShowsProgress(t *testing.T) {
	var (
		now   time.Time
		lines []string
	)
	report := progress(steps.Env{
		Now:       func() time.Time { return now },
		Progressf: func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) },
	})
	for batch := range int64(5) {
		now = now.Add(time.Second)
		report(record.Counts{Added: batch, Duplicates: 10})
	}
	if want := []string{"read 11 events, 1 of them new", "read 13 events, 3 of them new"}; !slices.Equal(lines, want) {
		t.Errorf("progress = %q", lines)
	}
}
