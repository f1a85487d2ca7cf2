package trace

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/ocsf"
	"github.com/signoff-ci/signoff/internal/testenv"
)

func read(t testing.TB, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func load[T any](t testing.TB, path ...string) (v T) {
	t.Helper()
	if err := json.Unmarshal(read(t, path...), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func publicKey(t testing.TB, jwk JWK) ed25519.PublicKey {
	t.Helper()
	key, err := base64.RawURLEncoding.DecodeString(jwk.X)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func vectors(t *testing.T, pattern string, want int) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "data/trace"), pattern))
	if err != nil || len(paths) != want {
		t.Fatalf("%s: found %d vectors, want %d (%v)", pattern, len(paths), want, err)
	}
	return paths
}

// params are the adapter's arguments.
type params struct {
	SandboxID    string        `json:"sandbox_id"`
	Revision     string        `json:"policy_revision"`
	Start        int64         `json:"capture_start"`
	End          int64         `json:"capture_end"`
	Version      string        `json:"openshell_version"`
	PolicyMode   Mode          `json:"openshell_mode"`
	ACSMode      Mode          `json:"acs_mode"`
	Subject      string        `json:"subject"`
	Provider     string        `json:"model_provider"`
	Model        string        `json:"model_id"`
	ModelVersion string        `json:"model_version,omitempty"`
	DataClass    string        `json:"data_class"`
	Image        digest.Digest `json:"workload_digest"`
	IssuedAt     int64         `json:"iat"`
}

// sealed is what comes of a folder laid out like an adapter vector.
type sealed struct {
	bundle     []byte
	kept       []byte
	log        Log
	transcript Transcript
	record     Record
}

func seal(t *testing.T, dir string) (*sealed, error) {
	t.Helper()
	p := load[params](t, dir, "params.json")
	b := Bundle{read(t, dir, "effective-policy.yaml"), p.Revision, p.PolicyMode, read(t, dir, "agent-control.yaml"), p.ACSMode}
	bundle, err1 := b.Bytes()
	bundleHash, err2 := b.Hash()
	decisions, err3 := ReadDecisions(filepath.Join(dir, "acs-decisions.json"))
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	keep := filepath.Join(t.TempDir(), "ocsf.jsonl")
	c, err := Collect(t.Context(), CollectOptions{Sources: ocsf.Files(filepath.Join(dir, "ocsf.jsonl")), Keep: keep})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	hash, err := c.TranscriptHash(bundleHash, p.Start, p.End, decisions)
	if err != nil {
		return nil, err
	}
	return &sealed{
		bundle, read(t, keep), c.Log, Transcript{p.SandboxID, c.SourceHash, bundleHash, p.Start, p.End, decisions},
		NewRecord(Run{
			Subject: p.Subject, Model: Model{p.Provider, p.Model, p.ModelVersion}, DataClass: p.DataClass, Image: p.Image,
			SandboxID: c.SandboxID, OpenShellVersion: p.Version, BundleHash: bundleHash, Mode: b.Mode(),
			TranscriptHash: hash, Decisions: len(decisions), IssuedAt: time.Unix(p.IssuedAt, 0),
		}),
	}, nil
}

// sameRun compares two records but for who made them.
func sameRun(t *testing.T, ours, theirs Record) {
	t.Helper()
	ours.Appraisal.Verifier, ours.Confirmation, ours.Signature = theirs.Appraisal.Verifier, theirs.Confirmation, theirs.Signature
	if ours != theirs {
		t.Errorf("ours:   %+v\ntheirs: %+v", ours, theirs)
	}
}

type expected struct {
	Result       string        `json:"result"`
	Line         int           `json:"line"`
	SourceHash   digest.Digest `json:"source_sha256"`
	Events       int           `json:"event_count"`
	SigningInput digest.Digest `json:"signing_input_sha256"`
}

func TestAdapterVectors(t *testing.T) {
	for _, path := range vectors(t, "adapter-vectors/*/expected.json", 19) {
		dir, want := filepath.Dir(path), load[expected](t, path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			switch want.Result {
			case "accept":
				accepted(t, dir, want)
			case "refuse":
				refused(t, dir, want)
			default:
				t.Fatalf("unknown result %q", want.Result)
			}
		})
	}
}

