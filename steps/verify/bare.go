package verify

import (
	"context"
	"crypto/ed25519"
	"errors"
	"math"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/agentmanifest"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/ocsf"
	"github.com/signoff-ci/signoff/internal/trace"
	"github.com/signoff-ci/signoff/internal/userfile"
	"github.com/signoff-ci/signoff/steps"
)

// bareRecords is what the caller gave beside another tool's manifest and record. No statement vouches for the log, the
// window or the policy here: each counts only if it rebuilds a hash that the manifest or the record has signed.
type bareRecords struct {
	approverKey, collectorKey ed25519.PublicKey

	log       string // "" if none was given
	logDigest digest.Digest
	window    evidence.Window
	decisions trace.Decisions
	hasPolicy bool
}

func (a *audit) openBare(ctx context.Context, env steps.Env, o Bare) error {
	collector, err := steps.ParseSigner(env, "collector", o.Collector)
	if err != nil {
		return err
	}
	a.bare = &bareRecords{log: o.Log, hasPolicy: o.EffectivePolicy != ""}
	a.bare.approverKey, _ = a.approver.Ed25519()
	a.bare.collectorKey, _ = collector.Ed25519()
	if a.bare.approverKey == nil || a.bare.collectorKey == nil {
		return errors.New("with --manifest, --public-key and --collector must be Ed25519 keys: those formats are signed with no other")
	}
	manifest, manifestErr := userfile.Exact(o.Manifest)
	record, recordErr := userfile.Text(o.Trace)
	if err := errors.Join(manifestErr, recordErr); err != nil {
		return err
	}
	a.manifest, a.record = partOf(agentmanifest.Parse(manifest)), partOf(trace.Parse(o.Trace, record))
	if a.bare.hasPolicy {
		bundle, err := o.readBundle()
		if err != nil {
			return err
		}
		a.approved = partOf(a.withApprovedModes(bundle))
	}
	if o.Log != "" {
		return a.bare.measureLog(ctx, o)
	}
	return nil
}

func (o Bare) readBundle() (b trace.Bundle, err error) {
	b.Revision, b.ACS = o.PolicyRevision, []byte(trace.NoACS)
	if b.Policy, err = userfile.Exact(o.EffectivePolicy); err == nil && o.ACS != "" {
		b.ACS, err = userfile.Exact(o.ACS)
	}
	return b, err
}

// withApprovedModes finds the modes of the two layers, which the bundle's hash covers and no record states.
func (a *audit) withApprovedModes(b trace.Bundle) (trace.Bundle, error) {
	if a.manifest.err != nil {
		return b, a.manifest.err
	}
	modes := []trace.Mode{trace.Enforce, trace.Advisory, trace.Silent}
	for _, b.PolicyMode = range modes {
		for _, b.ACSMode = range modes {
			if hash, err := b.Hash(); err == nil && hash.String() == a.manifest.value.Bound()[agentmanifest.ArtifactPolicy] {
				return b, nil
			}
		}
	}
	return b, fault.WithHint(errors.New("the policy, revision and ACS file given are not the bundle that the manifest approves"),
		"give --effective-policy, --policy-revision and --acs exactly as they were approved")
}

func (b *bareRecords) measureLog(ctx context.Context, o Bare) (err error) {
	if o.Decisions != "" {
		if b.decisions, err = trace.ReadDecisions(o.Decisions); err != nil {
			return err
		}
	}
	if b.logDigest, err = userfile.Digest(o.Log); err != nil {
		return err
	}
	if !o.CaptureStart.IsZero() {
		b.window = evidence.Window{Start: o.CaptureStart.UnixMilli(), End: o.CaptureEnd.UnixMilli()}
		return nil
	}
	first, last := int64(math.MaxInt64), int64(0)
	// A log that cannot be read is for log.integrity to report.
	_ = ocsf.Read(ctx, ocsf.Files(o.Log), ocsf.Handler{Event: func(e *ocsf.Event) error {
		first, last = min(first, e.Time), max(last, e.Time)
		return nil
	}})
	b.window = evidence.Window{Start: min(first, last), End: last}
	return nil
}
