package openshell

import (
	"context"
	_ "crypto/sha256" // for go-digest
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/ocsf"
)

// LogSource writes all that a sandbox has logged so far.
type LogSource func(ctx context.Context, w io.Writer) error

// Log reads the supervisor's standard error. Neither openshell logs nor the sandbox itself can reach the JSON events.
func (c *Containers) Log(ctx context.Context, w io.Writer) error {
	k := c.engine.command("logs", c.supervisor).within(transferTimeout)
	k.stdout, k.stderr = w, w
	return k.run(ctx)
}

// LogFile reads a file that something else fills, and may not have made yet.
func LogFile(path string) LogSource {
	return func(_ context.Context, w io.Writer) error {
		f, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(w, f)
		return err
	}
}

// LogCommand runs the user's command, which learns of the sandbox from SANDBOX_ID and SANDBOX_NAME. Both of its
// streams are read, since it is often docker logs on another machine.
func (s *Sandbox) LogCommand(command []string) LogSource {
	return func(ctx context.Context, w io.Writer) error {
		return call{
			program: command[0], args: command[1:], label: "the log command " + command[0], timeout: transferTimeout,
			env: []string{"SANDBOX_ID=" + s.ID, "SANDBOX_NAME=" + s.Name}, stdout: w, stderr: w,
		}.run(ctx)
	}
}

// Save replaces the file at path with the log as it is now.
func (source LogSource) Save(ctx context.Context, path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(source(ctx, f), f.Close())
}

// ShowsDenial reports whether the gateway's short tail of text mentions a denial for host. That is never evidence:
// the tail forgets, and the agent wrote parts of it.
func (s *Sandbox) ShowsDenial(ctx context.Context, host string) bool {
	tail, _ := s.client.command("logs", s.Name).output(ctx) // a tail that cannot be read shows nothing
	for line := range strings.Lines(string(tail)) {
		if containsAny(line, "denied", "refuse") && strings.Contains(line, host) {
			return true
		}
	}
	return false
}

// Log is a sandbox's log, watched while it grows.
type Log struct {
	Sandbox  *Sandbox
	Source   LogSource
	Copy     string        // the file that holds the latest reading
	Patience time.Duration // how long an event may take to arrive
}

// Scan reads the log anew and visits this sandbox's events. It passes over lines that are still being written.
func (l Log) Scan(ctx context.Context, visit func(*ocsf.Event)) error {
	if err := l.Source.Save(ctx, l.Copy); err != nil {
		return err
	}
	err := ocsf.Read(ctx, ocsf.Files(l.Copy), ocsf.Handler{
		BadLine: func(*ocsf.LineError) error { return nil },
		Event: func(e *ocsf.Event) error {
			if e.SandboxID == l.Sandbox.ID {
				visit(e)
			}
			return nil
		},
	})
	if errors.Is(err, ocsf.ErrNoEvidence) {
		return nil
	}
	return err
}

// ErrSilent is what [Log.Probe] wraps when no answer comes.
var ErrSilent = errors.New("no evidence: the log did not answer a probe")

// Probe proves that the log is live: it opens a session that does nothing, and returns the digest of the raw event
// that records it.
//
// Nothing in such an event says which session it is for, and the supervisor's clock may differ from ours. So Probe
// counts. Once the log holds more session events than earlier sessions can account for, the newest is a probe's,
// however late the others came. Where events were lost, more probes make up the number.
func (l Log) Probe(ctx context.Context) (digest.Digest, error) {
	seen, _, err := l.sessions(ctx)
	if err != nil {
		return "", err
	}
	earlier := max(l.Sandbox.sessions, seen)
	l.Sandbox.sessions = earlier

	deadline, due := time.Now().Add(l.Patience), earlier+1-seen
	for wait := 50 * time.Millisecond; ; wait, due = min(2*wait, 2*time.Second), 1 {
		for range due {
			if err := l.Sandbox.Ping(ctx); err != nil {
				return "", err
			}
		}
		if err := Pause(ctx, wait); err != nil {
			return "", err
		}
		overdue := time.Now().After(deadline) // before reading, which may be slow
		switch count, newest, err := l.sessions(ctx); {
		case err != nil:
			return "", err
		case count > earlier:
			return newest, nil
		case overdue:
			return "", fault.Unavailablef("%w within %s", ErrSilent, l.Patience)
		}
	}
}

// sessions counts the distinct session events, since a log shipper may repeat one, and names the newest.
func (l Log) sessions(ctx context.Context) (count int, newest digest.Digest, err error) {
	var latest int64
	distinct := map[digest.Digest]bool{}
	err = l.Scan(ctx, func(e *ocsf.Event) {
		if e.Class != ocsf.SSH || e.Action == ocsf.Denied {
			return
		}
		d := digest.FromBytes(e.Raw)
		if !distinct[d] && e.Time >= latest {
			latest, newest = e.Time, d
		}
		distinct[d] = true
	})
	return len(distinct), newest, err
}
