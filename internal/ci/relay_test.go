package ci

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// commandsIn returns the lines that GitHub's runner would try to read as a workflow command.
func commandsIn(log string) []string {
	lines := strings.FieldsFunc(log, func(r rune) bool { return r == '\n' || r == '\r' })
	return slices.DeleteFunc(lines, func(line string) bool {
		return !strings.HasPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "::") && !strings.Contains(line, "##[")
	})
}

func writeInPieces(w io.Writer, text string, size int) {
	for piece := range slices.Chunk([]byte(text), size) {
		_, _ = w.Write(piece) // to memory
	}
}

func relayed(text string, size int) string {
	var out strings.Builder
	relay := NewRelay(&out)
	writeInPieces(relay, text, size)
	relay.Flush()
	return out.String()
}

func TestRelay(t *testing.T) {
	for text, want := range map[string]string{
		"plain\n\ncafé\tok":            "plain\n\ncafé    ok\n",
		"one\r\ntwo\r\n":               "one\ntwo\n",
		"50%\r::error::x\n":            "50%\n:\\:error::x\n",
		" \u00a0::add-mask::pass\n":    " \u00a0:\\:add-mask::pass\n",
		"see ##[set-output name=a]b\n": "see ##\\[set-output name=a]b\n",
		"\x1b[2Jstd::vector\n":         "\\x1b[2Jstd::vector\n",
	} {
		for _, size := range []int{1, 2, 1000} {
			if got := relayed(text, size); got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", text, size, got, want)
			}
		}
	}
}

func TestRelayCutsALongLineWithoutArmingIt(t *testing.T) {
	for _, filler := range []string{"x", "é", "\x80"} {
		var out strings.Builder
		relay := NewRelay(&out)
		writeInPieces(relay, strings.Repeat(filler, 4*maxLine/len(filler))+"::error::x", 999)
		if held := cap(relay.line); held > 2*maxLine {
			t.Errorf("%q: holds %d bytes", filler, held)
		}
		relay.Flush()
		if found := commandsIn(out.String()); len(found) > 0 || !strings.HasSuffix(out.String(), ":error::x\n") {
			t.Errorf("%q: commands %q, or the end was lost", filler, found)
		}
		if filler == "é" && strings.Count(out.String(), filler) != 2*maxLine {
			t.Error("a character was cut in two")
		}
	}
}

func FuzzNoCommandGetsThrough(f *testing.F) {
	for _, seed := range []string{"::error::x", "a\r::x", "###[[", ":::", "\u2003::x", "\u0085::x", "\v::x\n#\n#[", "\xff::"} {
		f.Add(seed, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var document strings.Builder
		writeInPieces(&commandFilter{out: &document}, text, int(size)+1)
		if found := commandsIn(relayed(text, int(size)+1) + document.String()); len(found) > 0 {
			t.Errorf("commands got through: %q", found)
		}
		if unescape := strings.NewReplacer(`\`, "").Replace; unescape(document.String()) != unescape(text) {
			t.Errorf("the document became %q", document.String())
		}
	})
}

func TestADocumentIsExactUnlessARunnerMayReadIt(t *testing.T) {
	const document = "host: \"::1\"\npath: /##[error]x\n"
	write := func(w io.Writer) error { _, err := io.WriteString(w, document); return err }

	var log, piped, elsewhere bytes.Buffer
	onGitHub := NewRunner(variables{"GITHUB_ACTIONS": "true"}.get, &log)
	redirected, err := os.Create(file(t, ""))
	must(t, err)
	defer redirected.Close()
	must(t, onGitHub.WriteDocument(redirected, write))
	must(t, NewRunner(variables{}.get, &log).WriteDocument(&elsewhere, write))
	if read(t, redirected.Name()) != document || elsewhere.String() != document || log.Len() > 0 {
		t.Errorf("changed: %q, %q; log %q", read(t, redirected.Name()), &elsewhere, &log)
	}

	must(t, onGitHub.WriteDocument(&piped, write))
	if want := "host: \"::1\"\npath: /##\\[error]x\n"; piped.String() != want || !strings.Contains(log.String(), "redirect") {
		t.Errorf("got %q and the log %q", &piped, &log)
	}
}
