package provenance

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/opencontainers/go-digest"
)

// maxPlatforms bounds the entries of an index, attestations aside.
const maxPlatforms = 64

// Pushed is an image in a registry, with the exact bytes of its index and platform manifests.
type Pushed struct {
	Repository name.Repository
	Digest     digest.Digest
	Manifests  map[digest.Digest][]byte
}

// Reference returns repository@digest.
func (p Pushed) Reference() name.Digest { return p.Repository.Digest(p.Digest.String()) }

// manifest has the fields of both an image manifest and an index.
type manifest struct {
	SchemaVersion int               `json:"schemaVersion"`
	MediaType     types.MediaType   `json:"mediaType,omitempty"`
	ArtifactType  string            `json:"artifactType,omitempty"`
	Config        *v1.Descriptor    `json:"config,omitzero"`
	Layers        []v1.Descriptor   `json:"layers,omitzero"`
	Manifests     []v1.Descriptor   `json:"manifests,omitzero"`
	Subject       *v1.Descriptor    `json:"subject,omitzero"`
	Annotations   map[string]string `json:"annotations,omitempty"`
}

func parseManifest(raw []byte) (manifest, error) {
	var m manifest
	err := json.Unmarshal(raw, &m)
	return m, err
}

// platformsOf lists the runnable images at top, reading each manifest through load and checking its hash.
func platformsOf(top digest.Digest, load func(digest.Digest) ([]byte, error)) ([]Platform, error) {
	read := func(d digest.Digest) (manifest, error) {
		raw, err := load(d)
		if err != nil {
			return manifest{}, err
		}
		if found := digest.FromBytes(raw); found != d {
			return manifest{}, fmt.Errorf("expected a manifest that hashes to %s, found %s", d, found)
		}
		m, err := parseManifest(raw)
		if err != nil {
			return m, fmt.Errorf("manifest %s: %w", d, err)
		}
		return m, nil
	}
	m, err := read(top)
	if err != nil {
		return nil, err
	}
	if m.runnable() {
		return []Platform{{Manifest: top, Config: digestOf(*m.Config)}}, nil
	}
	entries := slices.DeleteFunc(m.Manifests, func(entry v1.Descriptor) bool { return !isPlatform(entry) })
	if len(entries) > maxPlatforms {
		return nil, fmt.Errorf("the index %s has %d platforms, over the limit of %d", top, len(entries), maxPlatforms)
	}
	var platforms []Platform
	for _, entry := range entries {
		child, err := read(digestOf(entry))
		if err != nil {
			return nil, err
		}
		if child.runnable() {
			platform := Platform{Manifest: digestOf(entry), Config: digestOf(*child.Config)}
			if entry.Platform != nil {
				platform.Name = entry.Platform.String()
			}
			platforms = append(platforms, platform)
		}
	}
	if len(platforms) == 0 {
		return nil, fmt.Errorf("%s is neither a container image nor an index that lists one", top)
	}
	return platforms, nil
}

// runnable tells an image from an index or an artifact. One that could be read as both is neither.
func (m manifest) runnable() bool {
	return m.Config != nil && m.Config.MediaType.IsConfig() && m.Manifests == nil
}

// isPlatform is false for the attestations that BuildKit lists beside the platforms.
func isPlatform(entry v1.Descriptor) bool {
	return entry.MediaType.IsImage() && entry.Annotations["vnd.docker.reference.type"] == "" &&
		(entry.Platform == nil || entry.Platform.OS != "unknown")
}

func digestOf(d v1.Descriptor) digest.Digest { return digest.Digest(d.Digest.String()) }

func describe(mediaType types.MediaType, content []byte) v1.Descriptor {
	hash := v1.Hash{Algorithm: digest.SHA256.String(), Hex: digest.FromBytes(content).Encoded()}
	return v1.Descriptor{MediaType: mediaType, Digest: hash, Size: int64(len(content))}
}

// descriptor is how an attachment names the image as its subject.
func (p Pushed) descriptor() (v1.Descriptor, error) {
	raw := p.Manifests[p.Digest]
	m, err := parseManifest(raw)
	switch { // the field is optional in OCI's formats only
	case m.MediaType != "":
	case m.runnable():
		m.MediaType = types.OCIManifestSchema1
	default:
		m.MediaType = types.OCIImageIndex
	}
	return describe(m.MediaType, raw), err
}
