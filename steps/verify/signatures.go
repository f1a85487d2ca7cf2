package verify

import (
	"cmp"
	"strings"

	"github.com/signoff-ci/signoff/internal/agentmanifest"
	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/provenance"
)

const approveAgain = "if the change is wanted, review it and approve again with signoff manifest; then run the agent again"

func (a *audit) manifestSignature() check.Result {
	const hint = "check that the pinned key or identity is the approver's, and that the approval is as signoff manifest wrote it"
	if a.manifest.err != nil {
		return a.refuse(a.manifest.err, hint)
	}
	manifest, signer := a.manifest.value, a.approver
	var err error
	if a.bare != nil {
		err = manifest.Authenticate(a.bare.approverKey, a.issuers)
	} else if signer, err = a.approval.value.Authenticate(a.approver, a.trust, a.issuers); err == nil {
		err = a.approved.err
	}
	if err != nil {
		return a.refuse(err, hint)
	}
	a.sound[theApproval] = true

	if err := a.revoked.Check(manifest.ID); err != nil {
		return a.refuse(err, "approve again with signoff manifest, and run the agent under the new approval")
	}
	warnings, err := manifest.Appraise(a.now)
	if err != nil {
		return a.refuse(err, "have the issuer approve again")
	}
	revocation := "no revocation list was given"
	if a.revoked != nil {
		revocation = "not revoked"
	}
	result := passf("signed by %s; %s", signer, revocation)
	return withWarnings(result, warnings)
}

func withWarnings(result check.Result, warnings []string) check.Result {
	if len(warnings) > 0 {
		result.Status, result.Detail = check.Warn, result.Detail+", but "+strings.Join(warnings, "; ")
	}
	return result
}

func (a *audit) imageProvenance() check.Result {
	const hint = "build and sign the image again with signoff image, and approve that"
	if a.bare != nil {
		return skipf("another tool's manifest comes with no image signature or provenance")
	}
	if err := cmp.Or(a.approval.err, a.manifest.err); err != nil {
		return unchecked(err)
	}
	approval := a.approval.value
	files, altered := approval.ImageFiles()
	// Even a forged folder says which digests belong together, and join.image can still report on that.
	a.image, _ = provenance.ReadUnsafe(files)
	if !a.sound[theApproval] {
		return failf("cannot be checked: the approval that names the image signer cannot be trusted")
	}
	image, err := provenance.Verify(files, approval.ImageSigner, a.trust)
	if err != nil {
		return a.refuse(err, hint)
	}
	approved := approval.Image.Repository + "@" + a.manifest.value.Bound()[agentmanifest.ArtifactImage]
	switch source := (evidence.Source{Repository: image.SourceRepository, Commit: image.SourceCommit}); {
	case image.Reference() != approved:
		return differing("the signature and provenance are of another image",
			check.Difference{What: "image", Approved: approved, Observed: image.Reference()}).WithHint(hint)
	case source != approval.Image.Source:
		return differing("the provenance names another source",
			check.Difference{What: "source", Approved: approval.Image.Source.String(), Observed: source.String()}).WithHint(hint)
	case altered != nil:
		return a.refuse(altered, hint)
	case !image.Built:
		return passf("signed by %s, who did not build it", approval.ImageSigner)
	default:
		return passf("built and signed by %s; source %s", approval.ImageSigner, source)
	}
}

func (a *audit) traceSignature() check.Result {
	const hint = "seal the evidence with the collector's key, and change nothing in it afterwards"
	if a.record.err != nil {
		return a.refuse(a.record.err, hint)
	}
	signer, err := "the pinned collector", error(nil)
	switch {
	case a.bare != nil:
		err = a.record.value.Verify(a.bare.collectorKey)
	case !a.sound[theApproval]:
		return failf("cannot be checked: the approval that names the collector cannot be trusted")
	default:
		collector := a.approval.value.Collector
		signer, err = collector.String(), a.evidence.value.Authenticate(collector, a.trust)
	}
	if err != nil {
		return a.refuse(err, hint)
	}
	a.sound[theRecord] = true
	return withWarnings(passf("signed by %s", signer), a.record.value.Warnings)
}
