package main_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/signoff-ci/signoff/internal/atomicdir"
	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/openshell/openshelltest"
	"github.com/signoff-ci/signoff/internal/openshell/preset"
)

type (
	state  = openshelltest.State
	faults = map[string]openshelltest.Fault
)

// runner is a machine with the OpenShell stand-ins, on which the real command runs in a checkout of its own.
type runner struct {
	*openshelltest.Fake
	t         *testing.T
	dir, home string
	env       []string
	release   atomicdir.Files // what the loopback server for signoff gateway holds
}

func newRunner(t *testing.T, changes ...func(*state)) *runner {
	t.Helper()
	r := &runner{Fake: openshelltest.New(t, changes...), t: t, dir: t.TempDir(), home: t.TempDir(), release: atomicdir.Files{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if file, ok := r.release[request.URL.Path[1:]]; ok {
			_, _ = w.Write(file)
		} else {
			http.NotFound(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.env = append(r.Env(), "HOME="+r.home, "TMPDIR="+t.TempDir(), "SIGNOFF_DOWNLOAD_URL="+server.URL)
	return r
}

func (r *runner) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *runner) write(name, content string) {
	r.t.Helper()
	r.check(atomicdir.Files{name: []byte(content)}.WriteTo(r.dir))
}

func (r *runner) read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, name))
	r.check(err)
	return string(data)
}

func (r *runner) has(name string) bool {
	_, err := os.Lstat(filepath.Join(r.dir, name))
	return err == nil
}

func (r *runner) edit(name, from, to string) {
	r.t.Helper()
	if !strings.Contains(r.read(name), from) {
		r.t.Fatalf("%s has no %q", name, from)
	}
	r.write(name, strings.Replace(r.read(name), from, to, 1))
}

// uninstall leaves only the other stand-ins on PATH.
func (r *runner) uninstall(programs ...string) {
	for _, program := range programs {
		r.check(os.Remove(filepath.Join(r.Bin, program)))
	}
	r.env = append(r.env, "PATH="+r.Bin)
}

// describe writes a deployment with one provider, a job config and uploads. more goes under sandbox.
func (r *runner) describe(more string) {
	r.write("signoff.yaml", `
agent: {id: "spiffe://example.org/agent/release-bot", issuer: "spiffe://example.org/ci", system-prompt: prompt.md, job: job.json}
sandbox:
  policy: policy.yaml
  providers: [{name: models, profile: profile.yaml}]
  command: [node, /app/index.js, "two words"]
  env: {MODE: release}
  upload: [{from: prompt.md, to: /sandbox/}, {from: job.json, to: /sandbox/config.json}, {from: build, to: /sandbox/dist}]
`+more)
	r.write("prompt.md", "Draft the release notes.\n")
	r.write("build/index.js", "main()\n")
	r.write("profile.yaml", string(preset.Profiles[0].YAML()))
	r.write("job.json", `{"provider": "openai", "model": "m",
  "openshell": {"baseUrl": "https://integrate.api.nvidia.com/v1", "credentialEnv": "NVIDIA_API_KEY"}}`)
	r.write("policy.yaml", `version: 1
network_policies:
  github:
    endpoints: [{host: api.github.com, port: 443, protocol: rest, enforcement: enforce, access: read-only}]
    binaries: [{path: /usr/bin/node}]
`)
}

func (r *runner) attachProvider() {
	r.Update(openshelltest.WithProvider(r.t, "models", filepath.Join(r.dir, "profile.yaml")))
}

// process is a command that was started.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func (r *runner) start(program string, args ...string) *process {
	r.t.Helper()
	p := &process{Cmd: exec.CommandContext(r.t.Context(), program, args...), t: r.t}
	p.Dir, p.Env, p.Stdout, p.Stderr = r.dir, r.env, &p.stdout, &p.stderr
	r.check(p.Start())
	return p
}

// signoff runs a command to its end, and demands an exit code.
func (r *runner) signoff(exit int, args ...string) *process {
	r.t.Helper()
	return r.start("signoff", args...).exits(exit)
}

// interrupt runs a command, and sends it SIGTERM once the machine is in some state.
func (r *runner) interrupt(when func(state) bool, args ...string) *process {
	r.t.Helper()
	p := r.start("signoff", args...)
	r.await(when)
	r.check(p.Process.Signal(syscall.SIGTERM))
	return p.exits(3)
}

func (r *runner) await(when func(state) bool) {
	for deadline := time.Now().Add(time.Minute); !when(r.State()) && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
}

func (p *process) exits(want int) *process {
	p.t.Helper()
	if err := p.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) || p.ProcessState.ExitCode() != want {
		p.t.Fatalf("%v: %v, want exit %d\n%s", p.Args, err, want, p.output())
	}
	return p
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

func (p *process) says(phrases ...string) *process {
	p.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(p.output(), phrase) {
			p.t.Errorf("%v does not say %q:\n%s", p.Args, phrase, p.output())
		}
	}
	return p
}

func (p *process) omits(phrase string) *process {
	p.t.Helper()
	if strings.Contains(p.output(), phrase) {
		p.t.Errorf("%v says %q:\n%s", p.Args, phrase, p.output())
	}
	return p
}

// finds demands of the JSON output that the checks with status are exactly ids, and that a failure has a remedy.
func (p *process) finds(status check.Status, ids ...string) *process {
	p.t.Helper()
	var set check.Set
	if err := json.Unmarshal(p.stdout.Bytes(), &set); err != nil {
		p.t.Fatalf("%v: %v\n%s", p.Args, err, p.output())
	}
	var found []string
	for _, result := range set.WithStatus(status) {
		if found = append(found, result.ID); status == check.Fail && result.Hint == "" {
			p.t.Errorf("%s fails with no hint", result.ID)
		}
	}
	if !slices.Equal(found, ids) {
		p.t.Errorf("%v: %s for %v, want %v\n%s", p.Args, status, found, ids, p.output())
	}
	return p
}

// childrenNeverSaw demands that no stand-in had a secret in its arguments or environment.
func (r *runner) childrenNeverSaw(secret string) {
	r.t.Helper()
	for _, call := range r.Calls("") {
		if strings.Contains(strings.Join(slices.Concat(call.Args, call.Env), "\n"), secret) {
			r.t.Fatalf("%s was given the secret", call.Args[:2])
		}
	}
}

func (r *runner) hasSandboxes(want int) {
	r.t.Helper()
	if got := len(r.State().Sandboxes); got != want {
		r.t.Errorf("the gateway has %d sandboxes, want %d", got, want)
	}
}
