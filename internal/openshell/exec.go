package openshell

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/signoff-ci/signoff/internal/fault"
)

const (
	timeoutExit = 124 // what openshell exits with when its own --timeout expires
	execGrace   = 5 * time.Second
)

// ErrTimedOut is what [Sandbox.Exec] returns for a command that outlived its limit.
var ErrTimedOut = errors.New("timed out")

// Exec runs command in the sandbox, with no shell profile, and sends both of its streams to output. OpenShell reports
// its own failures as exit 1 or 2, so those two may not be the command's.
func (s *Sandbox) Exec(ctx context.Context, command []string, limit time.Duration, output io.Writer) (exitCode int, err error) {
	k := s.exec(limit, command...)
	k.stdout, k.stderr = output, output
	began := time.Now()
	err = k.run(ctx)
	exit, exited := errors.AsType[*exitError](err)
	switch {
	case exited && exit.code == timeoutExit && time.Since(began) >= limit:
		return timeoutExit, ErrTimedOut
	case exited && exit.code > 0:
		return exit.code, nil
	case ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded):
		return timeoutExit, ErrTimedOut
	}
	return 0, err
}

// exec leaves the limit to OpenShell, which can end the command itself, and steps in only if that fails.
func (s *Sandbox) exec(limit time.Duration, command ...string) call {
	s.sessions++
	seconds := strconv.Itoa(int(math.Ceil(limit.Seconds())))
	args := append([]string{"-n", s.Name, "--no-tty", "--no-login-shell", "--timeout", seconds, "--"}, command...)
	return s.client.command("sandbox exec", args...).within(limit + min(limit, execGrace))
}

// Ping runs a command that does nothing.
func (s *Sandbox) Ping(ctx context.Context) error { return s.exec(s.client.timeout(), "true").run(ctx) }

// test runs test(1). Its "no" is a silent exit 1, where OpenShell's own exit 1 comes with a message.
func (s *Sandbox) test(ctx context.Context, kind, name string) (bool, error) {
	err := s.exec(s.client.timeout(), "test", kind, name).run(ctx)
	if exit, ok := errors.AsType[*exitError](err); ok && exit.code == 1 && exit.said == "" {
		return false, nil
	}
	return err == nil, err
}

// Has reports whether a path exists in the sandbox.
func (s *Sandbox) Has(ctx context.Context, name string) (bool, error) { return s.test(ctx, "-e", name) }

// Upload puts a local file or folder at exactly the absolute path target, and checks that it arrived. It must have
// target's base name: OpenShell keeps that of a folder, and of a file sent to the top level.
func (s *Sandbox) Upload(ctx context.Context, local, target string) error {
	info, err := os.Stat(local)
	if err != nil {
		return err
	}
	if local, err = filepath.Abs(local); err != nil { // so that it cannot look like a flag
		return err
	}
	kind, destination := "-f", target
	if info.IsDir() {
		kind = "-d"
	}
	if info.IsDir() || path.Dir(target) == "/" {
		destination = path.Dir(target)
	}
	s.sessions++
	// Without the flag, a file from a Git checkout becomes a folder and an ignored one is left out.
	if err := s.client.command("sandbox upload", s.Name, local, destination, "--no-git-ignore").within(transferTimeout).run(ctx); err != nil {
		return err
	}
	arrived, err := s.test(ctx, kind, target)
	if err == nil && !arrived {
		return fault.WithHint(fault.Unavailablef("OpenShell reported the upload to %s as done, but it is not there", target),
			"upload to a folder that the policy lists under read_write")
	}
	return err
}

// Download copies a file or folder from under the sandbox's working directory to the absolute path local, which must
// not exist yet. The agent chose what is there: it may be, or hold, symbolic links.
func (s *Sandbox) Download(ctx context.Context, source, local string) error {
	s.sessions += 3 // to resolve the path, ask what it is, and fetch it
	if err := s.client.command("sandbox download", s.Name, source, local).within(transferTimeout).run(ctx); err != nil {
		return err
	}
	if _, err := os.Lstat(local); err != nil {
		return fault.Unavailablef("OpenShell reported the download of %s as done, but nothing arrived", source)
	}
	return nil
}
