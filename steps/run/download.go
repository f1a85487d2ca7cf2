package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
)

// checkDownloads refuses a place from which the agent's files could replace the deployment or its evidence.
func (l *launch) checkDownloads() error {
	protected := []string{l.config.File}
	for _, sub := range []string{evidence.ImageDir, evidence.ApprovalDir, evidence.EvidenceDir, evidence.ReportDir, evidence.HistoryDir} {
		protected = append(protected, filepath.Join(l.Folder.Dir, sub))
	}
	for i, download := range l.config.Sandbox.Download {
		key := fmt.Sprintf("sandbox.download[%d]", i)
		if strings.HasPrefix(download.From, "-") {
			return l.config.Errorf(key, "openshell would take %q for a flag; give the whole path", download.From)
		}
		for _, own := range protected {
			if within(own, string(download.To)) || within(string(download.To), own) {
				return l.config.Errorf(key, "the agent's files in %s could replace %s; name a file or folder of their own", download.To, own)
			}
		}
	}
	return nil
}

func within(inner, outer string) bool {
	inner, _ = filepath.Abs(inner)
	outer, _ = filepath.Abs(outer)
	relative, err := filepath.Rel(outer, inner)
	return err == nil && filepath.IsLocal(relative)
}

// download tells what the agent never wrote from what could not be fetched, which is a reason to keep the sandbox.
func (l *launch) download(ctx context.Context) (missing, unfetched error) {
	for i, download := range l.config.Sandbox.Download {
		if ctx.Err() != nil {
			return errors.Join(missing, fault.Unavailablef("the downloads were cancelled")), unfetched
		}
		local := l.scratchFile("download-" + strconv.Itoa(i))
		present, err := l.fetch(ctx, download.From, local)
		if present {
			err = l.place(local, string(download.To), path.Base(download.From))
		}
		if err != nil {
			unfetched = errors.Join(unfetched, fmt.Errorf("downloading %s: %w", download.From, err))
		} else if !present {
			missing = errors.Join(missing, fault.Refusef("the agent left nothing at %s to download", download.From))
		}
	}
	return missing, unfetched
}

// fetch reports false for a path that is not in the sandbox.
func (l *launch) fetch(ctx context.Context, source, local string) (bool, error) {
	err := l.sandbox.Download(ctx, source, local)
	if err == nil {
		return true, nil
	}
	if present, unknown := l.sandbox.Has(ctx, source); unknown == nil && !present {
		return false, nil
	}
	return false, err
}

// place copies what was fetched to target, or into it if that is a folder and a file was fetched. It removes nothing,
// and leaves links out: one that the agent made could lead a later step to this machine's secrets.
func (l *launch) place(fetched, target, name string) error {
	info, err := os.Lstat(fetched)
	if err != nil {
		return err
	}
	dir := target
	if existing, err := os.Stat(target); !info.IsDir() && (err != nil || !existing.IsDir()) {
		dir, name = filepath.Dir(target), filepath.Base(target)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	links := 0
	err = filepath.WalkDir(fetched, func(file string, entry fs.DirEntry, err error) error {
		inner := "." + strings.TrimPrefix(file, fetched)
		if !info.IsDir() {
			inner = name
		}
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return root.MkdirAll(inner, 0o755)
		case !entry.Type().IsRegular():
			links++
			return nil
		}
		return copyFile(file, func(mode fs.FileMode) (*os.File, error) {
			return root.OpenFile(inner, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		})
	})
	if links > 0 {
		l.notef("links and devices were left out of the download to %s: %d", target, links)
	}
	return err
}
