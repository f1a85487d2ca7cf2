package signing

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"

	"github.com/go-json-experiment/json/jsontext"
	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/signoff-ci/signoff/internal/fault"
)

// Signer signs as one [Identity]. One that holds a key uses no network and writes to no transparency log.
type Signer struct {
	identity Identity
	claims   Claims
	keypair  sign.Keypair
	ed25519  ed25519.PrivateKey
	services sign.BundleOptions // empty for a key
}

// NewKeySigner returns a signer for an Ed25519, ECDSA or RSA key.
func NewKeySigner(key crypto.Signer) (*Signer, error) {
	identity, err := KeyIdentity(key.Public())
	if err != nil {
		return nil, err
	}
	algorithm, err := signature.GetDefaultAlgorithmDetails(key.Public())
	if err != nil {
		return nil, err
	}
	records, ok := key.(ed25519.PrivateKey)
	if !ok {
		records = newEd25519()
	}
	return &Signer{identity: identity, keypair: keypair{key, algorithm}, ed25519: records}, nil
}

// Identity returns who the signer is.
func (s *Signer) Identity() Identity { return s.identity }

// Claims returns what the signer's certificate says of this job. It is empty for a key.
func (s *Signer) Claims() Claims { return s.claims }

// Ed25519 returns the key for formats that allow no other: the signer's own if it is Ed25519, else a throwaway made
// once, which a signed statement must vouch for.
func (s *Signer) Ed25519() ed25519.PrivateKey { return s.ed25519 }

// Sign returns a Sigstore bundle that holds an in-toto v1 statement. The predicate is marshalled as JSON.
func (s *Signer) Sign(ctx context.Context, subjects []Subject, predicateType string, predicate any) ([]byte, error) {
	payload, err := marshalStatement(subjects, predicateType, predicate)
	if err != nil {
		return nil, err
	}
	return s.bundleJSON(ctx, &sign.DSSEData{Data: payload, PayloadType: bundle.IntotoMediaType})
}

// SignMessage returns a Sigstore bundle that holds a detached signature over message.
func (s *Signer) SignMessage(ctx context.Context, message []byte) ([]byte, error) {
	return s.bundleJSON(ctx, &sign.PlainData{Data: message})
}

func (s *Signer) bundleJSON(ctx context.Context, content sign.Content) ([]byte, error) {
	b, err := s.bundle(ctx, content)
	if err != nil {
		return nil, err
	}
	return marshalBundle(b)
}

func (s *Signer) bundle(ctx context.Context, content sign.Content) (*protobundle.Bundle, error) {
	options := s.services
	options.Context = ctx
	b, err := sign.Bundle(content, s.keypair, options)
	if err != nil {
		return nil, fault.Unavailablef("signing as %s: %w", s.identity, err)
	}
	return b, nil
}

func marshalBundle(b *protobundle.Bundle) ([]byte, error) {
	text, err := protojson.Marshal(b)
	if err != nil {
		return nil, err
	}
	err = (*jsontext.Value)(&text).Compact() // protojson varies its spacing on purpose
	return text, err
}

// keypair is a long-lived key in the form that sigstore-go signs with.
type keypair struct {
	key       crypto.Signer
	algorithm signature.AlgorithmDetails
}

func (k keypair) GetPublicKey() crypto.PublicKey { return k.key.Public() }

func (k keypair) GetSigningAlgorithm() protocommon.PublicKeyDetails {
	return k.algorithm.GetSignatureAlgorithm()
}

// GetKeyAlgorithm is only asked for a certificate request, which a long-lived key never makes.
func (keypair) GetKeyAlgorithm() string { return "" }

// GetHashAlgorithm names the digest that SignData returns, which labels a message and is not what is signed.
func (keypair) GetHashAlgorithm() protocommon.HashAlgorithm {
	return protocommon.HashAlgorithm_SHA2_256
}

func (k keypair) GetHint() []byte {
	der, _ := x509.MarshalPKIXPublicKey(k.key.Public()) // KeyIdentity has done it once
	sum := sha256.Sum256(der)
	return base64.StdEncoding.AppendEncode(nil, sum[:])
}

func (k keypair) GetPublicKeyPem() (string, error) {
	text, err := cryptoutils.MarshalPublicKeyToPEM(k.key.Public())
	return string(text), err
}

func (k keypair) SignData(_ context.Context, data []byte) (sig, label []byte, err error) {
	sum := sha256.Sum256(data)
	hash := k.algorithm.GetHashType()
	if hash != 0 { // Ed25519 signs the data itself
		h := hash.New()
		h.Write(data)
		data = h.Sum(nil)
	}
	sig, err = k.key.Sign(rand.Reader, data, hash)
	return sig, sum[:], err
}
