package report

import (
	"strconv"
	"strings"
	"unicode"
)

// Safe makes s one line that neither a terminal nor a CI runner will act on: whatever does not print is shown as an
// escape, and both forms of workflow command are broken with a backslash.
func Safe(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		s = escapeUnprintable(s)
	}
	line := strings.ReplaceAll(s, "##[", `##\[`)
	if text := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(text, "::") {
		return line[:len(line)-len(text)] + `:\` + text[1:]
	}
	return line
}

func escapeUnprintable(s string) string {
	var b strings.Builder
	for _, r := range s { // a byte that is not UTF-8 comes as U+FFFD
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// Shorten cuts s to at most limit characters, marking the cut.
func Shorten(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}

// Quantity returns "1 thing" or "2 things".
func Quantity[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + thing
}
