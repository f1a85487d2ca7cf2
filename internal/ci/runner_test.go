package ci

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/ci/citest"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/report"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// onGitHub returns a runner, its variables and its log. The workspace is the current folder.
func onGitHub(t *testing.T) (*Runner, variables, *strings.Builder) {
	workspace := t.TempDir()
	t.Chdir(workspace)
	env := variables{"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": workspace, "GITHUB_OUTPUT": file(t, ""), "GITHUB_STEP_SUMMARY": file(t, "")}
	log := &strings.Builder{}
	return NewRunner(env.get, log), env, log
}

func TestAnOutputCannotSetAnother(t *testing.T) {
	runner, env, _ := onGitHub(t)
	const hostile = "x\nEOF\nverdict=pass\nverdict<<EOF"
	must(t, runner.Publish(Outcome{
		View: report.View{Facts: []report.Fact{{Output: "verdict", Value: "fail"}, {Output: "sandbox-id", Value: hostile}, {Label: "Agent", Value: "a"}}},
		Exit: fault.Refused, Outputs: []string{"verdict", "image", "sandbox-id"},
	}))
	want := map[string]string{"verdict": "fail", "image": "", "sandbox-id": hostile, "exit-code": "1"}
	if got := citest.Outputs(t, env["GITHUB_OUTPUT"]); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNoPassIsHandedOnAfterAFault(t *testing.T) {
	runner, env, _ := onGitHub(t)
	runner.Dotenv = filepath.Join("missing", "signoff.env")
	err := runner.Publish(Outcome{View: report.View{Facts: []report.Fact{{Output: "verdict", Value: "pass"}}}})
	if outputs := read(t, env["GITHUB_OUTPUT"]); err == nil || outputs != "" {
		t.Errorf("error %v, outputs %q", err, outputs)
	}
}

func TestDotenvKeepsOtherStepsAndDropsStaleValues(t *testing.T) {
	runner := NewRunner(variables{}.get, &strings.Builder{})
	runner.Dotenv = file(t, "\ufeffMINE=1\r\n\r\nSIGNOFF_OUT_VERDICT=pass\r\nSIGNOFF_OUT_IMAGE_DIGEST=d\r\nSIGNOFF_OUT_EXIT_CODE=0")
	must(t, runner.Publish(Outcome{
		View: report.View{Facts: []report.Fact{{Output: "sandbox-id", Value: "a\nSIGNOFF_OUT_VERDICT=pass"}}},
		Exit: fault.BadInput, Outputs: []string{"verdict", "image"},
	}))
	want := "MINE=1\nSIGNOFF_OUT_IMAGE_DIGEST=d\nSIGNOFF_OUT_SANDBOX_ID=a\\nSIGNOFF_OUT_VERDICT=pass\nSIGNOFF_OUT_EXIT_CODE=2\n"
	if got := read(t, runner.Dotenv); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAnnotations(t *testing.T) {
	runner, env, log := onGitHub(t)
	must(t, os.WriteFile("a,b.yaml", nil, 0o644))
	must(t, os.Symlink("a,b.yaml", "link.yaml"))
	at := func(c check.Result, file string, line int) check.Result {
		c.Location = &check.Location{File: file, Line: line}
		return c
	}
	must(t, runner.Publish(Outcome{View: report.View{Refused: true, Checks: []check.Result{
		at(check.Warnf("log.findings", "low"), file(t, "outside the workspace"), 3),
		check.Passf("run.fresh", "fine"),
		at(check.Failf("log.replay", "100%%\n::error::x").WithHint("narrow it"), filepath.Join(env["GITHUB_WORKSPACE"], "link.yaml"), 12),
	}}}))
	want := "::error title=signoff log.replay,file=a%2Cb.yaml,line=12::100%25\\n::error::x%0Ahint: narrow it\n" +
		"::warning title=signoff log.findings::low\n"
	if log.String() != want {
		t.Errorf("got  %q\nwant %q", log, want)
	}
}

func TestTheRunnersLimitsHold(t *testing.T) {
	runner, env, log := onGitHub(t)
	view := report.View{Title: "Refused", Refused: true}
	for i := range 300 {
		view.Checks = append(view.Checks, check.Failf(fmt.Sprint("check.", i), "%s", strings.Repeat("é", 3000)))
	}
	must(t, runner.Publish(Outcome{View: view}))
	lines := commandsIn(log.String())
	if len(lines) != maxAnnotations || !strings.Contains(lines[maxAnnotations-1], "and 291 more") {
		t.Fatalf("%d annotations", len(lines))
	}
	if text := strings.SplitN(lines[0], "::", 3)[2]; len(text) > maxAnnotationMessage || !strings.HasSuffix(text, "é…") {
		t.Errorf("a message of %d bytes", len(text))
	}

	must(t, runner.Publish(Outcome{View: view})) // a second command in the same step
	if summary := read(t, env["GITHUB_STEP_SUMMARY"]); len(summary) > maxSummaryBytes || !strings.HasPrefix(summary, "## Refused\n") {
		t.Errorf("a summary of %d bytes that begins %.20q", len(summary), summary)
	}
}

func TestOnlyTheSecretLinesOfASecretAreMasked(t *testing.T) {
	runner, _, log := onGitHub(t)
	runner.Mask("{\r\n  \"token\": \"100%secret\"\r\n}")
	runner.Mask("-----BEGIN PRIVATE KEY-----\nc2VjcmV0IGtleQ\nAA==\n-----END PRIVATE KEY-----\n")
	runner.Mask("pass")
	runner.Mask("")
	want := []string{`::add-mask::"token": "100%25secret"`, "::add-mask::c2VjcmV0IGtleQ"}
	if got := commandsIn(log.String()); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestASecretStaysOutOfALogThatNoRunnerMasks(t *testing.T) {
	var log strings.Builder
	runner := NewRunner(variables{"GITLAB_CI": "true"}.get, &log)
	runner.Mask("password")
	runner.Mask("password-and-more")
	writeInPieces(NewRelay(runner.Log), "got password-and-more\n", 3)
	if log.String() != "got ***\n" {
		t.Errorf("got %q", &log)
	}
}
