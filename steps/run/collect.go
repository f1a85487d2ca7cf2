package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/ocsf"
	"github.com/signoff-ci/signoff/internal/openshell"
	"github.com/signoff-ci/signoff/internal/trace"
	"github.com/signoff-ci/signoff/internal/userfile"
)

const (
	cancelledLogWait = time.Second // a runner kills a cancelled job about ten seconds after it asks
	sealAttempts     = 3
)

// execute runs the agent and records how it ended. The error says why that fails the step.
func (l *launch) execute(ctx context.Context) error {
	l.env.Progressf("starting the agent, for at most %s", l.Timeout)
	run := l.capture.Run
	var err error
	run.ExitCode, err = l.sandbox.Exec(ctx, run.Command, l.Timeout, l.env.Relay)
	switch {
	case err == nil:
		if run.Outcome = evidence.Exited; run.ExitCode != 0 {
			return fault.Refusef("the agent exited with status %d", run.ExitCode)
		}
		return nil
	case ctx.Err() != nil:
		run.Outcome = evidence.Cancelled
		return fault.Unavailablef("the run was cancelled")
	case errors.Is(err, openshell.ErrTimedOut):
		run.Outcome = evidence.TimedOut
		return fault.Refusef("the agent timed out after %s", l.Timeout)
	}
	run.Outcome = evidence.Lost
	return fault.Unavailablef("contact with the agent was lost: %w", err)
}

// collect seals what can be had of the run, however it ended, and deletes the sandbox unless something in it may still
// be needed. Only the downloads, which are no evidence, give way to a cancellation.
func (l *launch) collect(interruptible context.Context, failure error) (*Result, error) {
	ctx, run := context.WithoutCancel(interruptible), l.capture.Run
	l.env.Progressf("collecting the evidence")
	if run.Outcome == evidence.Cancelled {
		l.log.Patience = min(l.log.Patience, cancelledLogWait)
	}
	var probeErr error
	run.ClosingProbe, probeErr = l.log.Probe(ctx)
	unobserved := errors.Join(l.rereadPolicy(ctx), l.rereadImage(ctx), l.readDecisions(ctx))
	if unobserved != nil && failure == nil {
		run.Outcome = evidence.Lost // or verify would pass a run whose end nobody saw
	}
	sealed, err := l.seal(ctx)
	if err != nil {
		return nil, errors.Join(err, failure)
	}
	missing, unfetched := l.download(interruptible)

	result := l.result(sealed)
	switch trouble := errors.Join(probeErr, unobserved, unfetched); {
	case trouble != nil && run.Outcome != evidence.Cancelled && run.Outcome != evidence.TimedOut:
		result.Kept = true
		result.fail(failure, fault.WithHint(fault.Unavailablef("collection is incomplete, so sandbox %s is kept: %w", l.sandbox.Name, trouble), "%s", l.keptHint()))
	case trouble != nil: // the agent may still be running, and only deleting the sandbox stops it
		result.fail(failure, fault.Unavailablef("collection is incomplete: %w", trouble), l.sandbox.Delete(ctx))
	default:
		result.fail(failure, missing, l.sandbox.Delete(ctx))
	}
	return result, nil
}

func (l *launch) rereadPolicy(ctx context.Context) error {
	inForce, err := l.sandbox.Policy(ctx)
	if err != nil {
		return fmt.Errorf("reading the policy again: %w", err)
	}
	before := l.capture
	if l.recordPolicy(inForce); !bytes.Equal(before.Policy, l.capture.Policy) || before.Revision != l.capture.Revision {
		l.notef("the policy changed during the run; the evidence holds revision %s, and verify will refuse it", l.capture.Revision)
	}
	return nil
}

func (l *launch) rereadImage(ctx context.Context) error {
	if !l.capture.ImageObserved {
		return nil
	}
	if err := l.observeImage(ctx); err != nil {
		return fmt.Errorf("reading the image again: %w", err)
	}
	if !l.image.Includes(l.capture.ImageDigest) {
		l.notef("the sandbox's image changed during the run, to %s, and verify will refuse it", l.capture.ImageDigest)
	}
	return nil
}

func (l *launch) readDecisions(ctx context.Context) error {
	source, local := l.config.Sandbox.Decisions, l.scratchFile("decisions")
	if source == "" {
		return nil
	}
	switch present, err := l.fetch(ctx, source, local); {
	case err != nil:
		return fmt.Errorf("fetching the ACS decisions: %w", err)
	case !present:
		l.notef("the agent wrote no ACS decisions to %s", source)
		return nil
	}
	// A link would put one of this machine's files into the evidence.
	if info, err := os.Lstat(local); err != nil || !info.Mode().IsRegular() {
		return fmt.Errorf("the ACS decisions at %s are not a plain file", source)
	}
	f, err := os.Open(local)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := userfile.ReadAll(source, f)
	if err == nil {
		l.capture.Decisions, err = trace.ParseDecisions(source, data)
	}
	return err
}

// seal reads the log one last time. A file that something else fills may be caught in the middle of a line.
func (l *launch) seal(ctx context.Context) (*evidence.Sealed, error) {
	l.capture.Logs = ocsf.Files(l.log.Copy)
	for attempt := 1; ; attempt++ {
		if err := l.log.Source.Save(ctx, l.log.Copy); err != nil {
			return nil, fmt.Errorf("reading the log: %w", err)
		}
		sealed, err := evidence.Seal(ctx, l.Folder.Dir, l.signer, l.env.Now(), l.capture)
		if _, badLine := errors.AsType[*ocsf.LineError](err); !badLine || attempt == sealAttempts {
			return sealed, err
		}
		time.Sleep(500 * time.Millisecond)
	}
}

func (l *launch) notef(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}
