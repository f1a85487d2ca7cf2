package ledger

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/signoff-ci/signoff/internal/ledger/record"
)

func TestDiskTallyCountsAsMemoryDoes(t *testing.T) {
	disk, memory := newDiskTally(t.Context()), record.MemoryTally{}
	defer disk.close()
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 4 * tallyMemory {
		n := i
		if random.IntN(4) == 0 { // back to any earlier key
			n = random.IntN(i + 1)
		}
		key := strconv.Itoa(1_000_000 + n)
		want, _ := memory.Count(key)
		if got, err := disk.Count(key); err != nil || got != want {
			t.Fatalf("step %d: %s counted %d, want %d: %v", i, key, got, want, err)
		}
		if len(disk.recent) > tallyMemory {
			t.Fatalf("%d keys are in memory", len(disk.recent))
		}
	}
}
