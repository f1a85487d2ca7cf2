// Package manifest is the step that approves a deployment.
package manifest

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/signoff-ci/signoff/internal/atomicdir"
	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/config"
	"github.com/signoff-ci/signoff/internal/deployment"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/signing"
	"github.com/signoff-ci/signoff/provenance"
	"github.com/signoff-ci/signoff/steps"
)

// Command is signoff manifest.
var Command = steps.Define(steps.Spec{
	Name:    "manifest",
	Summary: "Approve a deployment: sign an Agent Manifest of its image, policy, prompt, model and tools",
	Details: "It verifies the image's signature and provenance, reads the policy that OpenShell really enforces, " +
		"and refuses to sign if that permits more than the reviewed policy, the providers' profiles and OpenShell's baseline together.",
	Example: "  signoff manifest --key signoff.key\n" +
		"  signoff manifest --key signoff.key --effective-policy in-force.yaml --policy-revision 1",
	Outputs: []steps.Output{
		{Name: "manifest-id", Help: "the id of the manifest"},
		{Name: "bundle-hash", Help: "the hash of the approved policy bundle"},
		{Name: "image", Help: "the approved image, as repository@digest"},
		{Name: "approval", Help: "with publish, the reference of the approval in the registry"},
	},
}, Run)

// draft is what is about to be signed.
type draft struct {
	config     *config.Config
	deployment *deployment.Deployment
	signer     *signing.Signer
	terms      evidence.Terms
	image      *provenance.Image
	imageFiles atomicdir.Files
	inForce    inForce
}

// Run writes approval/.
func Run(ctx context.Context, env steps.Env, o Options) (*Result, error) {
	d, err := o.gather(ctx, env)
	if err != nil {
		return nil, err
	}
	if err := o.verifyImage(ctx, &d); fault.KindOf(err) == fault.Refused {
		return &Result{Set: check.NewSet([]check.Result{check.FailOn(checkImage, err)})}, nil
	} else if err != nil {
		return nil, err
	}
	decisionTrace, err := o.decisionTrace(ctx, env.Now())
	if err != nil {
		return nil, err
	}
	// Last, since it may take a sandbox and minutes.
	if d.inForce, err = o.readPolicy(ctx, env, d); err != nil {
		return nil, err
	}
	result := &Result{Set: d.checks()}
	if !result.OK {
		return result, nil
	}

	bundle := d.deployment.Bundle(d.inForce.yaml, d.inForce.revision)
	d.terms.ApprovedAt, d.terms.PolicyHash = env.Now().UTC().Truncate(time.Second), d.inForce.hash
	m, err := d.manifest(bundle, decisionTrace, cmp.Or(o.ValidFor, time.Duration(d.config.Approval.ValidFor), defaultValidity))
	if err != nil {
		return nil, err
	}
	files, err := evidence.Approve(ctx, d.signer, m, d.terms, bundle, d.imageFiles)
	if err != nil {
		return nil, err
	}
	result.Dir = filepath.Join(o.Folder.Dir, evidence.ApprovalDir)
	result.describe(m, d)
	if o.Publish {
		result.Published, err = provenance.NewRegistry(env.Progressf).PublishApproval(ctx, d.image.Reference(), files, env.Now())
		if err != nil {
			return nil, err
		}
	}
	return result, evidence.StoreApproval(o.Folder.Dir, files)
}

// gather reads and checks everything but the image and the policy.
func (o Options) gather(ctx context.Context, env steps.Env) (d draft, err error) {
	if err := o.validate(); err != nil {
		return d, err
	}
	if err := evidence.CheckApprovalFolder(o.Folder.Dir); err != nil {
		return d, err
	}
	if d.config, err = o.Project.Load(); err != nil {
		return d, err
	}
	if err := d.config.Require("agent.issuer"); err != nil {
		return d, err
	}
	if d.deployment, err = deployment.Read(d.config); err != nil {
		return d, err
	}
	if err := d.checkModel(); err != nil {
		return d, err
	}
	if d.signer, err = o.Signing.Load(ctx, env); err != nil {
		return d, err
	}
	role := func(flag, value string) (signing.Identity, error) {
		if value == "" {
			return d.signer.Identity(), nil
		}
		return steps.ParseSigner(env, flag, value)
	}
	if d.terms.ImageSigner, err = role("image-signer", o.ImageSigner); err != nil {
		return d, err
	}
	if d.terms.Collector, err = role("collector", o.Collector); err != nil {
		return d, err
	}
	checkout := provenance.ReadCheckout(ctx, filepath.Dir(d.config.File))
	d.terms.Source = evidence.Source{Repository: cmp.Or(env.Job.RepositoryURL(), checkout.Repository), Commit: cmp.Or(checkout.Commit, env.Job.Commit)}
	d.terms.Command, d.terms.Inputs = d.config.Sandbox.Command, d.deployment.Inputs
	return d, nil
}

// checkModel refuses to approve one model for a job that will call another.
func (d *draft) checkModel() error {
	job, model := d.deployment.Job, d.deployment.Model
	if job == nil || cmp.Or(job.Model, model.ID) == model.ID {
		return nil
	}
	return fault.WithHint(d.config.Errorf("agent.model", "is %q, but %s uses %q", model.ID, job.File, job.Model),
		"make them agree, or remove agent.model to take the job's")
}

func (o Options) verifyImage(ctx context.Context, d *draft) error {
	trust, err := o.Trust.Load(ctx)
	if err != nil {
		return err
	}
	d.imageFiles, err = evidence.ReadFiles(filepath.Join(o.Folder.Dir, provenance.Folder))
	if errors.Is(err, fs.ErrNotExist) {
		return fault.WithHint(err, "run signoff image first, or download its folder to the place that --dir names")
	}
	if err != nil {
		return err
	}
	if d.image, err = provenance.Verify(d.imageFiles, d.terms.ImageSigner, trust); err != nil {
		return fault.WithHint(err, "run signoff image again, or name the image's signer with --image-signer")
	}
	d.terms.Image = evidence.Image{
		Repository: d.image.Repository, Digest: d.image.Digest,
		Source: evidence.Source{Repository: d.image.SourceRepository, Commit: d.image.SourceCommit},
	}
	return nil
}
