package verify

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/signoff-ci/signoff/internal/atomicdir"
	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/ci"
	"github.com/signoff-ci/signoff/internal/config"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/report"
	"github.com/signoff-ci/signoff/internal/verdict"
)

// The files in report/, beside [verdict.File].
const (
	markdownFile = "report.md"
	htmlFile     = "report.html"
	sarifFile    = "report.sarif"
	junitFile    = "junit.xml"
)

// maxMarkdown lets report.md be posted as a comment on a pull request.
const maxMarkdown = 60_000

// removeReports clears the way for new reports, and refuses a folder that holds anything else.
func removeReports(dir string) error {
	dir = filepath.Join(dir, evidence.ReportDir)
	names := []string{markdownFile, htmlFile, sarifFile, junitFile}
	missing := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return errors.Is(err, fs.ErrNotExist)
	}
	// Other tools use these names too, so they count as ours only beside a verdict or all together.
	if !missing(verdict.File) || !slices.ContainsFunc(names, missing) {
		for _, name := range append(names, verdict.File) {
			if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		_ = os.Remove(dir) // it stays if someone has put files of their own there
	}
	return atomicdir.CheckReplaceable(dir)
}

func (a *audit) writeReports(job ci.Job, dir string, r *Result) error {
	r.ReportDir = filepath.Join(dir, evidence.ReportDir)
	view := r.View()
	// The reports travel, so they do not say where they were written.
	view.Facts = slices.DeleteFunc(view.Facts, func(f report.Fact) bool { return f.Output == "report-html" })

	var verdictJSON bytes.Buffer
	jsonErr := report.JSON(&verdictJSON, r.Verdict)
	page, htmlErr := report.HTML(a.page(r, view))
	junit, junitErr := report.JUnit(r.suiteName(), r.Checks)
	sarif, sarifErr := report.SARIF(scanOf(job, r))
	if err := errors.Join(jsonErr, htmlErr, junitErr, sarifErr); err != nil {
		return err
	}
	return atomicdir.Replace(r.ReportDir, atomicdir.Files{
		verdict.File: verdictJSON.Bytes(), markdownFile: []byte(report.Markdown(view, maxMarkdown)),
		htmlFile: page, junitFile: junit, sarifFile: sarif,
	}.WriteTo)
}

func (a *audit) page(r *Result, view report.View) report.Run {
	page := report.Run{View: view, Verdict: "Refused", Reason: r.Reason, Compared: a.compared, PolicyChanges: a.policyChanges}
	if r.OK {
		page.Verdict = "Pass"
	}
	if a.log.err == nil {
		page.Activity = a.log.value.activity.summary()
	}
	for _, c := range r.WithStatus(check.Skipped) {
		page.Unchecked = append(page.Unchecked, fmt.Sprintf("%s: %s", c.ID, c.Detail))
	}
	page.Unchecked = append(append(page.Unchecked, view.Notes...),
		"file access is not in the log, and neither is what an allowed request or its reply contained")
	return page
}

func scanOf(job ci.Job, r *Result) report.Scan {
	scan := report.Scan{Agent: r.suiteName(), Checks: r.Checks, Rules: map[string]string{}}
	for _, rule := range rules {
		scan.Rules[rule.id] = rule.demand
	}
	scan.Place = func(c check.Result) check.Location {
		at := *cmp.Or(c.Location, &check.Location{File: config.DefaultFile})
		at.File = job.RepositoryPath(at.File)
		return at
	}
	return scan
}
