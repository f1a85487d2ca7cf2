package steps

import (
	"fmt"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/provenance"
)

// ParseImageDigest reads the value of a flag that names an image without a registry's help: a digest, alone or after a
// repository. The repository is "" when there is none.
func ParseImageDigest(flag, value string) (repository string, sum digest.Digest, err error) {
	value = strings.TrimSpace(value)
	name, text, named := strings.Cut(value, "@")
	if !named {
		text = value
	}
	if sum, err = digest.Parse(strings.ToLower(text)); err != nil || sum.Algorithm() != digest.SHA256 {
		return "", "", fault.WithHint(fmt.Errorf("--%s holds no image digest", flag),
			"give sha256:HEX or REPOSITORY@sha256:HEX; a tag can move, so it names no image for certain")
	}
	if named {
		ref, err := provenance.ParseReference(name)
		if err != nil {
			return "", "", fmt.Errorf("--%s: %w", flag, err)
		}
		repository = ref.Context().Name()
	}
	return repository, sum, nil
}
