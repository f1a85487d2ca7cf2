//go:build live

package main_test

import (
	"os"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/openshell"
	"github.com/signoff-ci/signoff/internal/openshell/preset"
	"github.com/signoff-ci/signoff/internal/testenv"
	"github.com/signoff-ci/signoff/provenance/provenancetest"
)

// TestLive runs the chain on a real, local gateway, which signoff gateway must have made ready. It needs Docker and the
// internet, and adds a credentialless provider to the gateway.
func TestLive(t *testing.T) {
	if _, err := (openshell.Client{}).Connect(t.Context()); err != nil {
		testenv.Missing(t, "needs a gateway; run signoff gateway first: %v", err)
	}
	d := &deployed{key: provenancetest.NewKey(t, "live"), runner: &runner{t: t, dir: t.TempDir(), env: os.Environ()}}
	profile, err := preset.FindProfile("nim-local")
	d.check(err)
	d.write("profile.yaml", string(profile.YAML()))
	d.write("prompt.md", "Read one page.\n")
	d.write("data/word.txt", "uploaded\n")
	d.write("Containerfile", `FROM docker.io/library/ubuntu:24.04
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl && install -d -o 1000 -g 1000 /sandbox
USER 1000:1000
WORKDIR /sandbox
`)
	// It lists none of the baseline, so that start-up makes a second revision.
	d.write("policy.yaml", `version: 1
filesystem_policy: {read_only: [/bin], read_write: [/sandbox]}
network_policies:
  page:
    endpoints: [{host: example.com, port: 443, protocol: rest, enforcement: enforce, access: read-only}]
    binaries: [{path: /usr/bin/curl}]
`)
	d.write("agent.sh", `set -eux
test "$OPENSHELL_SANDBOX" = 1
curl -fsS -o /dev/null https://example.com/
if curl -fsS -m 10 -o /dev/null https://example.org/; then exit 9; fi
echo "$GREETING $(cat /sandbox/input/word.txt)" >/sandbox/result.txt
exit "$1"
`)
	d.write("signoff.yaml", `
agent: {id: "spiffe://example.org/agent/live", issuer: "spiffe://example.org/ci", system-prompt: prompt.md, model: {provider: openai, id: none}}
image: {name: "`+loopbackRegistry(t)+`/live:1", containerfile: Containerfile}
sandbox:
  policy: policy.yaml
  providers: [{name: signoff-live, profile: profile.yaml}]
  command: [sh, /sandbox/agent.sh, "0"]
  env: {GREETING: hello}
  upload: [{from: agent.sh, to: /sandbox/agent.sh}, {from: data, to: /sandbox/input}]
  download: [{from: /sandbox/result.txt, to: result.txt}]
`)
	d.signoff(0, "gateway")
	d.signoff(0, "image", "--key", d.key.PrivateFile)
	t.Log(d.signoff(0, "doctor", "--probe", "--strict").output())
	d.approve()
	t.Log(d.run(0).output())
	t.Log(d.verify().finds(check.Warn, "log.findings").output()) // the blocked request
	if got := strings.TrimSpace(d.read("result.txt")); got != "hello uploaded" || !d.account().ImageObserved {
		t.Errorf("downloaded %q; sealed %+v", got, d.account())
	}

	d.edit("signoff.yaml", `"0"]`, `"7"]`)
	d.approve()
	d.run(1).says("status 7")
	d.verify("run.outcome")
}
