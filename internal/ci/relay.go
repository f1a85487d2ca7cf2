package ci

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/signoff-ci/signoff/internal/report"
)

// maxLine is the most of one line that a [Relay] holds. A longer line is passed on in pieces, each a line of its own.
const maxLine = 16 << 10

// Relay passes a child process's output on as lines that neither a terminal nor a runner will act on. It is safe for
// concurrent use.
type Relay struct {
	mu      sync.Mutex
	out     io.Writer
	line    []byte
	afterCR bool // so that CRLF ends one line, even when split between writes
}

// NewRelay returns a relay to out. Call [Relay.Flush] when the child has ended.
func NewRelay(out io.Writer) *Relay { return &Relay{out: out} }

func (r *Relay) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines bytes.Buffer
	for _, b := range p {
		switch {
		case b == '\n' && r.afterCR:
		case b == '\n' || b == '\r':
			r.endLine(&lines)
		default:
			if len(r.line) >= maxLine && (utf8.RuneStart(b) || len(r.line) >= maxLine+utf8.UTFMax) {
				r.endLine(&lines)
			}
			r.line = append(r.line, b)
		}
		r.afterCR = b == '\r'
	}
	_, _ = lines.WriteTo(r.out) // a log that no one reads must not end the child
	return len(p), nil
}

// Flush passes on a last line that had no line end.
func (r *Relay) Flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.line) > 0 {
		r.endLine(r.out)
	}
}

func (r *Relay) endLine(w io.Writer) {
	_, _ = io.WriteString(w, report.Safe(strings.ReplaceAll(string(r.line), "\t", "    "))+"\n") // a log has no one to tell
	r.line = r.line[:0]
}
