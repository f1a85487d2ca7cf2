package ci

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"
)

// This file is all that signoff knows of GitHub's runner protocol.

// The runner's limits for one step.
const (
	maxSummaryBytes      = 1 << 20 // a larger summary is dropped whole
	maxAnnotations       = 10      // of each level
	maxAnnotationMessage = 4096
)

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

type github struct {
	log    io.Writer
	getenv func(string) string
}

func (g github) mask(secret string) {
	fmt.Fprintf(g.log, "::add-mask::%s\n", escapeData.Replace(secret))
}

func (g github) annotate(a annotation) {
	properties := "title=" + escapeProperty.Replace(a.title)
	if a.file != "" {
		properties += ",file=" + escapeProperty.Replace(a.file)
	}
	if a.file != "" && a.line > 0 {
		properties += fmt.Sprintf(",line=%d", a.line)
	}
	fmt.Fprintf(g.log, "::%s %s::%s\n", a.level, properties, escapeData.Replace(a.message))
}

// setOutputs always uses the block form, with a delimiter that no value can guess.
func (g github) setOutputs(outputs []output) error {
	var records strings.Builder
	for _, out := range outputs {
		fmt.Fprintf(&records, "%[1]s<<%[2]s\n%[3]s\n%[2]s\n", out.name, rand.Text(), out.value)
	}
	return appendTo(g.getenv("GITHUB_OUTPUT"), records.String())
}

// summaryRoom returns how much more the step's summary can take.
func (g github) summaryRoom() int {
	info, err := os.Stat(g.getenv("GITHUB_STEP_SUMMARY"))
	if err != nil {
		return maxSummaryBytes
	}
	return maxSummaryBytes - int(info.Size())
}

func (g github) addSummary(markdown string) error {
	return appendTo(g.getenv("GITHUB_STEP_SUMMARY"), markdown)
}

// appendTo adds text to one of the runner's files. No path means that the runner does not want it.
func appendTo(path, text string) error {
	if path == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	if _, err := f.WriteString(text); err != nil {
		_ = f.Close() // the write's error says more
		return err
	}
	return f.Close()
}
