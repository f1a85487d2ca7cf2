package agentmanifest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/hex"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
)

var (
	testKey    = ed25519.NewKeyFromSeed(must(hex.DecodeString("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f")))
	testPublic = testKey.Public().(ed25519.PublicKey)
	issued     = time.Date(2026, 12, 31, 0, 0, 0, 0, time.UTC)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func sample() Manifest {
	m, bound := New("spiffe://example.org/agent/demo", "spiffe://example.org/ci", issued, maxLifetime), Binding{issued}
	m.ID = "01a4b3c2-0000-7000-8000-000000000001"
	tools := []Tool{must(NewTool("shell.execute", "Run a command", []byte("{ }"), "spiffe://example.org/sandbox"))}
	m.Artifacts = Artifacts{
		SystemPrompt: &SystemPrompt{Binding: bound, Hash: HashText([]byte("You are a demo.\n")), HashAlgorithm: "SHA-256", Version: "1", Classification: "internal"},
		PolicyBundle: &PolicyBundle{
			Binding: bound, Hash: "sha256:6506ae7ba72d0c4ff80c8f5d01775baf97f635ef884849d7ef65974b57f7ef12",
			Language: "composite", Version: "1", Mode: "enforce", AGTVersion: "4.0.0",
		},
		Tools:       &ToolManifest{Binding: bound, CatalogHash: CatalogRoot(tools), Tools: tools, RugPullPolicy: "deny-and-alert"},
		Model:       &Model{Binding: bound, Provider: "example", ID: "demo", Version: "v1", DeploymentType: "api", AttestationType: "provider-asserted"},
		SupplyChain: &SupplyChain{Binding: bound, ImageDigest: "sha256:" + strings.Repeat("1", 64)},
	}
	return m
}

// judge runs every step of verification on a manifest.
func judge(data []byte, key ed25519.PublicKey, issuers []string, revoked Revocations, at time.Time) (*Document, error) {
	d, err := Parse(data)
	if err != nil {
		return nil, err
	}
	_, unsound := d.Appraise(at)
	return d, errors.Join(revoked.Check(d.ID), d.Covers(at, at), d.Authenticate(key, issuers), unsound)
}

func TestEnvelopeEqualsTheReferencesByteForByte(t *testing.T) {
	envelope := must(Issue(sample(), testKey))
	if got := digest.FromBytes(envelope).Encoded(); got != "8f4bafe368e19bab673871d3dfbf9bc653c91c297d4b8657adf1566036917296" {
		t.Errorf("the envelope hashes to %s: %q", got, envelope)
	}
	if _, err := judge(envelope, testPublic, nil, nil, issued); err != nil {
		t.Error(err)
	}
}

func TestIssueRefusesAnIncompleteManifest(t *testing.T) {
	m := sample()
	m.Artifacts.PolicyBundle.Mode = ""
	if _, err := Issue(m, testKey); err == nil || !strings.Contains(err.Error(), "enforcement_mode") {
		t.Errorf("got %v", err)
	}
}

func TestSignedButWrongManifestsAreRejected(t *testing.T) {
	in := func(tree object, path ...string) object {
		for _, name := range path {
			tree = tree[name].(object)
		}
		return tree
	}
	for _, c := range []struct {
		name    string
		change  func(object)
		at      time.Time
		outcome Outcome
		field   string
	}{
		{"tools contradict the root", func(m object) { in(m, "artifacts", "tool_manifest")["tools"] = []any{} }, issued, Mismatch, "tool_manifest.catalog_hash"},
		{"no model", func(m object) { delete(in(m, "artifacts"), "model_identity") }, issued, Mismatch, "schema"},
		{"no model and no prompt hash", func(m object) {
			delete(in(m, "artifacts"), "model_identity")
			delete(in(m, "artifacts", "system_prompt"), "hash")
		}, issued, Mismatch, "schema"},
		{"issued a minute ahead", func(object) {}, issued.Add(-time.Minute), Mismatch, "validity.issued_at"},
		{"now is the expiry", func(object) {}, issued.Add(maxLifetime), Expired, "validity.expires_at"},
		{"epoch times", func(m object) { m["issued_at"], m["expires_at"] = 1700000000, 1700086400 }, issued, Mismatch, "schema"},
		{"lower-case zone", func(m object) { m["issued_at"], m["expires_at"] = "2026-01-01T00:00:00z", "2026-02-01T00:00:00z" }, issued, Mismatch, "schema"},
		{"lives too long", func(m object) { m["expires_at"] = "2028-01-01T00:00:00Z" }, issued, Mismatch, "schema"},
		{"member in another case", func(m object) { m["Agent_ID"] = "spiffe://example.org/other" }, issued, Mismatch, "schema"},
		{"unknown mode", func(m object) { in(m, "artifacts", "policy_bundle")["enforcement_mode"] = "silent" }, issued, Mismatch, "schema:artifacts.policy_bundle"},
		{"hash with a line end", func(m object) { in(m, "artifacts", "system_prompt")["hash"] = digest.FromString("").String() + "\n" }, issued, Mismatch, "schema:artifacts.system_prompt"},
		{"API model with weights", func(m object) { in(m, "artifacts", "model_identity")["model_hash"] = digest.FromString("") }, issued, Mismatch, "schema"},
		{"provenance of another image", func(m object) {
			in(m, "artifacts", "supply_chain")["slsa_provenance"] = object{"subject_digest": digest.FromString("")}
		}, issued, Mismatch, "schema"},
		{"retired context", func(m object) { m["@context"] = retiredContext }, issued, Mismatch, "schema"},
		{"composition only", func(m object) { m["profile"], m["artifacts"] = "composition-only", object{} }, issued, Incomplete, "profile"},
		{"human approval demanded", func(m object) { m["hitl_record"] = object{"required": true} }, issued, Unverifiable, "hitl_record"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tree := must(decodeObject(must(json.Marshal(sample()))))
			c.change(tree)
			_, err := judge(must(seal(must(canonical(tree)), testKey)), testPublic, nil, nil, c.at)
			if r, ok := errors.AsType[*Rejection](err); !ok || r.Outcome != c.outcome || !strings.HasPrefix(r.Field, c.field) {
				t.Errorf("got %v, want %s on %s", err, c.outcome, c.field)
			}
		})
	}
}

