// Package verify is the step that decides whether a run was the approved one.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/signoff-ci/signoff/internal/agentmanifest"
	"github.com/signoff-ci/signoff/internal/config"
	"github.com/signoff-ci/signoff/internal/signing"
	"github.com/signoff-ci/signoff/steps"
)

// Command is signoff verify.
var Command = steps.Define(steps.Spec{
	Name:    "verify",
	Summary: "Decide whether a run was the approved one",
	Details: "Every check runs and is reported, and one failure refuses the run. " +
		"It needs no network, unless a keyless signature is checked without --trusted-root, or --attest is given.",
	Example: "  signoff verify --public-key signoff.pub\n" +
		"  signoff verify --public-key issuer.hex --manifest manifest.cose --trace record.json --collector collector.pub",
	Outputs: []steps.Output{
		{Name: "verdict", Help: "pass or refused"},
		{Name: "image", Help: "on a pass, the image to deploy, as repository@digest; otherwise empty"},
		{Name: "digest", Help: "on a pass, that image's digest; otherwise empty"},
		{Name: "manifest-id", Help: "the id of the manifest"},
		{Name: "bundle-hash", Help: "the hash of the approved policy bundle"},
		{Name: "verdict-json", Help: "the path of verdict.json"},
		{Name: "report-markdown", Help: "the path of report.md"},
		{Name: "report-html", Help: "the path of report.html"},
		{Name: "report-sarif", Help: "the path of report.sarif"},
		{Name: "report-junit", Help: "the path of junit.xml"},
	},
}, Run)

// demands is what the caller trusts and expects. Nothing in it comes from the evidence.
type demands struct {
	config        *config.Config
	approver      signing.Identity
	trust         signing.Trust
	revoked       agentmanifest.Revocations // nil if no list was given
	issuers       []string
	agent         string
	expectedImage steps.ImageDigest
	now           time.Time
	maxAge        time.Duration
	ciRun         string // "" accepts any
	failOn        []string
}

func (d demands) failsOn(kind string) bool { return slices.Contains(d.failOn, kind) }

// Run checks the run and writes report/. A refusal is a result; an error means that no verdict was reached.
func Run(ctx context.Context, env steps.Env, o Options) (*Result, error) {
	// Whatever happens from here, an earlier verdict must not be taken for this one.
	if err := removeReports(o.Folder.Dir); err != nil {
		return nil, err
	}
	d, err := o.demands(ctx, env)
	if err != nil {
		return nil, err
	}
	a := &audit{demands: d}
	if o.Bare.given() {
		err = a.openBare(ctx, env, o.Bare)
	} else {
		err = a.openFolders(o.Folder.Dir)
	}
	if err != nil {
		return nil, err
	}
	checks, err := a.run(ctx)
	if err != nil {
		return nil, err
	}
	result := a.conclude(checks, env.Now())
	if result.OK && o.Attest {
		if result.Attestation, err = a.attest(ctx, env, o.Signing); err != nil {
			return nil, fmt.Errorf("the run passed, but its verification summary was not attached: %w", err)
		}
	}
	return result, a.writeReports(env.Job, o.Folder.Dir, result)
}

func (o Options) demands(ctx context.Context, env steps.Env) (d demands, err error) {
	if err := o.validate(); err != nil {
		return d, err
	}
	if d.config, err = o.Project.LoadIfPresent(); err != nil {
		return d, err
	}
	if d.approver, err = o.Approver.Identity(env); err != nil {
		return d, err
	}
	if d.trust, err = o.Approver.Trust.Load(ctx); err != nil {
		return d, err
	}
	if d.revoked, err = o.Revocations.Load(env, d.approver, d.trust); err != nil {
		return d, err
	}
	d.expectedImage, d.failOn = o.ExpectImage, o.FailOn
	d.agent, d.issuers, d.maxAge = cmp.Or(o.ExpectAgent, d.config.Agent.ID), o.ExpectIssuers, o.MaxAge
	if d.now = o.At; d.now.IsZero() {
		d.now = env.Now()
	}
	if !o.AnyRun {
		d.ciRun = env.Job.Run()
	}
	return d, nil
}
