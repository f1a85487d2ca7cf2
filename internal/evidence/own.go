package evidence

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signoff-ci/signoff/internal/fault"
)

// CheckReplaceable refuses a folder that holds something, hidden files aside, but none of the files that mark it as
// signoff's. A name such as junit.xml or manifests, which it merely shares with what will replace it, proves nothing.
func CheckReplaceable(dir string, marks ...string) error {
	if slices.ContainsFunc(marks, func(name string) bool { return exists(filepath.Join(dir, name)) }) {
		return nil
	}
	entries, _ := os.ReadDir(dir) // usually there is no such folder yet
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			return fault.WithHint(fmt.Errorf("%s holds files that signoff did not write, such as %s, and would lose them", dir, entry.Name()),
				"choose another folder with --dir, or move them away")
		}
	}
	return nil
}
