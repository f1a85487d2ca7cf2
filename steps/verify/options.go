package verify

import (
	"errors"
	"slices"
	"time"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/steps"
)

// Options are the step's options.
type Options struct {
	Project       steps.Project
	Folder        steps.Folder
	Approver      steps.Pin
	Revocations   steps.Revocations
	ExpectAgent   string
	ExpectImage   steps.ImageDigest
	ExpectIssuers []string
	At            time.Time
	MaxAge        time.Duration
	AnyRun        bool
	FailOn        []string
	Attest        bool
	Signing       steps.Signing
	Bare          Bare
}

// Bare names the records of other tools, in place of the two folders.
type Bare struct {
	Manifest        string
	Trace           string
	Collector       string
	Log             string
	CaptureStart    time.Time
	CaptureEnd      time.Time
	Decisions       string
	EffectivePolicy string
	PolicyRevision  string
	ACS             string
}

// What --fail-on can add.
const (
	failOnDenied   = "denied"
	failOnFinding  = "finding"
	failOnDeclared = "declared"
	failOnWarning  = "warning"
)

// Declare adds the flags.
func (o *Options) Declare(f *steps.Flags) {
	o.Project.Declare(f)
	o.Folder.Declare(f)
	o.Approver.Declare(f, "public-key", "the approver's")
	o.Revocations.Declare(f)
	f.StringVar(&o.ExpectAgent, "expect-agent", "", "the `ID` that the agent must have (default: the one in signoff.yaml)")
	f.Var(&o.ExpectImage, "expect-image", "the image that must be the approved one, as a `DIGEST` or REPOSITORY@DIGEST")
	f.StringArrayVar(&o.ExpectIssuers, "expect-issuer", nil, "an `ID` that the manifest's issuer may have (default: any that the approver signs)")
	f.MomentVar(&o.At, "at", "judge the run's age as of this `TIME`, to audit the past (default: now)")
	f.SpanVar(&o.MaxAge, "max-age", 24*time.Hour, "how long ago the run may have ended")
	f.BoolVar(&o.AnyRun, "any-run", false, "accept evidence from another CI run than this one")
	f.ChoicesVar(&o.FailOn, "fail-on", []string{failOnDenied, failOnFinding, failOnDeclared, failOnWarning}, "also refuse on these `KINDS`, separated by commas: "+
		"denied (a blocked attempt), finding (of any severity), declared (a fact only the collector vouches for), warning (any)")
	f.BoolVar(&o.Attest, "attest", false, "on a pass, sign a verification summary with --key and attach it to the image")
	o.Signing.DeclareOptional(f)

	b := &o.Bare
	f.StringVar(&b.Manifest, "manifest", "", "another tool's Agent Manifest `FILE`, to check in place of the folders")
	f.StringVar(&b.Trace, "trace", "", "with --manifest: the TRACE record's `FILE`")
	f.StringVar(&b.Collector, "collector", "", "with --manifest: the public `KEY` that must have signed the record")
	f.StringVar(&b.Log, "ocsf", "", "with --manifest: the log `FILE` that the record was built from")
	f.MomentVar(&b.CaptureStart, "capture-start", "with --ocsf: the `TIME` that the capture began (default: the log's first event)")
	f.MomentVar(&b.CaptureEnd, "capture-end", "with --ocsf: the `TIME` that the capture ended (default: the log's last event)")
	f.StringVar(&b.Decisions, "acs-decisions", "", "with --ocsf: the `FILE` of ACS decisions that the record was built from")
	f.StringVar(&b.EffectivePolicy, "effective-policy", "", "with --manifest: the `FILE` of the approved OpenShell policy")
	f.RevisionVar(&b.PolicyRevision, "with --effective-policy: its `REVISION`")
	f.StringVar(&b.ACS, "acs", "", "with --effective-policy: the ACS `FILE` in the same bundle")
}

func (b Bare) given() bool { return b != Bare{} }

// validate refuses options that would leave a check out without the caller having meant it.
func (o Options) validate() error {
	b := o.Bare
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{b.given() && (b.Manifest == "" || b.Trace == "" || b.Collector == ""), "checking another tool's records needs --manifest, --trace and --collector"},
		{b.Log == "" && (b.Decisions != "" || !b.CaptureStart.IsZero()), "--acs-decisions and the capture window need --ocsf"},
		{b.CaptureStart.IsZero() != b.CaptureEnd.IsZero(), "give both --capture-start and --capture-end"},
		{(b.EffectivePolicy == "") != (b.PolicyRevision == ""), "give both --effective-policy and --policy-revision"},
		{b.ACS != "" && b.EffectivePolicy == "", "--acs needs --effective-policy"},
		{
			b.given() && b.Log == "" && (slices.Contains(o.FailOn, failOnDenied) || slices.Contains(o.FailOn, failOnFinding)),
			"--fail-on denied and finding are about the log, so with --manifest they need --ocsf",
		},
		{o.Attest && o.Signing.Key == "", "--attest needs --key"},
		{o.Attest && (b.given() || !o.At.IsZero()), "--attest vouches for a whole run as of now, so it goes with neither --at nor --manifest"},
	} {
		if rule.broken {
			return fault.WithHint(errors.New(rule.message), "see signoff verify --help")
		}
	}
	return nil
}
