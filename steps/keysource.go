package steps

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/userfile"
)

const envScheme = "env://"

var (
	// keyLike finds PEM, or hex or base64 as long as the shortest key that no file name extension follows.
	keyLike      = regexp.MustCompile(`-----|\n|[A-Za-z0-9+/=]{43,}[^.]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// refuseWrongHalf goes by the file's name, because the halves of a key in hex look alike. Taking one for the other would
// sign with a key that anyone can derive, or write the private key into an approval.
func refuseWrongHalf(source string, text []byte, half, extension string) error {
	name := strings.ToLower(filepath.Base(source))
	if !bytes.Contains(text, []byte("-----")) && (name == half+".hex" || filepath.Ext(name) == extension) {
		return fault.WithHint(fmt.Errorf("%s: by its name this is a %s key", source, half), "give the other half of the pair")
	}
	return nil
}

// readKey returns the text of the key that a flag names by path or as env://NAME, and a name for it in errors. A value
// that could be the key itself is never repeated.
func readKey(flag, value string) (text []byte, source string, err error) {
	pasted := fault.WithHint(fmt.Errorf("--%s names no file or variable; its value is not shown, since it looks like a key", flag),
		"give a path, or put the key in a variable and give env://NAME")
	if name, ok := strings.CutPrefix(value, envScheme); ok {
		content := variable(name)
		switch {
		case strings.TrimSpace(content) != "":
			text, err = userfile.Decode(value, []byte(content))
			return text, value, err
		case keyLike.MatchString(name):
			return nil, "", pasted
		case !variableName.MatchString(name):
			return nil, "", fmt.Errorf("--%s: %s must be followed by the name of a variable", flag, envScheme)
		}
		return nil, "", fault.WithHint(fmt.Errorf("--%s: the variable %s is empty or not set", flag, name),
			"check that the secret exists and reaches this job; pull requests from forks get none")
	}
	text, err = userfile.Text(value)
	if _, system := errors.AsType[*fs.PathError](err); (system || errors.Is(err, fs.ErrNotExist)) && keyLike.MatchString(value) {
		return nil, "", pasted
	}
	if err != nil {
		return nil, "", fmt.Errorf("--%s: %w", flag, err)
	}
	return text, value, nil
}
