package signing_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/opencontainers/go-digest"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/signing"
)

const sampleType = "https://example.org/sample/v1"

var subjects = []signing.Subject{{Name: "file", Digest: digest.FromString("content")}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func seededKey(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

func wantError(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got exit %d, %v\nwant exit %d, %s", fault.KindOf(err), err, kind, text)
	}
}

func TestEveryKindOfKeySignsAndVerifies(t *testing.T) {
	stranger := must(signing.KeyIdentity(seededKey(2).Public()))
	for name, key := range map[string]crypto.Signer{
		"Ed25519": seededKey(1),
		"P-256":   must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		"P-384":   must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)),
		"RSA":     must(rsa.GenerateKey(rand.Reader, 2048)),
	} {
		t.Run(name, func(t *testing.T) {
			signer := must(signing.NewKeySigner(key))
			var id signing.Identity // as an approval carries it
			if err := json.Unmarshal(must(json.Marshal(signer.Identity())), &id); err != nil || id != signer.Identity() {
				t.Fatalf("the identity came back as %v, %v", id, err)
			}
			if public, own := id.Ed25519(); own != (name == "Ed25519") || own != public.Equal(signer.Ed25519().Public()) {
				t.Errorf("only an Ed25519 key signs records itself")
			}

			bundle := must(signer.Sign(t.Context(), subjects, sampleType, map[string]int{"n": 1}))
			verified := must(id.Verify(bundle, sampleType, nil))
			if !slices.Equal(verified.Subjects, subjects) || string(verified.Predicate) != `{"n":1}` || verified.Signer != id {
				t.Errorf("got %+v", verified)
			}
			_, err := stranger.Verify(bundle, sampleType, nil)
			wantError(t, err, fault.Refused, "not signed by "+stranger.String())

			detached := must(signer.SignMessage(t.Context(), []byte("message")))
			if err := id.VerifyMessage(detached, []byte("message"), nil); err != nil {
				t.Error(err)
			}
			wantError(t, id.VerifyMessage(detached, []byte("massage"), nil), fault.Refused, "not signed by")
			wantError(t, id.VerifyMessage(bundle, []byte("content"), nil), fault.Refused, "found a statement")
			_, err = id.Verify(detached, sampleType, nil)
			wantError(t, err, fault.Refused, "no in-toto statement")
		})
	}
}

// envelope is a bundle over any payload, signed as many times as asked.
func envelope(key ed25519.PrivateKey, payloadType, payload string, signatures int) []byte {
	encode := base64.StdEncoding.EncodeToString
	sig := fmt.Sprintf(`{"sig":%q},`, encode(ed25519.Sign(key, dsse.PAE(payloadType, []byte(payload)))))
	return fmt.Appendf(nil, `{"mediaType":"application/vnd.dev.sigstore.bundle.v0.3+json","verificationMaterial":{"publicKey":{}},`+
		`"dsseEnvelope":{"payloadType":%q,"payload":%q,"signatures":[%s]}}`,
		payloadType, encode([]byte(payload)), strings.TrimSuffix(strings.Repeat(sig, signatures), ","))
}

func TestVerifyRefusesWhatTheRightKeySignedWrongly(t *testing.T) {
	const inToto = "application/vnd.in-toto+json"
	const statement = `{"_type":"https://in-toto.io/Statement/v1","subject":[],"predicateType":"` + sampleType + `","predicate":{}}`
	key := seededKey(1)
	id := must(signing.KeyIdentity(key.Public()))
	must(id.Verify(envelope(key, inToto, statement, 1), sampleType, nil))
	changed := func(old, replacement string) []byte {
		return envelope(key, inToto, strings.Replace(statement, old, replacement, 1), 1)
	}
	for name, c := range map[string]struct {
		bundle []byte
		want   string
	}{
		"another type":         {changed("sample/v1", "sample/v2"), "type " + sampleType + ", found https://example.org/sample/v2"},
		"no statement":         {envelope(key, inToto, `{"hello":1}`, 1), "type " + sampleType + ", but the payload is no in-toto statement"},
		"no JSON":              {envelope(key, inToto, "hello", 1), "no in-toto statement"},
		"another payload type": {envelope(key, "text/plain", statement, 1), `"text/plain"`},
		"a repeated key":       {changed(`"subject"`, `"predicateType":"x","subject"`), "duplicate"},
		"no signature":         {envelope(key, inToto, statement, 0), ""},
		"two signatures":       {envelope(key, inToto, statement, 2), ""},
		"nothing":              {nil, "not a Sigstore bundle"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := id.Verify(c.bundle, sampleType, nil)
			wantError(t, err, fault.Refused, c.want)
		})
	}
}

func TestAnIncompleteIdentityVerifiesNothing(t *testing.T) {
	signer := must(signing.NewKeySigner(seededKey(1)))
	bundle := must(signer.Sign(t.Context(), subjects, sampleType, struct{}{}))
	for want, id := range map[string]signing.Identity{
		"certificate identity": {},
		"OIDC issuer":          {Subject: "s"},
		"repository and ref":   {Subject: "s", Issuer: "i", Ref: "refs/heads/main"},
		"a branch or a tag":    {Subject: "s", Issuer: "i", Repository: "r", Ref: "main"},
		"missing closing":      {SubjectPattern: "(", Issuer: "i", Repository: "r", Ref: "refs/heads/main"},
		"made with a key":      {SubjectPattern: ".*", Issuer: "i", Repository: "r", Ref: "refs/heads/main"},
		"not both":             {PublicKey: signer.Identity().PublicKey, Subject: "s"},
		"malformed public key": {PublicKey: "AAAA"},
	} {
		_, err := id.Verify(bundle, sampleType, nil)
		wantError(t, err, fault.Refused, want)
	}
}

// FuzzVerify holds that no bundle panics, and that only the signed statement passes.
func FuzzVerify(f *testing.F) {
	signer := must(signing.NewKeySigner(seededKey(1)))
	f.Add(must(signer.Sign(f.Context(), subjects, sampleType, struct{}{})))
	f.Add(must(signer.SignMessage(f.Context(), []byte("message"))))
	f.Fuzz(func(t *testing.T, bundle []byte) {
		if verified, err := signer.Identity().Verify(bundle, sampleType, nil); err == nil {
			if string(verified.Predicate) != "{}" || !slices.Equal(verified.Subjects, subjects) {
				t.Errorf("accepted %+v", verified)
			}
		}
		if signer.Identity().VerifyMessage(bundle, []byte("never signed"), nil) == nil {
			t.Error("accepted a message that was never signed")
		}
	})
}
