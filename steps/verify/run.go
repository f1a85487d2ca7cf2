package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/config"
	"github.com/signoff-ci/signoff/internal/evidence"
)

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// span returns when the agent began to act and when the capture ended, and how that is known.
func (a *audit) span() (first, last time.Time, basis check.Basis, err error) {
	var window evidence.Window
	switch {
	case a.bare == nil && a.evidence.err != nil:
		return first, last, "", a.evidence.err
	case a.bare == nil:
		window = a.evidence.value.Window
	case a.bare.log != "":
		window = a.bare.window
	case a.record.err != nil:
		return first, last, "", a.record.err
	default:
		sealed := time.Unix(a.record.value.IssuedAt, 0)
		return sealed, sealed, check.Declared, nil
	}
	// A sandbox may exist before its approval, since that is where the policy in force is read. It may not act.
	if a.log.err == nil && a.log.value.firstAction.seen() {
		window.Start = a.log.value.firstAction.time
	}
	return time.UnixMilli(window.Start), time.UnixMilli(window.End), check.Observed, nil
}

func (a *audit) manifestValidity() check.Result {
	first, last, basis, err := a.span()
	if err = cmp.Or(a.manifest.err, err); err != nil {
		return unchecked(err)
	}
	m := a.manifest.value
	lifetime := stamp(m.IssuedAt) + " to " + stamp(m.ExpiresAt)
	result := passf("the agent acted within %s", lifetime)
	if err := m.Covers(first, last); err != nil {
		result = differing("the agent acted outside the approval's lifetime: "+err.Error(),
			check.Difference{What: "time", Approved: lifetime, Observed: stamp(first) + " to " + stamp(last)},
		).WithHint("approve with signoff manifest first, then run the agent; if you did, check the sandbox host's clock")
	}
	result.Basis = basis
	return result
}

func (a *audit) runFresh() check.Result {
	_, last, basis, err := a.span()
	if err != nil {
		return unchecked(err)
	}
	ended := func(approved string) check.Difference {
		return check.Difference{What: "end of the run", Approved: approved, Observed: stamp(last)}
	}
	result := passf("the run ended at %s", stamp(last))
	switch age := a.now.Sub(last); {
	case age > a.maxAge:
		result = differing(fmt.Sprintf("the run ended more than %s ago", config.Duration(a.maxAge)), ended("after "+stamp(a.now.Add(-a.maxAge)))).
			WithHint("run the agent again, or audit the past with --at %s", stamp(last.Add(time.Second)))
	case age < -evidence.ClockSkew:
		result = differing("the run ends in the future", ended("before "+stamp(a.now))).
			WithHint("check the clocks of the sandbox host and of this machine, and --at if you gave it")
	case a.ciRun == "":
	case a.bare != nil:
		result = warnf("%s, but another tool's record does not say in which CI run", result.Detail).WithHint("give --any-run if that is expected")
	case a.evidence.value.CIRun != a.ciRun:
		result = differing("the evidence is not from this CI run",
			check.Difference{What: "CI run", Approved: a.ciRun, Observed: cmp.Or(a.evidence.value.CIRun, "none")},
		).WithHint("verify in the pipeline that ran the agent, or give --any-run")
	default:
		result.Detail += ", in this CI run"
	}
	result.Basis = basis
	return result
}

func (a *audit) runOutcome() check.Result {
	if a.bare == nil && a.evidence.err != nil {
		return unchecked(a.evidence.err)
	}
	run := a.ownRun()
	if run == nil {
		return skipf("signoff did not start the agent, so it did not see the command or its exit status")
	}
	if a.approval.err != nil {
		return unchecked(a.approval.err)
	}
	const hint = "read the agent's output in the log of the run step, and run it again"
	switch approved := a.approval.value.Command; {
	case !slices.Equal(run.Command, approved):
		return differing("another command ran than the approved one",
			check.Difference{What: "command", Approved: describeCommand(approved), Observed: describeCommand(run.Command)}).WithHint(approveAgain)
	case run.Outcome == evidence.TimedOut:
		return failf("the agent was stopped at its time limit").WithHint("raise sandbox.timeout, or " + hint)
	case run.Outcome == evidence.Cancelled:
		return failf("the job was cancelled while the agent ran").WithHint("run the agent again")
	case run.Outcome != evidence.Exited:
		return failf("how the agent ended is not known (%s)", run.Outcome).WithHint(hint)
	case run.ExitCode != 0:
		return failf("the agent exited with status %d", run.ExitCode).WithHint(hint)
	}
	return passf("the approved command exited with status 0")
}

// ownRun returns what signoff run recorded, or nil if something else started the agent.
func (a *audit) ownRun() *evidence.Run {
	if a.bare != nil || a.evidence.err != nil {
		return nil
	}
	return a.evidence.value.Run
}

// collectorBasis is how the things that a collector hands to a sandbox are known: signoff run measures them as it does
// so, and any other collector just says what they were.
func (a *audit) collectorBasis() check.Basis {
	if a.ownRun() == nil {
		return check.Declared
	}
	return check.Observed
}

// describeCommand tells two commands apart without showing their arguments, which may hold secrets.
func describeCommand(command []string) string {
	if len(command) == 0 {
		return "none"
	}
	return fmt.Sprintf("%s with %d arguments (%.12s)", command[0], len(command)-1, digest.FromString(strings.Join(command, "\x00")).Encoded())
}
