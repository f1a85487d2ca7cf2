package ocsf

import (
	"testing"

	"github.com/signoff-ci/signoff/internal/ocsf/ocsftest"
)

// BenchmarkBlock is the work of one core, without input, output or hashing.
func BenchmarkBlock(b *testing.B) {
	block := block{text: ocsftest.Log(ocsftest.Options{Events: 200})}
	b.SetBytes(int64(len(block.text)))
	for b.Loop() {
		block.rest = block.text
		if block.parse(); block.bad != nil {
			b.Fatal(block.bad)
		}
	}
}
