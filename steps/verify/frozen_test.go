package verify_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/testenv"
	"github.com/signoff-ci/signoff/internal/verdict"
	"github.com/signoff-ci/signoff/steps/verify"
)

// TestFoldersOfEveryFormatVersionStillVerify reads the frozen samples. Never write them again: add a folder when the
// format changes.
func TestFoldersOfEveryFormatVersionStillVerify(t *testing.T) {
	samples := must(filepath.Glob(filepath.Join(testenv.Root(), "testdata", "format-*", "*", "approval")))
	if len(samples) < 2 {
		t.Fatalf("found only %v", samples)
	}
	for _, sample := range samples {
		c := &chain{t: t, dir: t.TempDir()}
		c.do(os.CopyFS(c.dir, os.DirFS(filepath.Dir(sample))))
		then := must(verdict.Read(c.path("report")))
		c.now = then.VerifiedAt.AddDate(10, 0, 0)

		result := must(verify.Command.Invoke(t.Context(), c.env(),
			"--dir", c.dir, "--public-key", c.path("approver.pub"), "--at", then.VerifiedAt.Format("2006-01-02T15:04:05Z"))).(*verify.Result)
		if !result.OK || result.Image != then.Image || result.Evidence != then.Evidence ||
			len(result.WithStatus(check.Pass)) < len(then.WithStatus(check.Pass)) {
			t.Errorf("%s:\n%s", sample, text(result))
		}
	}
}
