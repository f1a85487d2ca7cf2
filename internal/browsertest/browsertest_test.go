package browsertest_test

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/browsertest"
)

// The page tests assert that nothing was requested, thrown or too wide, so each of those must be seen when it happens.
func TestNoticesWhatAPageDoesWrong(t *testing.T) {
	file := filepath.Join(t.TempDir(), "bad page.html")
	const html = `<!doctype html><img src="missing.png"><p style="width:600px">wide</p><script>throw new Error("boom")</script>`
	if err := os.WriteFile(file, []byte(html), 0o644); err != nil {
		t.Fatal(err)
	}
	page := browsertest.Open(t, file)
	if got := page.Requests(); len(got) != 2 || !strings.HasSuffix(got[1], "/missing.png") {
		t.Errorf("requests = %q", got)
	}
	if got := strings.Join(page.Problems(), "\n"); !strings.Contains(got, "boom") || !strings.Contains(got, "NOT_FOUND") {
		t.Errorf("problems = %q", got)
	}
	if page.ScrollsSideways() {
		t.Error("scrolls sideways on a desktop")
	}
	page.Emulate(browsertest.Phone, browsertest.Dark)
	page.Wait(`matchMedia("(prefers-color-scheme: dark)").matches`)
	if !page.ScrollsSideways() {
		t.Error("fits a phone")
	}
	if _, err := png.Decode(bytes.NewReader(page.Screenshot("phone"))); err != nil {
		t.Error(err)
	}
}
