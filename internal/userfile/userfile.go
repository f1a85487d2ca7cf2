// Package userfile reads the small files that users bring, within a size limit and however their editor saved them.
package userfile

import (
	"bytes"
	_ "crypto/sha256" // for go-digest
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/signoff-ci/signoff/internal/fault"
)

// MaxSize is the limit on every file that is read whole. Logs are streamed and have none.
const MaxSize = 16 << 20

// Exact returns a file's bytes untouched, for hashing or signing.
func Exact(path string) ([]byte, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.WithHint(fmt.Errorf("%s: %w", path, fs.ErrNotExist),
			"check the path: flags are relative to the current folder, paths in signoff.yaml to that file")
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadAll(path, f)
}

// ReadAll reads r to its end, refusing more than [MaxSize] bytes. Errors begin with name.
func ReadAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(data) > MaxSize {
		return nil, fault.WithHint(fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxSize>>20),
			"check that this is the file you meant")
	}
	return data, nil
}

// Text returns a file as [Decode] leaves it.
func Text(path string) ([]byte, error) {
	data, err := Exact(path)
	if err != nil {
		return nil, err
	}
	return Decode(path, data)
}

// Decode turns text into UTF-8 with no byte-order mark. UTF-16 is known by its mark; anything else must be UTF-8.
func Decode(name string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return nil, fault.WithHint(fmt.Errorf("%s:%d: not UTF-8 text", name, LineAt(text, len(text))),
			"save the file as UTF-8")
	}
	return text, nil
}

// LineAt returns the line, counted from 1, that holds the byte at offset.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

// Digest hashes a file of any size, untouched.
func Digest(path string) (digest.Digest, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return digest.FromReader(f)
}

// RealPath returns the absolute path of a file that exists, with every link resolved.
func RealPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
