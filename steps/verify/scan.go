package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/ocsf"
	"github.com/signoff-ci/signoff/internal/replay"
	"github.com/signoff-ci/signoff/internal/trace"
)

// What a scan keeps is bounded, so that memory does not grow with the log.
const (
	maxLoads  = 100_000
	maxListed = 10
)

var errNoLog = errors.New("no log was given; see --ocsf")

// logScan is all that the checks need of the log, gathered in one pass.
type logScan struct {
	claimed  trace.Transcript
	rehashed *trace.Rehashed

	probes        map[digest.Digest]moment
	firstAction   moment
	firstDecision moment // about the network
	loads         []policyLoad
	imageIDs      images // a runtime's, which may be the digest of a config
	imagePins     images // from the reference that the sandbox was made from
	severe, mild  findings
	activity      *activity
	replay        *replay.Replayer // nil without an approved policy
	decisionsErr  error
}

// moment is an event's place in a log, whose lines are not in the order of time.
type moment struct {
	time int64
	line int // 0 if there was no such event
}

func (m moment) seen() bool { return m.line > 0 }

func (m moment) compare(other moment) int {
	return cmp.Or(cmp.Compare(m.time, other.time), cmp.Compare(m.line, other.line))
}

func (m *moment) keepEarlier(other moment) {
	if !m.seen() || other.compare(*m) < 0 {
		*m = other
	}
}

// policyLoad is the sandbox's word that a policy took effect. It may give only one of revision and hash.
type policyLoad struct {
	moment
	revision, hash string
	old            bool // by OpenShell 0.0.x
}

// findings counts detection findings, and describes the first few.
type findings struct {
	count int
	first []string
}

func (f *findings) add(e *ocsf.Event) {
	if f.count++; f.count <= maxListed {
		f.first = append(f.first, fmt.Sprintf("line %d: %s", e.Line, brief(cmp.Or(withoutURLSecrets(e.FindingTitle), "a finding with no title"))))
	}
}

func (a *audit) scanLog(ctx context.Context) (*logScan, error) {
	s := &logScan{probes: map[digest.Digest]moment{}}
	log, name, err := a.openLog(s)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if run := a.ownRun(); run != nil {
		s.probes[run.OpeningProbe], s.probes[run.ClosingProbe] = moment{}, moment{}
	}
	s.activity = newActivity(s.claimed.Start, s.claimed.End)
	if a.policy.err == nil {
		s.replay = replay.New(a.policy.value)
	}
	s.rehashed, err = trace.Rehash(ctx, name, log, s.claimed, s.add)
	return s, err
}

// openLog opens the log, and fills in what the transcript's hash covers besides its events.
func (a *audit) openLog(s *logScan) (log *os.File, name string, err error) {
	if b := a.bare; b != nil {
		if b.log == "" {
			return nil, "", errNoLog
		}
		if a.record.err != nil {
			return nil, "", a.record.err
		}
		record := a.record.value
		s.claimed = trace.Transcript{
			SandboxID: record.Origin.SandboxID, SourceHash: b.logDigest, BundleHash: record.Policy.BundleHash,
			Start: b.window.Start, End: b.window.End, Decisions: b.decisions,
		}
		log, err = os.Open(b.log)
		return log, b.log, err
	}
	if a.evidence.err != nil {
		return nil, "", a.evidence.err
	}
	e := a.evidence.value
	s.claimed = trace.Transcript{
		SandboxID: e.SandboxID, SourceHash: e.LogDigest(), BundleHash: e.Policy.BundleHash, Start: e.Window.Start, End: e.Window.End,
	}
	s.claimed.Decisions, s.decisionsErr = e.Decisions() // log.integrity reports it; the other checks of the log can do without
	log, err = e.OpenLog()
	return log, evidence.EvidenceDir + "/" + evidence.LogFile, err
}

func (s *logScan) add(e *ocsf.Event) error {
	at := moment{e.Time, e.Line}
	if e.Action != ocsf.NoDecision || e.Class == ocsf.Process || e.Class == ocsf.Finding {
		s.firstAction.keepEarlier(at)
	}
	switch e.Class {
	case ocsf.Network, ocsf.HTTP:
		if e.Action != ocsf.NoDecision {
			s.firstDecision.keepEarlier(at)
		}
	case ocsf.SSH:
		s.noteProbe(e, at)
	case ocsf.Finding:
		if e.Severity >= ocsf.High {
			s.severe.add(e)
		} else {
			s.mild.add(e)
		}
	case ocsf.Config:
		if e.IsPolicyLoad() {
			s.loads = append(s.loads, policyLoad{at, strings.Clone(e.PolicyRevision), strings.ToLower(strings.Clone(e.PolicyHash)), e.Before01()})
		}
		if len(s.loads) > maxLoads {
			return fmt.Errorf("%s:%d: more than the limit of %d policy loads", e.File, e.Line, maxLoads)
		}
	}
	s.imageIDs.add(e.ImageID)
	if _, pinned, ok := strings.Cut(e.ImageName, "@"); ok {
		s.imagePins.add(pinned)
	}
	s.activity.add(e)
	if s.replay != nil {
		s.replay.Add(e)
	}
	return nil
}

func (s *logScan) noteProbe(e *ocsf.Event, at moment) {
	if len(s.probes) == 0 {
		return
	}
	sum := digest.FromBytes(e.Raw)
	if earlier, wanted := s.probes[sum]; wanted && !earlier.seen() {
		s.probes[sum] = at
	}
}

// images is the digests that the log gives the sandbox's image. An approved image goes by three at most, so if there
// are more than fit, one that was kept is already wrong.
type images []digest.Digest

func (list *images) add(id string) {
	if id == "" || len(*list) >= maxListed || slices.Contains(*list, digest.Digest(id)) {
		return
	}
	if sum, err := digest.Parse(strings.Clone(id)); err == nil {
		*list = append(*list, sum)
	}
}
