package provenance_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/provenance"
	"github.com/signoff-ci/signoff/provenance/loopback"
	"github.com/signoff-ci/signoff/provenance/provenancetest"
)

var epoch = time.Unix(0, 0)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if fault.KindOf(err) != kind || !strings.Contains(err.Error()+"\n"+fault.Hint(err), text) {
		t.Errorf("got exit %d, %v\nwant exit %d, %s", fault.KindOf(err), err, kind, text)
	}
}

// tree writes files under a new folder.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

// site is a registry, and a client and a signer to use it with.
type site struct {
	*provenance.Registry
	t   *testing.T
	tag name.Tag
	key provenancetest.Key
}

func siteAt(t *testing.T, host string) site {
	return site{provenance.NewRegistry(t.Logf), t, must(name.NewTag(host + "/bot:v1")), provenancetest.NewKey(t, "signer")}
}

// interceptor may answer a request itself, or pass it on to the registry.
type interceptor func(w http.ResponseWriter, r *http.Request, registry http.Handler)

func interceptedSite(t *testing.T, referrers bool, intercept interceptor) site {
	registry := loopback.Handler(referrers)
	return siteAt(t, provenancetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, registry) })))
}

func newSite(t *testing.T, referrers bool) site {
	return siteAt(t, provenancetest.Serve(t, loopback.Handler(referrers)))
}

func (s site) assemble(content string) (provenance.Pushed, error) {
	copies := []provenance.Copy{{From: tree(s.t, map[string]string{"file": content}), To: "/app"}}
	image, _, err := s.Assemble(s.t.Context(), s.tag, provenance.Assembly{Content: provenance.Content{Copies: copies}, Created: epoch})
	return image, err
}

func (s site) sign(image provenance.Pushed) error {
	_, _, err := s.SignAndAttach(s.t.Context(), s.key.Signer, image, provenance.Build{}, time.Now())
	return err
}

// gather finds the site's own signature and provenance, and checks them again offline.
func (s site) gather(image provenance.Pushed) error {
	files, _, err := s.Gather(s.t.Context(), image, s.key.Identity(), nil)
	if err == nil {
		_, err = provenance.Verify(files, s.key.Identity(), nil)
	}
	return err
}

// whole pushes, signs and reads back an image.
func (s site) whole() error {
	image, err := s.assemble("content")
	if err == nil {
		err = s.sign(image)
	}
	if err == nil {
		err = s.gather(image)
	}
	return err
}

func digestTag(image provenance.Pushed, suffix string) name.Tag {
	return image.Repository.Tag("sha256-" + image.Digest.Encoded() + suffix)
}
