package trace

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/signoff-ci/signoff/internal/ocsf"
	"github.com/signoff-ci/signoff/internal/ocsf/ocsftest"
)

func BenchmarkCollect(b *testing.B) {
	log, keep := ocsftest.Log(ocsftest.Options{Events: 50_000}), filepath.Join(b.TempDir(), "ocsf.jsonl")
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		c, err := Collect(b.Context(), CollectOptions{Sources: []ocsf.Source{{Reader: bytes.NewReader(log)}}, Keep: keep})
		if err != nil {
			b.Fatal(err)
		}
		if _, err := c.TranscriptHash("", c.First, c.Last, nil); err != nil {
			b.Fatal(err)
		}
		c.Close()
		if err := os.Remove(keep); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRehash(b *testing.B) {
	log := ocsftest.Log(ocsftest.Options{Events: 50_000})
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		if _, err := Rehash(b.Context(), "log", bytes.NewReader(log), Transcript{SandboxID: ocsftest.SandboxID}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
