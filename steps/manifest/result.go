package manifest

import (
	"fmt"
	"time"

	"github.com/signoff-ci/signoff/internal/agentmanifest"
	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/report"
)

const (
	checkImage  = "image.provenance"
	checkPolicy = "policy.reviewed"
	maxChanges  = 20
)

// Result is the approval, or why there is none.
type Result struct {
	check.Set
	Dir            string    `json:"dir,omitempty"`
	ManifestID     string    `json:"manifest_id,omitempty"`
	Agent          string    `json:"agent,omitempty"`
	Image          string    `json:"image,omitempty"`
	BundleHash     string    `json:"bundle_hash,omitempty"`
	PolicyRevision string    `json:"policy_revision,omitempty"`
	Mode           string    `json:"enforcement_mode,omitempty"`
	Expires        time.Time `json:"expires_at,omitzero"`
	Published      string    `json:"approval,omitempty"`
	Notes          []string  `json:"notes,omitempty"`
}

// checks says what was made sure of before signing.
func (d *draft) checks() check.Set {
	p := d.inForce
	within := check.Passf(checkPolicy, "the policy in force permits nothing beyond %s, the providers and OpenShell's baseline", p.reviewed)
	switch {
	case len(p.changes.Widenings) > 0:
		within = check.Failf(checkPolicy, "the policy in force permits more than %s, the providers and OpenShell's baseline together", p.reviewed).
			WithHint("if that is wanted, add it to the reviewed policy, or list the provider and its profile in sandbox.providers")
	case !p.changes.NoWider():
		within = check.Failf(checkPolicy, "the policy in force could not be compared with %s", p.reviewed).
			WithHint("simplify the rules named until signoff policy check passes")
	}
	within.Basis, within.Items = check.Observed, p.changes.Lines(maxChanges)
	if p.supplied {
		within.Basis = check.Declared
	}
	if within.Status == check.Fail {
		within.Location = &check.Location{File: p.reviewed}
	}
	image := check.Passf(checkImage, "signed by %s", d.terms.ImageSigner)
	image.Basis = check.Observed
	return check.NewSet([]check.Result{image, within})
}

func (r *Result) describe(m agentmanifest.Manifest, d draft) {
	bundle := m.Artifacts.PolicyBundle
	r.ManifestID, r.Agent, r.Image, r.Expires = m.ID, m.AgentID, d.image.Reference(), m.ExpiresAt
	r.BundleHash, r.PolicyRevision, r.Mode, r.Notes = bundle.Hash, bundle.Version, bundle.Mode, d.inForce.notes
	if r.Mode == "advisory" {
		r.Notes = append(r.Notes, "a layer only audits, so this approves a sandbox that lets some violations through; see signoff policy check")
	}
}

// View lays the result out.
func (r *Result) View() report.View {
	if !r.OK {
		return report.View{Title: "REFUSED: nothing was signed", Refused: true, Checks: r.Checks}
	}
	return report.View{Title: fmt.Sprintf("Approved %s in %s", r.Agent, r.Dir), Checks: r.Checks, Notes: r.Notes, Facts: []report.Fact{
		{Label: "manifest", Value: r.ManifestID, Output: "manifest-id"},
		{Label: "image", Value: r.Image, Output: "image"},
		{Label: "policy bundle", Value: r.BundleHash, Output: "bundle-hash"},
		{Label: "policy revision", Value: r.PolicyRevision},
		{Label: "enforcement", Value: r.Mode},
		{Label: "expires", Value: r.Expires.Format(time.RFC3339)},
		{Label: "published as", Value: r.Published, Output: "approval"},
	}}
}
