package openshell

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/signoff-ci/signoff/internal/fault"
)

// ReleaseURL is the folder that holds the files of release [Version].
const ReleaseURL = "https://github.com/NVIDIA/OpenShell/releases/download/v" + Version

// The programs that [Install] knows.
const (
	CLI    = "openshell"
	Server = "openshell-gateway"
)

const maxDownload = 1 << 30

// Locate returns a program's path on PATH or else where [Install] puts it, which a later CI step may not have on its
// PATH. The error is [exec.ErrNotFound].
func Locate(program string) (string, error) {
	found, err := exec.LookPath(program)
	if dir, noHome := binDir(); err != nil && noHome == nil {
		if installed, missing := exec.LookPath(filepath.Join(dir, program)); missing == nil {
			return installed, nil
		}
	}
	return found, err
}

func binDir() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "bin"), err
}

// ParseReleaseURL checks the address of a folder of release files.
func ParseReleaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || !isProtected(u) {
		return nil, errors.New("must be an https address, or an http one on this machine")
	}
	return u, nil
}

// isProtected reports whether what comes from u cannot be changed on its way: the checksums come by the same road.
func isProtected(u *url.URL) bool {
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && isLoopback(u)
}

func isLoopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return address.IsLoopback() || u.Hostname() == "localhost"
}

// Install puts a program of the release into ~/.local/bin, whole or not at all, and returns its path. An archive that
// does not have its published checksum is [fault.Refused].
func Install(ctx context.Context, release *url.URL, program string) (string, error) {
	architecture := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]
	if runtime.GOOS != "linux" || architecture == "" {
		return "", fault.WithHint(errors.New("signoff installs OpenShell on Linux for x86-64 and ARM64 only"), UpgradeHint)
	}
	asset := program + "-" + architecture + "-unknown-linux-" + map[string]string{CLI: "musl", Server: "gnu"}[program] + ".tar.gz"
	want, err := publishedChecksum(ctx, release, program, asset)
	if err != nil {
		return "", err
	}
	dir, err := binDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(dir, ".signoff-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	archive, err := os.Create(filepath.Join(scratch, asset))
	if err != nil {
		return "", err
	}
	defer archive.Close()

	sum := sha256.New()
	if err := download(ctx, release, asset, io.MultiWriter(archive, sum), maxDownload); err != nil {
		return "", err
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); !strings.EqualFold(got, want) {
		return "", fault.WithHint(fault.Refusef("%s has checksum %s, but the release lists %s", asset, got, want),
			"nothing was installed from it; try again, and distrust the mirror if it repeats")
	}
	if err := extract(io.NewSectionReader(archive, 0, maxDownload), filepath.Join(scratch, program)); err != nil {
		return "", fault.Unavailablef("%s: %w", asset, err)
	}
	return filepath.Join(dir, program), os.Rename(filepath.Join(scratch, program), filepath.Join(dir, program))
}

// publishedChecksum looks in the release's main list and then in the program's own, where the gateway's stands.
func publishedChecksum(ctx context.Context, release *url.URL, program, asset string) (string, error) {
	for _, owner := range []string{CLI, program} {
		var list bytes.Buffer
		if err := download(ctx, release, owner+"-checksums-sha256.txt", &list, maxOutput); err != nil {
			return "", err
		}
		for line := range strings.Lines(list.String()) {
			if fields := strings.Fields(line); len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == asset {
				return fields[0], nil
			}
		}
	}
	return "", fault.Refusef("the release lists no checksum for %s", asset)
}

func download(ctx context.Context, release *url.URL, name string, w io.Writer, limit int64) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, release.JoinPath(name).String(), nil)
	if err != nil {
		return err
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= 10 || !isProtected(next.URL) {
			return errors.New("redirected too often, or away from https")
		}
		return nil
	}}
	failed := func(why error) error {
		if withURL, ok := errors.AsType[*url.Error](why); ok {
			why = withURL.Err // the address may hold a token
		}
		return fault.Unavailablef("downloading %s from %s: %w", name, release.Host, why)
	}
	response, err := client.Do(request)
	if err != nil {
		return failed(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return failed(errors.New(response.Status))
	}
	if _, err := io.Copy(w, http.MaxBytesReader(nil, response.Body, limit)); err != nil {
		return failed(err)
	}
	return nil
}

// extract writes the archive's file that has target's base name. No path in the archive is used.
func extract(archive io.Reader, target string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	for files := tar.NewReader(io.LimitReader(unzipped, maxDownload)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("the archive holds no %s", filepath.Base(target))
		}
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == filepath.Base(target) {
			f, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
			if err != nil {
				return err
			}
			_, err = io.Copy(f, files)
			return errors.Join(err, f.Close())
		}
	}
}
