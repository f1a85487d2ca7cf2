package signing_test

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/signing"
)

func armour(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

var (
	privatePEM = armour("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(seededKey(0xab))))
	publicPEM  = armour("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(seededKey(0xab).Public())))
)

func TestKeysAsPeopleSaveThem(t *testing.T) {
	want := must(signing.KeyIdentity(seededKey(0xab).Public()))
	forms := map[string][2]string{
		"hex":             {hex.EncodeToString(seededKey(0xab).Seed()), hex.EncodeToString(seededKey(0xab)[32:])},
		"hex in capitals": {strings.Repeat("AB", 32) + "\r\n", " " + strings.ToUpper(hex.EncodeToString(seededKey(0xab)[32:]))},
		"from a web page": {strings.ReplaceAll(privatePEM, " ", "\u00a0"), strings.ReplaceAll(publicPEM, " ", "\u00a0")},
		"with a comment":  {"# ours\n\n" + privatePEM, publicPEM + "\n# ours"},
	}
	for name, lineEnd := range map[string]string{"LF": "\n", "CRLF": "\r\n", "CR": "\r", "indented": "\n  ", "folded": " ", "escaped": `\n`, "spaced out": " \n\n"} {
		forms[name] = [2]string{strings.ReplaceAll(privatePEM, "\n", lineEnd), strings.ReplaceAll(publicPEM, "\n", lineEnd)}
	}
	for name, form := range forms {
		if key, err := signing.ParsePrivateKey([]byte(form[0]), ""); err != nil || !seededKey(0xab).Equal(key) {
			t.Errorf("private, %s: %v", name, err)
		}
		if id, err := signing.ParsePublicKey([]byte(form[1])); err != nil || id != want {
			t.Errorf("public, %s: %v", name, err)
		}
	}
}

func TestGeneratedKeyNeedsItsPassword(t *testing.T) {
	private, public, err := signing.GenerateKey("open sesame")
	if err != nil {
		t.Fatal(err)
	}
	if key := must(signing.ParsePrivateKey(private, "open sesame")); must(signing.KeyIdentity(key.Public())) != must(signing.ParsePublicKey(public)) {
		t.Error("the halves do not match")
	}
	if _, err := signing.ParsePrivateKey(private, ""); !errors.Is(err, signing.ErrPassword) {
		t.Errorf("got %v", err)
	}
}

func TestUnusableKeys(t *testing.T) {
	body := strings.Split(privatePEM, "\n")[1]
	for text, want := range map[string]string{
		"":                                       "no whole key",
		privatePEM[:60]:                          "no whole key",
		publicPEM:                                "this is a public key",
		privatePEM + privatePEM:                  "more than one",
		strings.Replace(privatePEM, "M", "?", 1): "not base64",
		armour("PRIVATE KEY", []byte("junk")):    "damaged",
		armour("OPENSSH PRIVATE KEY", nil):       "OPENSSH PRIVATE KEY is not supported",
		armour("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(must(ecdh.X25519().GenerateKey(rand.Reader))))):          "not an Ed25519",
		armour("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(must(ecdsa.GenerateKey(elliptic.P224(), rand.Reader))))): "unsupported key",
	} {
		_, err := signing.ParsePrivateKey([]byte(text), "")
		if wantError(t, err, fault.BadInput, want); err != nil && strings.Contains(err.Error(), body[20:30]) {
			t.Errorf("the error quotes the key: %v", err)
		}
	}
	for text, want := range map[string]string{
		privatePEM:                             "this is a private key",
		armour("CERTIFICATE", nil):             "not a PUBLIC KEY",
		"01" + strings.Repeat("00", 31):        "small order",
		strings.Repeat("00", 32):               "small order",
		"ec" + strings.Repeat("ff", 30) + "7f": "small order",
		"26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05": "small order",
	} {
		_, err := signing.ParsePublicKey([]byte(text))
		wantError(t, err, fault.BadInput, want)
	}
}

func FuzzKeyFile(f *testing.F) {
	for _, seed := range []string{privatePEM, publicPEM, strings.Repeat("ab", 32), "keyless identity=a issuer=b ref=refs/heads/a=b"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if id, err := signing.ParsePublicKey(text); err == nil && id.Validate() != nil {
			t.Errorf("read an identity that is not valid: %v", id)
		}
		if id, err := signing.ParseKeyless(string(text)); err == nil && must(signing.ParseKeyless(id.String())) != id {
			t.Errorf("%v does not read back", id)
		}
		if key, err := signing.ParsePrivateKey(bytes.ReplaceAll(text, []byte("ENCRYPTED"), nil), ""); err == nil { // scrypt is slow
			must(signing.NewKeySigner(key))
		}
	})
}
