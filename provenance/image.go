// Package provenance builds, pushes and signs container images, states where they came from, and verifies both.
//
// [Sign] makes the content of the image/ folder, and [Verify] checks it with no network. [Registry] moves images and
// what is attached to them.
package provenance

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/fault"
)

// Image is an image and what its provenance says of it.
type Image struct {
	Repository string        `json:"repository"`
	Digest     digest.Digest `json:"digest"`
	Platforms  []Platform    `json:"platforms"`
	Origin
}

// Platform is one runnable image: the whole image, or an entry of its index.
type Platform struct {
	Name     string        `json:"name,omitempty"` // linux/amd64; only an index states it
	Manifest digest.Digest `json:"manifest"`
	Config   digest.Digest `json:"config"` // what engines call the image ID
}

// Origin is what provenance says. A value that it does not state is empty.
type Origin struct {
	Built            bool          `json:"built"` // false when the signer only adopted an image built elsewhere
	BuilderID        string        `json:"builder_id"`
	SourceRepository string        `json:"source_repository,omitempty"`
	SourceRef        string        `json:"source_ref,omitempty"`
	SourceCommit     string        `json:"source_commit,omitempty"`
	BaseDigest       digest.Digest `json:"base_digest,omitempty"`
}

// Reference returns repository@digest.
func (i *Image) Reference() string { return i.Repository + "@" + i.Digest.String() }

// Includes reports whether d is the image, one of its platform images, or the config of one. Attestations that a
// builder put in the index are none of these.
func (i *Image) Includes(d digest.Digest) bool {
	return d == i.Digest || slices.ContainsFunc(i.Platforms, func(p Platform) bool { return d == p.Manifest || d == p.Config })
}

// A reference is a repository, then perhaps a tag, then perhaps a digest.
var referenceParts = regexp.MustCompile(`^([^@?\s]*?)(:[^:/@?\s]*)?(@[a-zA-Z0-9]+:[a-fA-F0-9]*)?$`)

// ParseReference reads an image reference as people write it. The repository is put in lower case, as registries
// demand and as forges' names are not; a tag keeps its case.
func ParseReference(text string) (name.Reference, error) {
	const form = "write it like registry.example.org/team/bot, with :TAG or @sha256:DIGEST if needed"
	parts := referenceParts.FindStringSubmatch(strings.TrimPrefix(strings.TrimSpace(text), "docker://"))
	switch {
	case parts == nil || strings.Contains(parts[1], "://"):
		// Not quoted: it may be a URL with a password or a token in it.
		return nil, fault.WithHint(errors.New("not an image reference: it has a scheme, a login, a query, a space or an empty digest"), form)
	case strings.EqualFold(parts[1], "sha256"):
		return nil, fault.WithHint(fmt.Errorf("%s names no repository", text), form)
	}
	ref, err := name.ParseReference(strings.ToLower(parts[1]) + parts[2] + strings.ToLower(parts[3]))
	if err != nil || parts[2] == ":" {
		return nil, fault.WithHint(fmt.Errorf("%q is not an image reference", text), form)
	}
	return ref, nil
}
