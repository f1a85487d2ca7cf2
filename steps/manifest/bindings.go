package manifest

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"fmt"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/agentmanifest"
	"github.com/signoff-ci/signoff/internal/config"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/ledger"
	"github.com/signoff-ci/signoff/internal/trace"
)

const defaultValidity = 30 * 24 * time.Hour

// manifest binds the draft's artifacts.
func (d *draft) manifest(bundle trace.Bundle, chain *agentmanifest.DecisionTrace, validFor time.Duration) (agentmanifest.Manifest, error) {
	agent, now := d.deployment, d.terms.ApprovedAt
	m := agentmanifest.New(agent.AgentID, d.config.Agent.Issuer, now.Add(-evidence.ClockSkew), min(validFor+evidence.ClockSkew, config.MaxValidity))
	bundleHash, err := bundle.Hash()
	bound := agentmanifest.Binding{BoundAt: now}
	m.Artifacts = agentmanifest.Artifacts{
		SystemPrompt: &agentmanifest.SystemPrompt{
			Binding: bound, Hash: agent.Inputs.Prompt, HashAlgorithm: "SHA-256", Version: now.Format(time.RFC3339), Classification: agent.DataClass,
		},
		PolicyBundle: &agentmanifest.PolicyBundle{
			Binding: bound, Hash: bundleHash.String(), Language: "composite", Version: bundle.Revision,
			Mode: agentmanifest.ModeFromTrace(string(bundle.Mode())), AGTVersion: cmp.Or(d.config.Agent.Control.AGTVersion, "unspecified"),
		},
		Tools: &agentmanifest.ToolManifest{Binding: bound, CatalogHash: agent.Inputs.Tools, Tools: agent.Tools, RugPullPolicy: "require-reapproval"},
		Model: &agentmanifest.Model{
			Binding: bound, Provider: agent.Model.Provider, ID: agent.Model.ID, DeploymentType: "api", AttestationType: "provider-asserted",
			// The reference compares only the version, so without one the id stands there.
			Version: cmp.Or(agent.Model.Version, agent.Model.ID),
		},
		SupplyChain: &agentmanifest.SupplyChain{
			Binding: bound, ImageDigest: d.image.Digest.String(), BaseImageDigest: d.image.BaseDigest.String(),
			Provenance: &agentmanifest.Provenance{BuilderID: d.image.BuilderID, SubjectDigest: d.image.Digest.String(), URI: "oci://" + d.image.Reference()},
		},
		DecisionTrace: chain,
	}
	if chain != nil {
		chain.Binding, chain.SigningKeyID = bound, agentmanifest.KeyID(d.signer.Ed25519().Public().(ed25519.PublicKey))
	}
	return m, err
}

// decisionTrace returns the audit chain to bind, or nil if none was named.
func (o Options) decisionTrace(ctx context.Context, now time.Time) (*agentmanifest.DecisionTrace, error) {
	chain := &agentmanifest.DecisionTrace{Type: "hash-chained"}
	switch {
	case o.Ledger != "":
		head, err := ledger.Root(ctx, o.Ledger)
		if err != nil {
			return nil, err
		}
		chain.Root, chain.EntryCount, chain.FirstEntryAt, chain.LastEntryAt = head.Head.String(), uint64(head.Entries), head.First, head.Last
	case o.TraceRoot != "":
		root, err := digest.Parse(o.TraceRoot)
		if err != nil || root.Algorithm() != digest.SHA256 {
			return nil, fault.WithHint(fmt.Errorf("--decision-trace-root: %q is not a digest", o.TraceRoot), "give sha256: and 64 hex digits in lower case")
		}
		// The format demands a span. Of another's chain, all that is known is that it lies between these two.
		chain.Root, chain.FirstEntryAt, chain.LastEntryAt = root.String(), time.Unix(0, 0).UTC(), now.UTC().Truncate(time.Second)
	default:
		return nil, nil
	}
	// A ledger's own location may hold a password, and is never written down.
	chain.URI = cmp.Or(o.TraceURI, "urn:"+chain.Root)
	return chain, nil
}
