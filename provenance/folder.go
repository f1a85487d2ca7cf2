package provenance

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/atomicdir"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/signing"
)

// The image/ folder and its files. The manifests are under manifests/, by digest.
const (
	Folder         = "image"
	ImageFile      = "image.json"
	SignatureFile  = "signature.sigstore.json"
	ProvenanceFile = "provenance.sigstore.json"
	payloadFile    = "signature.payload.json" // only with a signature in cosign's older form

	folderFormat = 1
)

// The predicate types of the two statements about an image.
const (
	SignatureType  = "https://sigstore.dev/cosign/sign/v1"
	ProvenanceType = "https://slsa.dev/provenance/v1"
)

// imageRecord is image.json.
type imageRecord struct {
	Format     int           `json:"format"`
	Repository string        `json:"repository"`
	Digest     digest.Digest `json:"digest"`
}

func manifestFile(d digest.Digest) string { return "manifests/" + d.Encoded() + ".json" }

// Sign signs an image and its provenance, and returns the content of the image/ folder. It touches no registry.
func Sign(ctx context.Context, signer *signing.Signer, image Pushed, build Build) (atomicdir.Files, error) {
	files, err := image.unsignedFolder()
	if err != nil {
		return nil, err
	}
	subjects := []signing.Subject{{Name: image.Repository.Name(), Digest: image.Digest}}
	if files[SignatureFile], err = signer.Sign(ctx, subjects, SignatureType, struct{}{}); err != nil {
		return nil, err
	}
	if files[ProvenanceFile], err = signer.Sign(ctx, subjects, ProvenanceType, build.predicate(signer, image)); err != nil {
		return nil, err
	}
	return files, nil
}

func (p Pushed) unsignedFolder() (atomicdir.Files, error) {
	record, err := json.Marshal(imageRecord{folderFormat, p.Repository.Name(), p.Digest}, jsontext.WithIndent("  "))
	files := atomicdir.Files{ImageFile: append(record, '\n')}
	for d, raw := range p.Manifests {
		files[manifestFile(d)] = raw
	}
	return files, err
}

// Verify checks that signer signed the image in the content of an image/ folder, and its provenance. Errors are
// refusals, unless trust could not be fetched.
func Verify(files atomicdir.Files, signer signing.Identity, trust signing.Trust) (*Image, error) {
	image, err := readImage(files)
	if err != nil {
		return nil, err
	}
	if err := verifySignature(image, files[SignatureFile], files[payloadFile], signer, trust); err != nil {
		return nil, fmt.Errorf("the image's signature: %w", err)
	}
	if image.Origin, err = verifyProvenance(image, files[ProvenanceFile], signer, trust); err != nil {
		return nil, fmt.Errorf("the image's provenance: %w", err)
	}
	return image, nil
}

// ReadUnsafe returns the image that a folder names, with no origin, and without checking any signature. It is for
// reporting on a folder that [Verify] refused.
func ReadUnsafe(files atomicdir.Files) (*Image, error) { return readImage(files) }

func readImage(files atomicdir.Files) (*Image, error) {
	if len(files[ImageFile]) == 0 {
		return nil, fault.WithHint(fault.Refusef("%s/%s is missing or empty", Folder, ImageFile), "run signoff image first")
	}
	var record imageRecord
	if err := json.Unmarshal(files[ImageFile], &record); err != nil {
		return nil, fault.Refusef("%s/%s: %w", Folder, ImageFile, err)
	}
	if record.Format != folderFormat {
		return nil, fault.WithHint(fault.Refusef("%s/%s: expected format %d, found %d", Folder, ImageFile, folderFormat, record.Format),
			"use a signoff at least as new as the one that wrote it")
	}
	if _, err := name.NewDigest(record.Repository + "@" + record.Digest.String()); err != nil || record.Digest.Validate() != nil {
		return nil, fault.Refusef("%s/%s: %s@%s is not an image reference", Folder, ImageFile, record.Repository, record.Digest)
	}
	platforms, err := platformsOf(record.Digest, func(d digest.Digest) ([]byte, error) {
		if raw, ok := files[manifestFile(d)]; ok {
			return raw, nil
		}
		return nil, fmt.Errorf("%s is missing", manifestFile(d))
	})
	if err != nil {
		return nil, fault.Refusef("%s/: %w", Folder, err)
	}
	return &Image{Repository: record.Repository, Digest: record.Digest, Platforms: platforms}, nil
}

func verifySignature(image *Image, bundle, payload []byte, signer signing.Identity, trust signing.Trust) error {
	if payload == nil {
		_, err := verifyStatement(image, bundle, SignatureType, signer, trust)
		return err
	}
	if err := signer.VerifyMessage(bundle, payload, trust); err != nil {
		return err
	}
	var claim simpleSigning
	if err := json.Unmarshal(payload, &claim); err != nil || claim.Critical.Type != simpleSigningClaim {
		return fault.Refusef("expected a %s, found another signed message", simpleSigningClaim)
	}
	if found := claim.Critical.Image.Digest; found != image.Digest {
		return fault.Refusef("expected it to be about %s, found %s", image.Digest, found)
	}
	return nil
}

func verifyStatement(image *Image, bundle []byte, predicateType string, signer signing.Identity, trust signing.Trust) (*signing.Verified, error) {
	if len(bundle) == 0 {
		return nil, fault.Refusef("it is missing")
	}
	verified, err := signer.Verify(bundle, predicateType, trust)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, subject := range verified.Subjects {
		// cosign leaves the name out, or adds a tag or the digest to it.
		ref, err := ParseReference(subject.Name)
		if subject.Digest == image.Digest && (subject.Name == "" || err == nil && ref.Context().Name() == image.Repository) {
			return verified, nil
		}
		found = append(found, subject.Name+"@"+subject.Digest.String())
	}
	return nil, fault.Refusef("expected it to be about %s, found %q", image.Reference(), found)
}

// simpleSigning is the message that cosign's older form of signature signs.
type simpleSigning struct {
	Critical struct {
		Identity struct {
			Repository string `json:"docker-reference"`
		} `json:"identity"`
		Image struct {
			Digest digest.Digest `json:"docker-manifest-digest"`
		} `json:"image"`
		Type string `json:"type"`
	} `json:"critical"`
	Optional *struct{} `json:"optional"` // Podman demands the key
}

const simpleSigningClaim = "cosign container image signature"
