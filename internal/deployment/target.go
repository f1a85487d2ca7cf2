package deployment

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/signoff-ci/signoff/internal/config"
)

// UploadTarget returns an upload's path in the sandbox. As in a Containerfile, a closing slash puts a file into a folder.
func UploadTarget(upload config.CopyIn) string {
	if info, err := os.Stat(string(upload.From)); err == nil && !info.IsDir() && strings.HasSuffix(upload.To, "/") {
		return path.Join(upload.To, filepath.Base(string(upload.From)))
	}
	return path.Clean(upload.To)
}
