package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/report"
)

// withLog runs a check of the log, if there is one to check.
func (a *audit) withLog(judge func(*logScan) check.Result) check.Result {
	switch {
	case errors.Is(a.log.err, errNoLog):
		return skipf("%v", errNoLog)
	case a.log.err != nil:
		return unchecked(a.log.err)
	}
	return judge(a.log.value)
}

// withLogAndPolicy is [audit.withLog] for a check that also needs the approved policy.
func (a *audit) withLogAndPolicy(judge func(*logScan) check.Result) check.Result {
	return a.withLog(func(s *logScan) check.Result {
		switch {
		case a.bare != nil && !a.bare.hasPolicy:
			return skipf("no policy was given; see --effective-policy")
		case a.approved.err != nil:
			return unchecked(a.approved.err)
		}
		return judge(s)
	})
}

func (a *audit) logIntegrity() check.Result {
	hint := "restore the evidence as it was sealed, or run the agent again"
	if a.bare != nil {
		hint = "give the log, --capture-start, --capture-end and --acs-decisions exactly as the record was built from them"
	}
	if a.log.err != nil && !errors.Is(a.log.err, errNoLog) {
		return a.refuse(a.log.err, hint)
	}
	return a.withLog(func(s *logScan) check.Result {
		if a.record.err != nil {
			return unchecked(a.record.err)
		}
		if s.decisionsErr != nil {
			return a.refuse(s.decisionsErr, hint)
		}
		claimed, got, record := s.claimed, s.rehashed, a.record.value
		differs := func(detail, what string, signed, found any) check.Result {
			return differing(detail, check.Difference{What: what, Approved: fmt.Sprint(signed), Observed: fmt.Sprint(found)}).WithHint("%s", hint)
		}
		switch {
		case got.SourceHash != claimed.SourceHash:
			return differs("the log was changed after it was sealed", "log", claimed.SourceHash, got.SourceHash)
		case got.TranscriptHash != record.ToolTranscript.Hash:
			return differs("the log does not hash to the record's transcript", "transcript", cmp.Or(record.ToolTranscript.Hash, "none"), got.TranscriptHash)
		case record.Origin.SandboxID != claimed.SandboxID:
			return differs("the record is of another sandbox than the log", "sandbox", record.Origin.SandboxID, claimed.SandboxID)
		case got.Foreign.Events > 0:
			return differs(fmt.Sprintf("the log holds %s of another sandbox, from line %d", report.Quantity(got.Foreign.Events, "event"), got.Foreign.Line),
				"sandbox", claimed.SandboxID, cmp.Or(got.Foreign.SandboxID, "none"))
		case got.First < claimed.Start || got.Last > claimed.End:
			return differs("events lie outside the capture window", "time", between(claimed.Start, claimed.End), between(got.First, got.Last))
		}
		a.sound[theLog] = true
		return a.probesAnswered(s)
	})
}

func between(start, end int64) string {
	return stamp(time.UnixMilli(start)) + " to " + stamp(time.UnixMilli(end))
}

// probesAnswered shows that the log was being written before the agent started, and still after it ended.
func (a *audit) probesAnswered(s *logScan) check.Result {
	const hint = "check the audit export with signoff doctor, and run the agent again"
	run := a.ownRun()
	if run == nil {
		return passf("the log of %s hashes to the record's transcript", report.Quantity(s.rehashed.Events, "event"))
	}
	switch opening, closing := s.probes[run.OpeningProbe], s.probes[run.ClosingProbe]; {
	case !opening.seen():
		return failf("the log lacks the opening probe, so it may have begun after the agent did").WithHint(hint)
	case !closing.seen() || closing.compare(opening) <= 0:
		return failf("the log lacks the closing probe, so it may have stopped before the agent did").WithHint(hint)
	}
	return passf("the log of %d events hashes to the record's transcript, and holds both probes", s.rehashed.Events)
}

