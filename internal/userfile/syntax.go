package userfile

import (
	"bytes"
	"fmt"
	"regexp"
)

// maxSeparators bounds the tree that a JSON or YAML parser builds, which takes a hundred times the bytes of "a,a,a".
const maxSeparators = 250_000

// CheckParseable refuses JSON or YAML that has too many parts, before a parser spends memory on them.
func CheckParseable(text []byte) error {
	count := max(bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r")))
	for _, separator := range []string{",", "[", "{", "- ", "? "} {
		count += bytes.Count(text, []byte(separator))
	}
	if count > maxSeparators {
		return fmt.Errorf("more than the limit of %d lines and values", maxSeparators)
	}
	return nil
}

// pasteMarks are what copying from a page or a chat leaves in a file, and a parser reports only as bad syntax.
var pasteMarks = []struct{ pattern, cause string }{
	{"(?m)^```", "a Markdown code fence: remove it"},
	{"\u00a0", "a non-breaking space: type a plain one"},
	{"[\u201c\u201d]", "a curly quotation mark: type a straight one"},
}

// SyntaxHint returns the remedy for text that did not parse: a likely cause that is hard to see, or else otherwise.
func SyntaxHint(text []byte, otherwise string) string {
	for _, mark := range pasteMarks {
		if at := regexp.MustCompile(mark.pattern).FindIndex(text); at != nil {
			return fmt.Sprintf("line %d has %s", LineAt(text, at[0]), mark.cause)
		}
	}
	return otherwise
}
