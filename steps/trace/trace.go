// Package trace is the step that seals evidence which something other than signoff collected.
package trace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/signoff-ci/signoff/internal/deployment"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/ocsf"
	"github.com/signoff-ci/signoff/internal/report"
	"github.com/signoff-ci/signoff/internal/trace"
	"github.com/signoff-ci/signoff/internal/userfile"
	"github.com/signoff-ci/signoff/steps"
)

// Command is signoff trace.
var Command = steps.Define(steps.Spec{
	Name:    "trace",
	Summary: "Seal the log of a run that something else started, as a signed TRACE record",
	Details: "It records what it is given, a deviation too, and leaves the judging to verify. " +
		"Earlier evidence and reports move to history/ first.",
	Example: "  signoff trace --key signoff.key --ocsf supervisor.log --effective-policy in-force.yaml \\\n" +
		"    --policy-revision 1 --image-digest sha256:...",
	Outputs: []steps.Output{
		{Name: "manifest-id", Help: "the id of the manifest that the run was under"},
		{Name: "sandbox-id", Help: "the id of the sandbox"},
		{Name: "bundle-hash", Help: "the hash of the policy bundle in force"},
	},
}, Run)

// Options are the step's options.
type Options struct {
	Project         steps.Project
	Folder          steps.Folder
	Signing         steps.Signing
	Logs            []string
	SandboxID       string
	EffectivePolicy string
	PolicyRevision  string
	Image           steps.ImageDigest
	Decisions       string
}

// Declare adds the flags.
func (o *Options) Declare(f *steps.Flags) {
	o.Project.Declare(f)
	o.Folder.Declare(f)
	o.Signing.Declare(f)
	f.FilesVar(&o.Logs, "ocsf", "an OCSF log `FILE`: JSON Lines or the supervisor's standard error, gzipped or not; more may follow")
	f.StringVar(&o.SandboxID, "sandbox-id", "", "the `ID` or name of the sandbox, if the logs are of several")
	f.StringVar(&o.EffectivePolicy, "effective-policy", "", "the `FILE` of the policy in force, from openshell sandbox get --policy-only")
	f.RevisionVar(&o.PolicyRevision, "that policy's `REVISION`")
	f.Var(&o.Image, "image-digest", "the `DIGEST` of the image that ran")
	f.StringVar(&o.Decisions, "acs-decisions", "", "the `FILE` of the ACS layer's decisions: a JSON array or JSON Lines")
	f.Require("ocsf", "effective-policy", "policy-revision", "image-digest")
}

// Result describes the evidence.
type Result struct {
	OK             bool   `json:"ok"`
	Dir            string `json:"dir"`
	ManifestID     string `json:"manifest_id"`
	SandboxID      string `json:"sandbox_id"`
	PolicyRevision string `json:"policy_revision"`
	ImageDigest    string `json:"image_digest"`
	BundleHash     string `json:"bundle_hash"`
	Events         int    `json:"events"`
	LeftOut        int    `json:"events_left_out"`
	History        string `json:"history,omitempty"`
}

// Run writes evidence/.
func Run(ctx context.Context, env steps.Env, o Options) (*Result, error) {
	retired, err := evidence.Retire(o.Folder.Dir, env.Now())
	if err != nil {
		return nil, err
	}
	if retired.Slot != "" {
		env.Progressf("moved the earlier run to %s", retired.Slot)
	}
	capture, err := o.capture(retired)
	if err != nil {
		return nil, err
	}
	capture.CIRun = env.Job.Run()
	signer, err := o.Signing.Load(ctx, env)
	if err != nil {
		return nil, err
	}
	sealed, err := evidence.Seal(ctx, o.Folder.Dir, signer, env.Now(), capture)
	if errors.Is(err, trace.ErrSeveralSandboxes) {
		return nil, fault.WithHint(err, "choose one with --sandbox-id")
	}
	if err != nil {
		return nil, err
	}
	return &Result{
		OK: true, Dir: filepath.Join(o.Folder.Dir, evidence.EvidenceDir), ManifestID: sealed.ManifestID, SandboxID: sealed.SandboxID,
		PolicyRevision: sealed.Policy.Revision, ImageDigest: sealed.ImageDigest.String(), BundleHash: sealed.Policy.BundleHash.String(),
		Events: sealed.Events, LeftOut: sealed.LeftOut, History: retired.Slot,
	}, nil
}

func (o Options) capture(retired evidence.Retired) (c evidence.Capture, err error) {
	c.Sandbox, c.Revision, c.ImageDigest = o.SandboxID, o.PolicyRevision, o.Image.Digest
	for _, log := range o.Logs {
		c.Logs = append(c.Logs, ocsf.Source{Name: retired.Path(log)})
	}
	config, err := o.Project.Load()
	if err != nil {
		return c, err
	}
	if c.Deployment, err = deployment.Read(config); err != nil {
		return c, err
	}
	if c.Policy, err = userfile.Exact(retired.Path(o.EffectivePolicy)); err != nil {
		return c, err
	}
	if len(c.Policy) == 0 {
		return c, fault.WithHint(fmt.Errorf("%s: the file is empty", o.EffectivePolicy), "save the output of openshell sandbox get NAME --policy-only")
	}
	if o.Decisions != "" {
		if c.Decisions, err = trace.ReadDecisions(retired.Path(o.Decisions)); err != nil {
			return c, err
		}
	}
	// Only its id is taken. Whether the approval is genuine is for verify to say.
	approval, err := evidence.ReadApproval(o.Folder.Dir)
	if err != nil {
		return c, err
	}
	c.ManifestID = approval.ManifestID
	return c, nil
}

// View lays the result out.
func (r *Result) View() report.View {
	v := report.View{Title: "Sealed the run's evidence in " + r.Dir, Facts: []report.Fact{
		{Label: "manifest", Value: r.ManifestID, Output: "manifest-id"},
		{Label: "sandbox", Value: r.SandboxID, Output: "sandbox-id"},
		{Label: "image", Value: r.ImageDigest},
		{Label: "policy bundle", Value: r.BundleHash, Output: "bundle-hash"},
		{Label: "policy revision", Value: r.PolicyRevision},
		{Label: "events", Value: strconv.Itoa(r.Events)},
	}}
	if r.LeftOut > 0 {
		v.Notes = []string{fmt.Sprintf("events of other sandboxes were left out: %d", r.LeftOut)}
	}
	return v
}
