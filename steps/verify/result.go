package verify

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/signoff-ci/signoff/internal/agentmanifest"
	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/report"
	"github.com/signoff-ci/signoff/internal/verdict"
)

// Result is the verdict, and where its reports are.
type Result struct {
	verdict.Verdict
	Attestation string `json:"attestation,omitempty"` // the reference of the attached verification summary
	ReportDir   string `json:"report_dir"`
}

func (a *audit) conclude(checks []check.Result, now time.Time) *Result {
	v := verdict.Verdict{Set: check.NewSet(checks), VerifiedAt: now.UTC().Truncate(time.Second)}
	for _, c := range checks {
		if c.Basis == check.Declared {
			v.Declared = append(v.Declared, c.ID)
		}
	}
	if a.manifest.err == nil {
		m := a.manifest.value
		v.Agent, v.ManifestID, v.BundleHash = m.AgentID, m.ID, m.Bound()[agentmanifest.ArtifactPolicy]
	}
	if a.record.err == nil {
		v.SandboxID = a.record.value.Origin.SandboxID
	}
	if a.bare == nil && a.evidence.err == nil {
		v.Evidence = a.evidence.value.Digest()
	}
	if a.log.err == nil {
		v.LogDigest = a.log.value.rehashed.SourceHash
	}

	if !v.OK {
		first := v.WithStatus(check.Fail)[0]
		v.Verdict, v.Reason = verdict.Refused, fmt.Sprintf("%s (%s)", first.Detail, first.ID)
		return &Result{Verdict: v}
	}
	v.Verdict, v.Reason = verdict.Pass, "the run was the approved one"
	if a.bare != nil {
		v.Reason = "the record agrees with the manifest"
	}
	v.Image, v.ImageDigest = a.approvedImage(), a.manifest.value.Bound()[agentmanifest.ArtifactImage]
	return &Result{Verdict: v}
}

// View lays the result out.
func (r *Result) View() report.View {
	file := func(name string) string { return filepath.Join(r.ReportDir, name) }
	v := report.View{
		Title: strings.ToUpper(r.Verdict.Verdict) + ": " + r.Reason, Refused: !r.OK, Checks: r.Checks,
		Facts: []report.Fact{
			{Value: r.Verdict.Verdict, Output: "verdict"},
			{Label: "image", Value: r.Image, Output: "image"},
			{Value: r.ImageDigest, Output: "digest"},
			{Label: "agent", Value: r.Agent},
			{Label: "manifest", Value: r.ManifestID, Output: "manifest-id"},
			{Label: "sandbox", Value: r.SandboxID},
			{Value: r.BundleHash, Output: "bundle-hash"},
			{Label: "attestation", Value: r.Attestation},
			{Value: file(verdict.File), Output: "verdict-json"},
			{Value: file(markdownFile), Output: "report-markdown"},
			{Label: "report", Value: file(htmlFile), Output: "report-html"},
			{Value: file(sarifFile), Output: "report-sarif"},
			{Value: file(junitFile), Output: "report-junit"},
		},
		Notes: []string{levelNote},
	}
	if len(r.Declared) > 0 {
		v.Notes = append(v.Notes, r.declaredNote())
	}
	return v
}

const levelNote = "this is Level 0: no hardware attests the sandbox, and OpenShell's log is unsigned and can lose events"

func (r *Result) declaredNote() string {
	return "declared by the collector, not observed: " + strings.Join(r.Declared, ", ")
}

func (r *Result) suiteName() string { return cmp.Or(r.Agent, "signoff") }
