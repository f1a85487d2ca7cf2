package verify

import (
	"context"

	"github.com/signoff-ci/signoff/provenance"
	"github.com/signoff-ci/signoff/steps"
)

// attest attaches a summary of a passing verdict to the image, and returns the summary's reference.
func (a *audit) attest(ctx context.Context, env steps.Env, key steps.Signing) (string, error) {
	signer, err := key.Load(ctx, env)
	if err != nil {
		return "", err
	}
	m := a.manifest.value
	return provenance.NewRegistry(env.Progressf).AttachSummary(ctx, signer, a.image, provenance.Summary{
		Agent: m.AgentID, ManifestID: m.ID, BundleHash: a.approval.value.Policy.BundleHash, Expires: m.ExpiresAt,
	}, env.Now())
}