func (a *audit) logPolicy() check.Result {
	return a.withLogAndPolicy(func(s *logScan) check.Result {
		started := s.firstDecision
		if run := a.ownRun(); run != nil && s.probes[run.OpeningProbe].seen() {
			started = s.probes[run.OpeningProbe]
		}
		loads, fromStart := loadsInForce(s.loads, started)
		if len(loads) == 0 {
			return warnf("the log shows no policy load, so it does not say which policy the sandbox enforced").
				WithHint("switch the audit export on before the sandbox is created, and keep the log from its first line")
		}
		revision, approvedHash := a.approved.value.Revision, a.approvedPolicyHash()
		tooOld := a.predatesHash(loads, approvedHash)
		if tooOld {
			approvedHash = ""
		}
		hash := approvedHash
		for _, load := range loads {
			hash = cmp.Or(hash, load.hash) // with no approved hash, the loads must at least agree with each other
			if cmp.Or(load.revision, revision) != revision || cmp.Or(load.hash, hash) != hash {
				return differing(fmt.Sprintf("the sandbox loaded another policy at %s (log line %d)", stamp(time.UnixMilli(load.time)), load.line),
					check.Difference{What: "policy", Approved: describeLoad(revision, hash), Observed: describeLoad(load.revision, load.hash)},
				).WithHint("find out who changed the sandbox's policy; %s", approveAgain)
			}
		}
		switch {
		case !fromStart:
			return warnf("the sandbox loaded only revision %s, but the log shows no load before the agent started", revision).
				WithHint("keep the log from its first line")
		case tooOld && hash != "":
			return warnf("the sandbox loaded revision %s and no other, but its hash cannot be compared: OpenShell 0.0.x hashes this policy differently", revision).
				WithHint("when you approve, give signoff manifest the hash that openshell policy get shows, as --policy-hash")
		case approvedHash == "" || !slices.ContainsFunc(loads, func(l policyLoad) bool { return l.hash != "" }):
			return passf("the sandbox loaded revision %s and no other; there is no hash of OpenShell's on both sides to compare", revision)
		}
		return passf("the sandbox loaded revision %s with the approved hash, and no other", revision)
	})
}

// loadsInForce returns the last load before the agent started and every later one, and whether there was such a first.
func loadsInForce(loads []policyLoad, started moment) (inForce []policyLoad, fromStart bool) {
	slices.SortFunc(loads, func(a, b policyLoad) int { return a.compare(b.moment) })
	before := len(loads)
	if started.seen() {
		before, _ = slices.BinarySearchFunc(loads, started, func(l policyLoad, m moment) int { return l.compare(m) })
	}
	return loads[max(0, before-1):], before > 0
}

// approvedPolicyHash returns OpenShell's own hash of the approved policy, or "" if it is not known.
func (a *audit) approvedPolicyHash() string {
	if a.bare == nil {
		return a.approval.value.PolicyHash
	}
	return a.computedPolicyHash()
}

// computedPolicyHash returns the hash that OpenShell 0.1 gives the approved policy, or "" if the YAML does not settle it.
func (a *audit) computedPolicyHash() string {
	if a.policy.err != nil {
		return ""
	}
	hash, _ := a.policy.value.Hash()
	return hash
}

// predatesHash reports whether the loads are by OpenShell 0.0.x while the approved hash is the one computed for 0.1,
// which an honest load need not match: 0.0.x encodes a policy differently.
func (a *audit) predatesHash(loads []policyLoad, approvedHash string) bool {
	if a.ownRun() != nil || approvedHash == "" || slices.ContainsFunc(loads, func(l policyLoad) bool { return !l.old || l.hash == approvedHash }) {
		return false
	}
	return a.computedPolicyHash() == approvedHash
}

func describeLoad(revision, hash string) string {
	return fmt.Sprintf("revision %s, hash %s", brief(cmp.Or(revision, "not stated")), brief(cmp.Or(hash, "not stated")))
}

func (a *audit) logFindings() check.Result {
	return a.withLog(func(s *logScan) check.Result {
		blocked := s.activity.total.Blocked
		if s.severe.count+s.mild.count+blocked == 0 {
			return passf("no detection finding and no blocked attempt")
		}
		var counts []string
		mention := func(n int, thing string) {
			if n > 0 {
				counts = append(counts, report.Quantity(n, thing))
			}
		}
		mention(s.severe.count, "high or critical finding")
		mention(s.mild.count, "lower finding")
		mention(blocked, "blocked action")
		result := warnf("the log shows %s", strings.Join(counts, " and "))
		result.Items = slices.Concat(s.severe.first, s.mild.first, s.activity.mostBlocked())
		switch {
		case s.severe.count > 0:
			result.Status = check.Fail
		case s.mild.count > 0 && a.failsOn(failOnFinding):
			result.Status, result.Detail = check.Fail, result.Detail+" (--fail-on finding)"
		case blocked > 0 && a.failsOn(failOnDenied):
			result.Status, result.Detail = check.Fail, result.Detail+" (--fail-on denied)"
		default:
			return result
		}
		return result.WithHint("read those lines of the log, and find out what the agent was trying before you run it again")
	})
}
