package provenance_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	"go.yaml.in/yaml/v3"

	"github.com/signoff-ci/signoff/internal/testenv"
	"github.com/signoff-ci/signoff/provenance"
	"github.com/signoff-ci/signoff/provenance/provenancetest"
)

// admissionRule returns the Rego in the shipped ClusterImagePolicy, under the names by which cosign calls a rule.
func admissionRule(t *testing.T, examples string) string {
	var policy struct {
		Spec struct {
			Authorities []struct {
				Attestations []struct{ Policy struct{ Data string } }
			}
		}
	}
	check(t, yaml.Unmarshal(must(os.ReadFile(filepath.Join(examples, "cluster-image-policy.yaml"))), &policy))
	return strings.NewReplacer("package sigstore", "package signature", "isCompliant", "allow").Replace(policy.Spec.Authorities[0].Attestations[0].Policy.Data)
}

func TestShippedAdmissionChecks(t *testing.T) {
	t.Parallel()
	const agent, day = "spiffe://example.org/agent/release-bot", 24 * time.Hour
	cosign, examples := testenv.Program(t, "cosign"), filepath.Join(testenv.Root(), "examples", "admission")
	testenv.Program(t, "jq")
	dir := tree(t, map[string]string{
		"rule.rego": admissionRule(t, examples),
		"root.json": `{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`,
	})
	type run struct {
		signer, agent string
		age, left     time.Duration
	}
	fresh, old := run{"signer", agent, time.Hour, day}, run{"signer", agent, 2 * day, day}
	for name, c := range map[string]struct {
		runs       []run
		script     bool
		cosignRule bool
	}{
		"fresh":             {[]run{fresh}, true, true},
		"old and then new":  {[]run{old, fresh}, true, false}, // why the script does not use --policy
		"signed, never run": {},
		"old":               {runs: []run{old}},
		"from the future":   {runs: []run{{"signer", agent, -time.Hour, day}}},
		"expired":           {runs: []run{{"signer", agent, time.Hour, -time.Minute}}},
		"another agent":     {runs: []run{{"signer", agent + "2", time.Hour, day}}},
		"another signer":    {runs: []run{{"forger", agent, time.Hour, day}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, false)
			_, image, err := s.SignAndAttach(t.Context(), s.key.Signer, must(s.assemble("content")), provenance.Build{}, time.Now())
			check(t, err)
			for _, r := range c.runs {
				summary := provenance.Summary{Agent: r.agent, ManifestID: "id", BundleHash: digest.FromString(""), Expires: time.Now().Add(r.left)}
				must(s.AttachSummary(t.Context(), provenancetest.NewKey(t, r.signer).Signer, image, summary, time.Now().Add(-r.age)))
			}
			expect := func(want bool, program string, args ...string) {
				args = append(args, "--key", s.key.PublicFile, "--insecure-ignore-tlog", "--trusted-root", filepath.Join(dir, "root.json"))
				if output, err := exec.Command(program, args...).CombinedOutput(); (err == nil) != want {
					t.Errorf("%s: %v\n%s", program, err, output)
				}
			}
			expect(c.script, filepath.Join(examples, "check-summary.sh"), image.Reference(), agent, "86400")
			expect(c.cosignRule, cosign, "verify-attestation", "--type", provenance.SummaryType, "--policy", filepath.Join(dir, "rule.rego"), image.Reference())
		})
	}
}