func accepted(t *testing.T, dir string, want expected) {
	got, err := seal(t, dir)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got.bundle, read(t, dir, "bundle.bin")) {
		t.Errorf("bundle is %s", got.bundle)
	}
	if !bytes.Equal(got.kept, read(t, dir, "ocsf.jsonl")) {
		t.Errorf("the log was not kept byte for byte: %q", got.kept)
	}
	if got.log.SourceHash != want.SourceHash || got.log.Events != want.Events {
		t.Errorf("log is %+v, want %+v", got.log, want)
	}
	again, err := Rehash(t.Context(), "ocsf.jsonl", bytes.NewReader(got.kept), got.transcript, nil)
	if err != nil {
		t.Fatal(err)
	}
	if want := (Rehashed{Log: got.log, TranscriptHash: digest.FromBytes(read(t, dir, "transcript.bin"))}); *again != want {
		t.Errorf("rehashed to %+v, want %+v", *again, want)
	}
	theirs, err := Parse("record.json", read(t, dir, "record.json"))
	if err != nil {
		t.Fatal(err)
	}
	if err := theirs.Verify(publicKey(t, load[JWK](t, dir, "public.jwk.json"))); err != nil {
		t.Error(err)
	}
	if digest.FromBytes(theirs.message) != want.SigningInput {
		t.Errorf("the signed message is %s", theirs.message)
	}
	sameRun(t, got.record, theirs.Record)
}

func refused(t *testing.T, dir string, want expected) {
	reason, known := map[string]string{
		"refuse-incomplete":     "",
		"refuse-no-events":      "no evidence",
		"refuse-other-sandbox":  "several sandboxes",
		"refuse-truncated":      "ocsf.jsonl:2: the JSON stops in the middle",
		"refuse-duplicate-key":  "ocsf.jsonl:2: duplicate key",
		"refuse-overflow":       "ocsf.jsonl:1: a number too large",
		"refuse-lone-surrogate": "ocsf.jsonl:1: half of a surrogate pair",
	}[filepath.Base(dir)]
	if !known {
		t.Fatal("unknown vector")
	}
	if reason == "" {
		t.Skip("does not apply: there is no argument for an incomplete capture, since one is never sealed")
	}
	if _, err := seal(t, dir); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("Collect: got %v, want %q", err, reason)
	}
	claimed := Transcript{SandboxID: load[params](t, dir, "params.json").SandboxID}
	got, err := Rehash(t.Context(), "ocsf.jsonl", bytes.NewReader(read(t, dir, "ocsf.jsonl")), claimed, nil)
	if filepath.Base(dir) == "refuse-other-sandbox" {
		if err != nil || got.Foreign != (Foreign{1, want.Line, "another-sandbox"}) {
			t.Errorf("Rehash: got %+v, %v", got, err)
		}
	} else if err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("Rehash: got %v, want %q", err, reason)
	}
}

func TestRecordOfAdapter010Warns(t *testing.T) {
	dir := testenv.Shared(t, "data/trace/adapter-vectors/plain")
	record, err := Parse("record", read(t, dir, "record-0.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	if err := record.Verify(publicKey(t, load[JWK](t, dir, "public.jwk.json"))); err != nil || len(record.Warnings) != 1 {
		t.Errorf("got %v with warnings %q", err, record.Warnings)
	}
}

func TestCanonicalizationVectors(t *testing.T) {
	for _, path := range vectors(t, "upstream/canonicalization/*.json", 4) {
		vector := load[struct {
			Key    JWK            `json:"trusted_key"`
			Record jsontext.Value `json:"record"`
		}](t, path)
		record, err := Parse(path, vector.Record)
		if err != nil {
			t.Fatal(err)
		}
		if err := record.Verify(publicKey(t, vector.Key)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

var testKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

var testPublicKey = testKey.Public().(ed25519.PublicKey)

func TestConformanceVectors(t *testing.T) {
	paths := append(vectors(t, "upstream/conformance/*.json", 8), vectors(t, "upstream/examples/*.json", 5)...)
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			record, err := Parse(name, read(t, path))
			if strings.HasPrefix(name, "invalid_") || name == "valid_cmcp_runtime.json" { // another product's envelope
				if err == nil || !strings.Contains(err.Error(), "not a TRACE v0.2 record") {
					t.Errorf("got %v, want a schema error", err)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			want := "not signed"
			if strings.HasPrefix(name, "signed_") {
				want = "another signing key"
				if err := record.Verify(publicKey(t, record.Confirmation.JWK)); err != nil {
					t.Error(err)
				}
			}
			if err := record.Verify(testPublicKey); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("under another key: got %v, want %q", err, want)
			}
		})
	}
}
