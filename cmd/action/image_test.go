package main

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/signoff-ci/signoff/internal/signing/sigstoretest"
	"github.com/signoff-ci/signoff/internal/testenv"
	"github.com/signoff-ci/signoff/provenance/loopback"
	"github.com/signoff-ci/signoff/provenance/provenancetest"
)

func TestImageScripts(t *testing.T) { runWithServers(t, "testdata/image") }

func TestKeylessScripts(t *testing.T) { runWithServers(t, "testdata/keyless") }

// runWithServers runs scripts that need registries, Sigstore or outside programs.
func runWithServers(t *testing.T, dir string) {
	type sigstoreKey struct{}
	test := func(ts *testscript.TestScript) testing.TB { return ts.Value(testKey{}).(testing.TB) }
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}], env.Values[sigstoreKey{}] = env.T(), new(sigstoretest.Deployment)
			env.Setenv("REPO", testenv.Root())
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("XDG_RUNTIME_DIR", filepath.Join(env.WorkDir, "run"))
			return nil
		},
		Condition: func(name string) (bool, error) { return name == "real-sigstore" && sigstoretest.Real(), nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			// "needs PROGRAM..." ends the script if one is missing.
			"needs": func(ts *testscript.TestScript, _ bool, args []string) {
				for _, program := range args {
					testenv.Program(test(ts), program)
				}
			},
			// "registry memory" or "registry real [PASSWORD]" sets REGISTRY to a new one.
			"registry": func(ts *testscript.TestScript, _ bool, args []string) {
				if args[0] == "memory" {
					ts.Setenv("REGISTRY", provenancetest.Serve(test(ts), loopback.Handler(true)))
				} else {
					ts.Setenv("REGISTRY", provenancetest.StartRegistry(test(ts), append(args, "")[1]))
				}
			},
			// "closed NAME" sets the variable to a loopback address that nothing listens on.
			"closed": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], "127.0.0.1:"+testenv.FreePort(test(ts)))
			},
			// "capture NAME FILE PATTERN" sets the variable to the pattern's first match in a file, or in stdout.
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				found := regexp.MustCompile(args[2]).FindString(ts.ReadFile(args[1]))
				if found == "" {
					ts.Fatalf("no match")
				}
				ts.Setenv(args[0], found)
			},
			// "sigstore" starts a deployment, and sets ISSUER, SIGNING_CONFIG and TRUSTED_ROOT.
			"sigstore": func(ts *testscript.TestScript, _ bool, _ []string) {
				d := sigstoretest.Start(test(ts))
				*ts.Value(sigstoreKey{}).(*sigstoretest.Deployment) = *d
				ts.Setenv("ISSUER", d.URL)
				ts.Setenv("SIGNING_CONFIG", d.SigningConfig)
				ts.Setenv("TRUSTED_ROOT", d.TrustedRoot)
			},
			// "job REPOSITORY REF REUSABLE-WORKFLOW" makes what follows a GitHub job that may ask for a token, and
			// sets TOKEN to one.
			"job": func(ts *testscript.TestScript, _ bool, args []string) {
				job := sigstoretest.Job{Repository: args[0], Ref: args[1], Reusable: args[2]}
				d := ts.Value(sigstoreKey{}).(*sigstoretest.Deployment)
				ts.Setenv("TOKEN", d.Token(job))
				for name, value := range d.Variables(job) {
					ts.Setenv(name, value)
				}
			},
		},
	})
}
