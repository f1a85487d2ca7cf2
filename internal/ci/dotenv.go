package ci

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/signoff-ci/signoff/internal/report"
	"github.com/signoff-ci/signoff/internal/userfile"
)

// DotenvPrefix differs from that of the options, or a later job would take the output "image" for --image.
const DotenvPrefix = "SIGNOFF_OUT_"

// VariableName spells an option or output name as the end of a variable's.
func VariableName(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }

// updateDotenv sets outputs in a file of GitLab's dotenv format, which has no quoting, blank lines or comments. Other
// lines stay, so that the commands of one job can share a file. An empty output takes no line: GitLab allows only 20.
func updateDotenv(path string, outputs []output) error {
	if path == "" {
		return nil
	}
	text, err := userfile.Text(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, out := range outputs {
		start := DotenvPrefix + VariableName(out.name) + "="
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) })
		if out.value != "" {
			lines = append(lines, start+report.Safe(out.value))
		}
	}
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}
