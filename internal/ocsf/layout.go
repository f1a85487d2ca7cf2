package ocsf

import (
	"bytes"
	"time"
)

// layout is how a log holds its events. It is fixed for a whole file, so that text which the agent gets into a
// diagnostic cannot pass for a line of the other layout.
type layout int

const (
	kept      layout = iota // each line that is not blank is an event
	jsonLines               // the same, as users save it
	captured                // the supervisor's standard error: events stand among shorthand and diagnostics
)

// detectLayout goes by the first line that is clearly of one layout.
func detectLayout(head []byte) layout {
	for line := range bytes.Lines(head) {
		if _, dated := cutTime(line); dated {
			return captured
		}
		if beginsObject(line) && bytes.Contains(line, []byte(`"class_uid"`)) {
			return jsonLines
		}
	}
	if head = bytes.TrimSpace(head); len(head) == 0 || head[0] == '{' || head[0] == '[' {
		return jsonLines
	}
	return captured
}

// cutMarker returns what follows the prefix of a captured line, and whether that prefix marks an event: the
// supervisor's time, with perhaps the container engine's before it, and then OCSF-JSON.
func cutMarker(line []byte) (rest []byte, marked bool) {
	rest, dated := cutTime(line)
	rest, _ = cutTime(rest)
	rest, marked = bytes.CutPrefix(rest, []byte("OCSF-JSON "))
	return rest, marked && dated
}

// cutTime removes an RFC 3339 time and one space from the start of line.
func cutTime(line []byte) ([]byte, bool) {
	end := bytes.IndexByte(line[:min(len(line), len(time.RFC3339Nano)+1)], ' ')
	if end < len(time.DateTime) || line[4] != '-' || new(time.Time).UnmarshalText(line[:end]) != nil {
		return line, false
	}
	return line[end+1:], true
}

func beginsObject(line []byte) bool {
	return bytes.HasPrefix(trimSpace(line), []byte("{"))
}

// trimSpace removes what JSON calls white space.
func trimSpace(line []byte) []byte { return bytes.Trim(line, " \t\r\n") }

// isBlank is Python's test, which adds two characters to JSON's.
func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n\v\f")) == 0 }
