package policy

import (
	"fmt"
	"path"
	"strings"
)

// Resembling returns a binary of the rule that may be a symlink to the given one, going by their names, or "". That
// is grounds for a hint and never for a grant.
func (r *Rule) Resembling(binary string) string {
	for _, b := range r.Binaries {
		if !strings.Contains(b.Path, "*") && strings.HasPrefix(path.Base(binary), path.Base(b.Path)) {
			return b.Path
		}
	}
	return ""
}

// RealPathAdvice is the hint for a listed binary that may be a symlink.
func RealPathAdvice(listed string) string {
	return fmt.Sprintf("OpenShell sees the target of a symlink, so if %s is one, list the real path (readlink -f in the image)", listed)
}
