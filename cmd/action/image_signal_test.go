package main_test

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/signoff-ci/signoff/provenance/loopback"
	"github.com/signoff-ci/signoff/provenance/provenancetest"
)

func TestImageLeavesNothingWhenTerminated(t *testing.T) {
	t.Parallel()
	for _, during := range []string{"/blobs/", "/referrers/", ".sig"} {
		r, registry, scratch := newRunner(t), loopback.Handler(true), t.TempDir()
		reached, release := make(chan bool, 16), make(chan bool)
		host := provenancetest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if strings.Contains(request.URL.Path, during) {
				reached <- true
				<-release
			}
			registry.ServeHTTP(w, request)
		}))
		t.Cleanup(func() { close(release) })
		r.write("signoff.yaml", "image: {base: scratch, files: [{from: signoff.yaml, to: /}], name: '"+host+"/bot'}")
		r.env = append(r.env, "TMPDIR="+scratch)

		p := r.start("signoff", "image", "--key", provenancetest.NewKey(t, "signer").PrivateFile)
		<-reached
		r.check(p.Process.Signal(syscall.SIGTERM))
		p.exits(3)
		if left, _ := os.ReadDir(scratch); len(left) > 0 || r.has("signoff-out") {
			t.Errorf("stopped during %s, it left %v or a folder", during, left)
		}
	}
}
