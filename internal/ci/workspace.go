package ci

import (
	"cmp"
	"path/filepath"
)

// RepositoryPath returns file as the repository names it. Outside CI the current folder is taken for the top, and a
// file that lies elsewhere keeps only its name.
func (j Job) RepositoryPath(file string) string {
	return cmp.Or(inWorkspace(j.Workspace, file), filepath.Base(file))
}
