package provenance

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/signoff-ci/signoff/internal/userfile"
)

const (
	dockerIgnore    = ".dockerignore"
	containerIgnore = ".containerignore"
)

var patternSyntax = regexp.MustCompile(`[\\*?\[\]]`)

// writeIgnoreFile extends the user's ignore file with what the build must not see, so that "COPY . ." cannot put the
// signing key or an earlier run's log in the image. It returns "" when none of that is in the context.
func (recipe Recipe) writeIgnoreFile(work string) (string, error) {
	context, err := userfile.RealPath(recipe.Context)
	if err != nil {
		return "", err
	}
	var patterns string
	for _, path := range recipe.Omit {
		// What names no file, such as a key in a variable, is in no context.
		if path, err := userfile.RealPath(path); err == nil && path != context && filepath.IsLocal(relativeTo(context, path)) {
			patterns += "/" + patternSyntax.ReplaceAllString(filepath.ToSlash(relativeTo(context, path)), `\$0`) + "\n"
		}
	}
	if patterns == "" {
		return "", nil
	}
	own, err := recipe.readIgnoreFile()
	if err != nil {
		return "", err
	}
	file := filepath.Join(work, "Containerfile"+dockerIgnore)
	return file, os.WriteFile(file, append(own, "\n"+patterns...), 0o600)
}

// readIgnoreFile returns the one that the engine would have chosen.
func (recipe Recipe) readIgnoreFile() ([]byte, error) {
	for _, prefix := range []string{recipe.Containerfile, recipe.Context + string(filepath.Separator)} {
		for _, suffix := range []string{containerIgnore, dockerIgnore} {
			if suffix == containerIgnore && recipe.Engine == Docker {
				continue
			}
			if text, err := userfile.Text(prefix + suffix); !errors.Is(err, fs.ErrNotExist) {
				return text, err
			}
		}
	}
	return nil, nil
}
