// Package trace builds, signs and verifies Level 0 TRACE v0.2 records of OpenShell runs. Its hashes equal those of the
// Python adapter, agentrust-trace-adapters.
//
// To seal a run: hash a [Bundle], [Collect] the logs, take [Collection.TranscriptHash], then [NewRecord] and
// [Record.Sign]. To check one: [Parse], [Signed.Verify] and [Rehash].
package trace

import (
	_ "crypto/sha256" // for package digest
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/pyjson"
)

// Mode is how a layer of policy treats a violation.
type Mode string

// The modes of a layer. A record from another tool may also say "declared": nothing evaluated the policy.
const (
	Enforce  Mode = "enforce"  // blocks
	Silent   Mode = "silent"   // blocks, and logs little
	Advisory Mode = "advisory" // logs, and lets through
)

var weakestFirst = []Mode{Advisory, Silent, Enforce}

// NoACS stands for the ACS file of a deployment that has none, since the bundle format requires one.
const NoACS = "# no agent control specification\n"

// Bundle is the two layers of policy that a run is under. Their bytes are hashed exactly as given.
type Bundle struct {
	Policy     []byte // OpenShell's policy in force
	Revision   string
	PolicyMode Mode
	ACS        []byte // the Agent Control Specification, or [NoACS]
	ACSMode    Mode   // with NoACS, Enforce: an absent layer weakens nothing
}

// Mode returns the weaker mode of the two layers, or "" if either is not a mode.
func (b Bundle) Mode() Mode {
	weakest := min(slices.Index(weakestFirst, b.PolicyMode), slices.Index(weakestFirst, b.ACSMode))
	if weakest < 0 {
		return ""
	}
	return weakestFirst[weakest]
}

// Bytes returns the bundle in the form that is hashed.
func (b Bundle) Bytes() ([]byte, error) {
	switch {
	case len(b.Policy) == 0:
		return nil, errors.New("the policy in force is empty")
	case len(b.ACS) == 0:
		return nil, errors.New("the ACS file is empty")
	case strings.TrimSpace(b.Revision) == "":
		return nil, errors.New("the policy revision is blank")
	case b.Mode() == "":
		return nil, fmt.Errorf("the enforcement modes %q and %q must each be enforce, advisory or silent",
			b.PolicyMode, b.ACSMode)
	}
	type layer struct {
		Content   []byte        `json:"content"`
		Digest    digest.Digest `json:"content_sha256"`
		Mode      Mode          `json:"enforcement_mode"`
		MediaType string        `json:"media_type"`
		Revision  string        `json:"revision,omitempty"`
	}
	return pyjson.Marshal(struct {
		Format    string `json:"format"`
		OpenShell layer  `json:"openshell"`
		ACS       layer  `json:"agt_acs"`
	}{
		"agentrust.openshell-policy-bundle.v1",
		layer{b.Policy, digest.FromBytes(b.Policy), b.PolicyMode, "application/yaml", b.Revision},
		layer{b.ACS, digest.FromBytes(b.ACS), b.ACSMode, "application/yaml", ""},
	})
}

// Hash returns the digest of [Bundle.Bytes].
func (b Bundle) Hash() (digest.Digest, error) {
	data, err := b.Bytes()
	if err != nil {
		return "", err
	}
	return digest.FromBytes(data), nil
}
