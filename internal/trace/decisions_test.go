package trace

import (
	"bytes"
	"strings"
	"testing"
)

var decisionFiles = map[string]string{
	"":             `[]`,
	"\ufeff [ ]\n": `[]`,
	"[\r\n {\"b\": 1.50, \"a\": 2},\r\n {\"c\": null}\r\n]": `[{"a":2,"b":1.5},{"c":null}]`,
	"{\"b\":1.50,\"a\":2}\r\n\r\n{\"c\":null}":              `[{"a":2,"b":1.5},{"c":null}]`,
}

func TestDecisions(t *testing.T) {
	for text, want := range decisionFiles {
		if got, err := ParseDecisions("d", []byte(text)); err != nil || string(got.JSON()) != want {
			t.Errorf("%q: got %s, %v", text, got.JSON(), err)
		}
	}
	for text, want := range map[string]string{
		"{\"a\":1}\n{}":                "d:2: a decision must be",
		"[\n1]":                        "d:2: a decision must be",
		"{\"a\":1}\n{\"a\":1,\"a\":2}": "d:2: duplicate key",
		"{\"a\":1}\n{\"a\":":           "d:2: unexpected EOF",
		"[{\"a\":1}":                   "d:1: unexpected EOF",
		"[]\n{\"a\":1}":                "d:2: more text follows",
		"\n{\"a\":1e999}":              "d:2: a number too large",
	} {
		if _, err := ParseDecisions("d", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzDecisions(f *testing.F) {
	for text := range decisionFiles {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		first, err := ParseDecisions("d", text)
		if err != nil {
			return
		}
		if again, err := ParseDecisions("d", first.JSON()); err != nil || !bytes.Equal(again.JSON(), first.JSON()) {
			t.Fatalf("%s reads back as %s, %v", first.JSON(), again.JSON(), err)
		}
	})
}
