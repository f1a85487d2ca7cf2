package ci

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minSecret is the shortest text that is hidden. A shorter one would turn up by chance in a digest or a verdict, and a
// runner drops every job output that holds masked text.
const minSecret = 8

// Log is a job's log, from which known secrets are left out. Write whole lines to it. It is safe for concurrent use.
type Log struct {
	mu      sync.Mutex
	out     io.Writer
	secrets []string // longest first, since one may hold another
}

func (l *Log) Write(p []byte) (int, error) {
	text := l.Redact(string(p))
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := io.WriteString(l.out, text); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Hide keeps a secret out of what this process prints from now on. It returns the lines of it that were not yet hidden.
func (l *Log) Hide(secret string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var added []string
	for _, line := range strings.FieldsFunc(secret, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		pemArmour := strings.HasPrefix(line, "-----") && strings.HasSuffix(line, "-----") && strings.Count(line, "-----") == 2
		if len(line) >= minSecret && !pemArmour && !slices.Contains(l.secrets, line) {
			added = append(added, line)
			l.secrets = append(l.secrets, line)
		}
	}
	slices.SortFunc(l.secrets, func(a, b string) int { return len(b) - len(a) })
	return added
}

// Redact returns text without the hidden secrets, and without the password of any URL in it.
func (l *Log) Redact(text string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, secret := range l.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	if strings.Contains(text, ":/") {
		text = urlPassword.ReplaceAllString(text, "$1$3***$2")
	}
	return text
}

// urlPassword also matches a URL that was taken for a path, and so lost a slash.
var urlPassword = regexp.MustCompile(`(?:(://?[^\s/:@]*:)[^\s/]+(@))|([?&]\w*password=)[^\s&"]+`)
