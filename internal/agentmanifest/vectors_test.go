package agentmanifest

import (
	"cmp"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-ci/signoff/internal/testenv"
)

// otherwise lists the conformance vectors that do not apply as written, with the outcome that is right here.
var otherwise = map[string]struct{ outcome, why string }{
	"AM-VEC-009":      {"UNVERIFIABLE", "it gives no approver key, so the reference has not found it VALID since 0.11.1"},
	"AM-VEC-010":      {"VALID", "it needs enforce_hitl, and signoff has no switch that demands a human approval"},
	"AM-VEC-017":      {"VALID", "it needs enforce_attestation, which is hardware and so above Level 0"},
	"AM-VEC-019":      {"UNVERIFIABLE", "signoff checks no delegation signatures, and refuses what it cannot check"},
	"AM-VEC-025":      {"VALID", "it is 001 under a rule newer than release 0.15; here the caller's pinned key is the authority"},
	"AM-VEC-COSE-016": {"VALID", "it is COSE-001 under that same rule"},
}

type vector struct {
	ID       string         `json:"id"`
	Manifest jsontext.Value `json:"manifest"`
	Envelope string         `json:"envelope_hex"`
	Revoke   bool           `json:"revoke"`
	Context  struct {
		Keys    map[string]string   `json:"trusted_keys"`
		Issuers map[string][]string `json:"trusted_key_issuers"`
		Prompt  string              `json:"system_prompt_hash"`
		Policy  string              `json:"policy_bundle_hash"`
		Model   string              `json:"model_version"`
		Trace   string              `json:"audit_chain_root"`
		Corpus  string              `json:"rag_corpus_merkle_root"`
		Memory  string              `json:"memory_snapshot_hash"`
	} `json:"context"`
	Expected struct {
		Result string `json:"result"`
		COSE   struct {
			Payload string `json:"payload_hex"`
		} `json:"cose"`
	} `json:"expected"`
}

func (v vector) outcome() string {
	data := []byte(v.Manifest)
	if v.Envelope != "" {
		data = must(hex.DecodeString(v.Envelope))
	}
	var key ed25519.PublicKey
	var issuers []string
	for id, encoded := range v.Context.Keys {
		key = must(base64.RawURLEncoding.DecodeString(encoded))
		if v.Context.Issuers != nil {
			issuers = append([]string{}, v.Context.Issuers[id]...)
		}
	}
	var revoked Revocations
	if v.Revoke {
		revoked = Revocations{{ManifestID: must(Parse(data)).ID}}
	}
	d, err := judge(data, key, issuers, revoked, issued)
	if r, ok := errors.AsType[*Rejection](err); ok {
		return string(r.Outcome)
	}
	c, outcome := v.Context, "VALID"
	observed := map[Artifact]string{
		ArtifactPrompt: c.Prompt, ArtifactPolicy: c.Policy, ArtifactModel: c.Model,
		ArtifactDecisionTrace: c.Trace, ArtifactCorpus: c.Corpus, ArtifactMemory: c.Memory,
	}
	for artifact, bound := range d.Bound() {
		if observed[artifact] == "" {
			outcome = string(Incomplete)
		} else if observed[artifact] != bound {
			return string(Mismatch)
		}
	}
	return outcome
}

func TestConformanceVectors(t *testing.T) {
	files := must(filepath.Glob(filepath.Join(testenv.Shared(t, "data/agent-manifest"), "vectors*", "AM-VEC-*.json")))
	if len(files) < 41 {
		t.Fatalf("found only %d vectors", len(files))
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".json"), func(t *testing.T) {
			var v vector
			if err := json.Unmarshal(must(os.ReadFile(file)), &v); err != nil {
				t.Fatal(err)
			}
			if got, want := v.outcome(), cmp.Or(otherwise[v.ID].outcome, v.Expected.Result); got != want {
				t.Errorf("got %s, want %s. %s", got, want, otherwise[v.ID].why)
			}
			if payload := v.Expected.COSE.Payload; payload != "" {
				if got := hex.EncodeToString(must(seal(must(hex.DecodeString(payload)), testKey))); got != v.Envelope {
					t.Errorf("signing its payload gives %s", got)
				}
			}
		})
	}
}
