package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/signoff-ci/signoff/internal/atomicdir"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/provenance"
)

// admit finds the approval, and refuses one that is not in force for this agent and this collector.
func (l *launch) admit(ctx context.Context) error {
	judge, err := l.approvalJudge(ctx)
	if err != nil {
		return err
	}
	if l.Approval != "" {
		l.approval, err = l.fetchApproval(ctx, judge)
	} else if l.approval, err = evidence.ReadApproval(l.Folder.Dir); err == nil {
		err = judge(l.approval)
	}
	if err != nil {
		return err
	}
	files, err := l.approval.ImageFiles()
	if err != nil {
		return err
	}
	l.image, err = provenance.ReadUnsafe(files) // the approver's signature covers these files
	return err
}

func (l *launch) approvalJudge(ctx context.Context) (func(*evidence.Approval) error, error) {
	approver := l.signer.Identity()
	trust, err := l.Approver.Trust.Load(ctx)
	if err == nil && l.Approver.Given() {
		approver, err = l.Approver.Identity(l.env)
	}
	if err != nil {
		return nil, err
	}
	revoked, err := l.Revocations.Load(l.env, approver, trust)
	if err != nil {
		return nil, err
	}
	return func(a *evidence.Approval) error {
		if err := a.Admit(approver, trust, revoked, l.env.Now()); err != nil {
			if fault.Hint(err) == "" && !l.Approver.Given() {
				return fault.WithHint(err, "if another signer approved it, pin them with --approver")
			}
			return err
		}
		manifest, err := a.Manifest()
		switch {
		case err != nil:
			return err
		case manifest.AgentID != l.config.Agent.ID:
			return fault.WithHint(fault.Refusef("the approval is for %s, not %s", manifest.AgentID, l.config.Agent.ID), "%s", l.approveAgain())
		case !a.Collector.Accepts(l.signer.Identity()):
			return fault.WithHint(fault.Refusef("the approval names %s as collector, but --key is %s", a.Collector, l.signer.Identity()),
				"verify would refuse the evidence: use the collector's key, or approve again with --collector")
		}
		return nil
	}, nil
}

// fetchApproval stores and returns the newest published approval that judge admits. It goes by the signed date, since
// anyone who may push can attach an approval and list it first.
func (l *launch) fetchApproval(ctx context.Context, judge func(*evidence.Approval) error) (*evidence.Approval, error) {
	registry := provenance.NewRegistry(l.env.Progressf)
	subject, err := pin(ctx, registry, l.Approval)
	if err != nil {
		return nil, err
	}
	candidates, err := registry.Approvals(ctx, subject.Name())
	if err != nil {
		return nil, err
	}
	var (
		newest      *evidence.Approval
		newestFiles atomicdir.Files
		refusal     error
	)
	for _, candidate := range candidates {
		var a *evidence.Approval
		files, err := registry.FetchApproval(ctx, candidate)
		if err == nil {
			a, err = evidence.OpenApproval(files)
		}
		if err == nil {
			err = judge(a)
		}
		switch {
		case fault.KindOf(err) == fault.Unavailable: // it may be the newest
			return nil, err
		case err != nil:
			refusal = cmp.Or(refusal, err)
		case candidate != subject.Name() && a.Image.Digest.String() != subject.DigestStr():
			refusal = cmp.Or(refusal, fault.Refusef("the approval is for another image, %s", a.Image.Reference()))
		case newest == nil || a.ApprovedAt.After(newest.ApprovedAt):
			newest, newestFiles = a, files
		}
	}
	if newest == nil {
		return nil, fmt.Errorf("no approval at %s can be used: %w", subject.Name(), refusal)
	}
	return newest, evidence.StoreApproval(l.Folder.Dir, newestFiles)
}

// pin looks a tag up once.
func pin(ctx context.Context, registry *provenance.Registry, reference string) (name.Digest, error) {
	parsed, err := provenance.ParseReference(reference)
	if err != nil {
		return name.Digest{}, fmt.Errorf("--approval: %w", err)
	}
	if pinned, ok := parsed.(name.Digest); ok {
		return parsed.Context().Digest(pinned.DigestStr()), nil
	}
	image, err := registry.Resolve(ctx, parsed)
	return parsed.Context().Digest(image.Digest.String()), err
}
