package verify_test

import (
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/check"
	"github.com/signoff-ci/signoff/internal/config"
	"github.com/signoff-ci/signoff/internal/deployment"
	"github.com/signoff-ci/signoff/internal/evidence"
	"github.com/signoff-ci/signoff/internal/ocsf"
)

func (c *chain) probe(second int) (line string, sum digest.Digest) {
	line = c.event(second, 4007, `"action":"Allowed"`)
	return line, digest.FromString(strings.TrimSpace(line))
}

// sealRun seals as signoff run does. The log gets the two probes, and change may then spoil the account of the run.
func (c *chain) sealRun(log string, change func(*evidence.Run)) {
	c.t.Helper()
	settings := must(config.Load(c.path("signoff.yaml")))
	run := &evidence.Run{Command: settings.Sandbox.Command, Outcome: evidence.Exited}
	var opening, closing string
	opening, run.OpeningProbe = c.probe(1)
	closing, run.ClosingProbe = c.probe(9)
	change(run)
	_, err := evidence.Seal(c.t.Context(), c.dir, c.key.Signer, c.now, evidence.Capture{
		ManifestID: must(evidence.ReadApproval(c.dir)).ManifestID, Deployment: must(deployment.Read(settings)),
		Logs:   []ocsf.Source{{Name: "log", Reader: strings.NewReader(opening + log + closing)}},
		Policy: []byte(samplePolicy), Revision: "1", ImageDigest: c.image.Config, ImageObserved: true, Run: run,
	})
	c.do(err)
}

func TestARunThatSignoffStartedRestsOnNothingDeclared(t *testing.T) {
	c := passingChain(t)
	c.sealRun(c.honestLog(), func(*evidence.Run) {})
	want(t, c.verify("", "--fail-on", "declared,warning"), "run.outcome", check.Pass)
}

func TestOutcomeAndProbes(t *testing.T) {
	c := passingChain(t)
	for says, tc := range map[string]struct {
		id     string
		change func(*evidence.Run)
	}{
		"another command": {"run.outcome", func(r *evidence.Run) { r.Command = []string{"bot", "--token s3cret-argument"} }},
		"status 7":        {"run.outcome", func(r *evidence.Run) { r.ExitCode = 7 }},
		"time limit":      {"run.outcome", func(r *evidence.Run) { r.Outcome = evidence.TimedOut }},
		"cancelled":       {"run.outcome", func(r *evidence.Run) { r.Outcome = evidence.Cancelled }},
		"not known":       {"run.outcome", func(r *evidence.Run) { r.Outcome = evidence.Lost }},
		"opening probe":   {"log.integrity", func(r *evidence.Run) { r.OpeningProbe = "" }},
		"closing probe":   {"log.integrity", func(r *evidence.Run) { _, r.ClosingProbe = c.probe(8) }},
		"may have stop":   {"log.integrity", func(r *evidence.Run) { r.ClosingProbe = r.OpeningProbe }},
	} {
		c.sealRun(c.honestLog(), tc.change)
		result := c.verify(tc.id)
		want(t, result, tc.id, check.Fail, says)
		if strings.Contains(text(result), "s3cret") {
			t.Errorf("an argument leaked:\n%s", text(result))
		}
	}
}

func TestTheAgentStartsAtTheOpeningProbeNotAtItsFirstRequest(t *testing.T) {
	c := passingChain(t)
	c.sealRun(c.load(0, 2, strings.Repeat("0", 64))+c.load(2, 1, c.policyHash())+c.connect(3, "Allowed", "api.github.com"), func(*evidence.Run) {})
	c.verify("log.policy")
}
