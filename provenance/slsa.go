//nolint:staticcheck // the successors of in-toto-golang's SLSA structs hold parameters only as untyped protobuf values
package provenance

import (
	"cmp"
	"strings"

	"github.com/in-toto/in-toto-golang/in_toto/slsa_provenance/common"
	slsa "github.com/in-toto/in-toto-golang/in_toto/slsa_provenance/v1"
	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/ci"
	"github.com/signoff-ci/signoff/internal/signing"
	"github.com/signoff-ci/signoff/internal/version"
)

// The build types. docs/images.md defines signoff's own, which have GitHub's layout.
const (
	githubBuild  = "https://actions.github.io/buildtypes/workflow/v1"
	gitlabBuild  = version.URI + "/buildtypes/gitlab/v1"
	localBuild   = version.URI + "/buildtypes/local/v1"
	adoptedBuild = version.URI + "/buildtypes/adopted/v1"

	localBuilder = version.URI + "/builders/local"
)

// The names of the dependencies besides the source and the lock files.
const (
	baseDependency     = "base-image"
	checkoutDependency = "checkout"
)

// Build is what is known of how an image came to be.
type Build struct {
	Adopted   bool // it was built elsewhere; of the other fields only Job counts then
	Job       ci.Job
	Checkout  Checkout
	Bases     []Material
	LockFiles []Material
}

// Material is an input of the build.
type Material struct {
	Name   string
	Digest digest.Digest
}

type externalParameters struct {
	Workflow *workflow `json:"workflow,omitzero"`
	Image    string    `json:"image,omitempty"`
}

type workflow struct {
	Ref        string `json:"ref"`
	Repository string `json:"repository"`
	Path       string `json:"path"`

	uri string // as a certificate spells it; known only for GitHub, since a GitLab pipeline's file may be anywhere
}

type internalParameters struct {
	GitHub *runner `json:"github,omitzero"`
	GitLab *runner `json:"gitlab,omitzero"`
}

type runner struct {
	Event             string `json:"event_name"`
	RepositoryID      string `json:"repository_id"`
	OwnerID           string `json:"repository_owner_id"`
	RunnerEnvironment string `json:"runner_environment,omitempty"`
}

func (b Build) predicate(signer *signing.Signer, image Pushed) slsa.ProvenancePredicate {
	job, claims := b.Job, signer.Claims()
	external := externalParameters{}
	definition := slsa.ProvenanceBuildDefinition{BuildType: localBuild, ExternalParameters: &external}
	builder := localBuilder
	if job.Repository != "" {
		external.Workflow = &workflow{Ref: cmp.Or(job.WorkflowRef, job.Ref), Repository: job.RepositoryURL(), Path: job.WorkflowPath}
		details := &runner{job.Event, job.RepositoryID, job.OwnerID, cmp.Or(claims.RunnerEnvironment, job.RunnerEnvironment)}
		separator := "/"
		if job.System == ci.GitLab {
			definition.BuildType, definition.InternalParameters, separator = gitlabBuild, internalParameters{GitLab: details}, "//"
		} else {
			definition.BuildType, definition.InternalParameters = githubBuild, internalParameters{GitHub: details}
		}
		builder = job.RepositoryURL() + separator + job.WorkflowPath + "@" + external.Workflow.Ref
	}
	if b.Adopted {
		definition.BuildType, external.Image = adoptedBuild, image.Reference().Name()
	} else {
		definition.ResolvedDependencies = b.dependencies()
	}
	return slsa.ProvenancePredicate{BuildDefinition: definition, RunDetails: slsa.ProvenanceRunDetails{
		// Only the certificate knows which reusable workflow is running.
		Builder:       slsa.Builder{ID: cmp.Or(signer.Identity().Subject, builder)},
		BuildMetadata: slsa.BuildMetadata{InvocationID: cmp.Or(claims.RunURL, job.RunURL)},
	}}
}

// dependencies lists the source first, as readers of GitHub's shape expect.
func (b Build) dependencies() []slsa.ResourceDescriptor {
	var list []slsa.ResourceDescriptor
	if b.Job.Repository != "" && b.Job.Commit != "" {
		list = append(list, source(b.Job.RepositoryURL(), b.Job.Ref, b.Job.Commit))
	}
	// A job may check out another commit than the one that started it, or change files before it builds.
	if c := b.Checkout; c.Commit != "" && (len(list) == 0 || c.Commit != b.Job.Commit || c.Modified) {
		checkout := source(c.Repository, c.Ref, c.Commit)
		checkout.Name = checkoutDependency
		checkout.Annotations = map[string]any{"modified": c.Modified}
		list = append(list, checkout)
	}
	for _, base := range b.Bases {
		list = append(list, slsa.ResourceDescriptor{Name: baseDependency, URI: "oci://" + base.Name, Digest: digestSet(base.Digest)})
	}
	for _, lock := range b.LockFiles {
		list = append(list, slsa.ResourceDescriptor{URI: "file:" + lock.Name, Digest: digestSet(lock.Digest)})
	}
	return list
}

func source(repository, ref, commit string) slsa.ResourceDescriptor {
	descriptor := slsa.ResourceDescriptor{Digest: common.DigestSet{"gitCommit": commit}}
	if repository != "" {
		descriptor.URI = strings.TrimSuffix("git+"+repository+"@"+ref, "@")
	}
	return descriptor
}

func digestSet(d digest.Digest) common.DigestSet {
	return common.DigestSet{d.Algorithm().String(): d.Encoded()}
}
