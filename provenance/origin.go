//nolint:staticcheck // the successors of in-toto-golang's SLSA structs hold parameters only as untyped protobuf values
package provenance

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	slsa "github.com/in-toto/in-toto-golang/in_toto/slsa_provenance/v1"
	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/signing"
)

func verifyProvenance(image *Image, bundle []byte, signer signing.Identity, trust signing.Trust) (Origin, error) {
	verified, err := verifyStatement(image, bundle, ProvenanceType, signer, trust)
	if err != nil {
		return Origin{}, err
	}
	return checkOrigin(verified)
}

func checkOrigin(verified *signing.Verified) (Origin, error) {
	origin, started, err := readOrigin(verified.Predicate)
	if err != nil {
		return Origin{}, fault.Refusef("not SLSA v1 provenance: %w", err)
	}
	if verified.Signer.Keyless() {
		if differences := contradictions(origin, started, verified); len(differences) > 0 {
			return Origin{}, fault.WithHint(fault.Refusef("it contradicts its certificate: %s", strings.Join(differences, "; ")),
				"the job that signed it misstated its source; build the image again from a workflow you trust")
		}
	}
	return origin, nil
}

// readOrigin reads our provenance, GitHub's and GitLab Runner's. The workflow is nil when none is named.
func readOrigin(predicateJSON []byte) (Origin, *workflow, error) {
	var external struct {
		Workflow *workflow `json:"workflow"`
		Source   any       `json:"source"` // in GitLab Runner's, the repository
	}
	predicate := slsa.ProvenancePredicate{BuildDefinition: slsa.ProvenanceBuildDefinition{ExternalParameters: &external}}
	if err := json.Unmarshal(predicateJSON, &predicate); err != nil {
		return Origin{}, nil, err
	}
	definition := predicate.BuildDefinition
	origin := Origin{Built: definition.BuildType != adoptedBuild, BuilderID: predicate.RunDetails.Builder.ID}
	if definition.BuildType == "" || origin.BuilderID == "" {
		return Origin{}, nil, fmt.Errorf("it needs a buildType and a builder id, and has %q and %q", definition.BuildType, origin.BuilderID)
	}
	if external.Workflow != nil && definition.BuildType == githubBuild {
		external.Workflow.uri = external.Workflow.Repository + "/" + external.Workflow.Path + "@" + external.Workflow.Ref
	}
	var bases []digest.Digest
	for _, dependency := range definition.ResolvedDependencies {
		commit := cmp.Or(dependency.Digest["gitCommit"], dependency.Digest["sha1"])
		if external.Source == dependency.URI {
			commit = cmp.Or(commit, dependency.Digest["sha256"])
		}
		if commit != "" && origin.SourceCommit == "" {
			origin.SourceCommit = commit
			// A ref may hold any number of @ signs.
			repository, ref, hasRef := strings.Cut(strings.TrimPrefix(dependency.URI, "git+"), "@refs/")
			if origin.SourceRepository = strings.TrimSuffix(repository, ".git"); hasRef {
				origin.SourceRef = "refs/" + ref
			}
		}
		base := digest.NewDigestFromEncoded(digest.SHA256, dependency.Digest["sha256"])
		if dependency.Name == baseDependency && base.Validate() == nil {
			bases = append(bases, base)
		}
	}
	if len(bases) == 1 { // of several stages or platforms, none is the base
		origin.BaseDigest = bases[0]
	}
	return origin, external.Workflow, nil
}

// contradictions lists where a predicate, which the job wrote, departs from the certificate, which it could not.
func contradictions(origin Origin, started *workflow, verified *signing.Verified) []string {
	var list []string
	compare := func(what, certified, stated string, equal func(a, b string) bool) {
		if !equal(certified, stated) {
			list = append(list, fmt.Sprintf("the certificate has %s %q, the provenance %q", what, certified, stated))
		}
	}
	exactly := func(a, b string) bool { return a == b }
	signer := verified.Signer
	if origin.Built || origin.SourceCommit != "" {
		compare("repository", signer.Repository, origin.SourceRepository, strings.EqualFold)
		compare("commit", verified.Claims.Commit, origin.SourceCommit, strings.EqualFold)
	}
	if origin.SourceRef != "" {
		compare("ref", signer.Ref, origin.SourceRef, exactly)
	}
	if started != nil {
		compare("workflow repository", signer.Repository, started.Repository, strings.EqualFold)
		compare("builder", signer.Subject, origin.BuilderID, exactly)
	}
	if started != nil && started.uri != "" {
		compare("workflow", verified.Claims.Workflow, started.uri, exactly)
	}
	return list
}