func TestCanonicalFormNeitherEscapesNorNormalises(t *testing.T) {
	text := "e\u0301\u2028\u007f<&>"
	got := must(canonical(object{"\uffff": text, "\U00010000": 1}))
	if want := "{\"\U00010000\":1,\"\uffff\":\"" + text + "\"}"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCatalogRootKnownAnswers(t *testing.T) {
	tool := func(id, schema, description string) Tool {
		return Tool{ID: id, SchemaHash: "sha256:" + strings.Repeat(schema, 64), DescriptionHash: "sha256:" + strings.Repeat(description, 64)}
	}
	tools := []Tool{tool("shell.execute", "e", "f"), tool("com.example.send_notification", "c", "d"), tool("com.example.read_customer_record", "a", "b")}
	for skip, want := range []string{
		"f077da3d014b256336de7bab22b2afa65ec187b467c1250dcf8ace07b5fe82fe", "afd1d90ec5aa07f31ae20ab040a04652c76f3078c4d0434de2a17b0cb61c40dd",
		"f7af288cd917b5258bfd6322d215fb6648d0bff244c6c8893287339cfb7039e0", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
	} {
		if got := CatalogRoot(tools[skip:]); got != "sha256:"+want {
			t.Errorf("%d tools: got %s", len(tools)-skip, got)
		}
	}
}

func TestADamagedRevocationListIsAnErrorAndNeverAPass(t *testing.T) {
	r := Revocation{ManifestID: sample().ID, RevokedAt: issued.Add(time.Hour), Reason: "rotated", RevokedBy: "spiffe://example.org/ci"}
	if err := r.Sign(testKey); err != nil || r.Signature != "GyhqAcoWKvDD-SD6IVdmg-8Qai3tzK9wCwmNqFNQjfxYH8AZk4rFLSHxfT_HclWS84yCcK3xdvdQLVIc-xAdDA" {
		t.Fatalf("signature %s, error %v", r.Signature, err)
	}
	line, accept := must(json.Marshal(r)), func(r Revocation) error { return r.Authenticate(testPublic) }
	list := must(ParseRevocations("list", []byte("\r\n"+string(line)+"\r\n"), accept))
	if got, ok := errors.AsType[*Rejection](list.Check(strings.ToUpper(r.ManifestID))); !ok || got.Outcome != Revoked {
		t.Errorf("got %v", got)
	}
	for _, damaged := range [][]byte{bytes.Replace(line, []byte("rotated"), []byte("rotatee"), 1), line[:len(line)/2], []byte("{}")} {
		if _, err := ParseRevocations("list", damaged, accept); err == nil || !strings.HasPrefix(err.Error(), "list:1: ") {
			t.Errorf("%s: got %v", damaged, err)
		}
	}
}

// FuzzParse holds that no bytes panic, and that whatever verifies says what was signed.
func FuzzParse(f *testing.F) {
	signed := must(canonical(sample()))
	f.Add(must(Issue(sample(), testKey)))
	f.Add(bytes.Replace(signed, []byte(`"version":"0.2"`), []byte(`"version":"0.1","signature":{"algorithm":"Ed25519"},"hitl_record":{"required":true,"approvals":[{}]}`), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		if d, err := judge(data, testPublic, nil, nil, issued); err == nil && !bytes.Equal(must(canonical(d.Manifest)), signed) {
			t.Errorf("a manifest that nobody signed was accepted: %q", data)
		}
	})
}
