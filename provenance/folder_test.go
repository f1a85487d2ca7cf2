package provenance_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/atomicdir"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/provenance"
	"github.com/signoff-ci/signoff/provenance/provenancetest"
)

func TestVerifyReturnsTheImageAndItsOrigin(t *testing.T) {
	key := provenancetest.NewKey(t, "signer")
	sample := provenancetest.NewImage(t, key.Signer, "a")
	image, err := provenance.Verify(sample.Files, key.Identity(), nil)
	if err != nil {
		t.Fatal(err)
	}
	want := provenance.Origin{
		Built: true, BuilderID: "https://github.com/signoff-ci/signoff/builders/local", BaseDigest: sample.Base,
		SourceRepository: provenancetest.Repository, SourceRef: "refs/heads/main", SourceCommit: provenancetest.Commit,
	}
	if image.Reference() != sample.Reference || image.Origin != want {
		t.Errorf("got %+v", image)
	}
	for d, want := range map[digest.Digest]bool{
		sample.Digest: true, sample.Platform: true, sample.Config: true,
		sample.Attestation: false, sample.Base: false, "": false,
	} {
		if image.Includes(d) != want {
			t.Errorf("Includes(%q) = %v", d, !want)
		}
	}
}

func TestVerifyRefuses(t *testing.T) {
	key := provenancetest.NewKey(t, "signer")
	sample := provenancetest.NewImage(t, key.Signer, "a")
	other := provenancetest.NewImage(t, key.Signer, "b")
	forged := provenancetest.NewImage(t, provenancetest.NewKey(t, "forger").Signer, "a")
	platformFile := "manifests/" + sample.Platform.Encoded() + ".json"
	record := func(old, replacement string) []byte {
		return []byte(strings.Replace(string(sample.Files[provenance.ImageFile]), old, replacement, 1))
	}
	const signature, statement = provenance.SignatureFile, provenance.ProvenanceFile

	for name, c := range map[string]struct {
		changes atomicdir.Files
		want    string
	}{
		"signature as provenance": {atomicdir.Files{statement: sample.Files[signature]},
			"expected a statement of type " + provenance.ProvenanceType + ", found " + provenance.SignatureType},
		"provenance as signature":    {atomicdir.Files{signature: sample.Files[statement]}, "found " + provenance.ProvenanceType},
		"no signature":               {atomicdir.Files{signature: nil}, "signature: it is missing"},
		"no provenance":              {atomicdir.Files{statement: nil}, "provenance: it is missing"},
		"another image's signature":  {atomicdir.Files{signature: other.Files[signature]}, other.Digest.String()},
		"another image's provenance": {atomicdir.Files{statement: other.Files[statement]}, other.Digest.String()},
		"forged signature":           {atomicdir.Files{signature: forged.Files[signature]}, "signature: not signed by"},
		"forged provenance":          {atomicdir.Files{statement: forged.Files[statement]}, "provenance: not signed by"},
		"changed platform manifest":  {atomicdir.Files{platformFile: []byte("{}")}, "hashes to " + sample.Platform.String()},
		"added payload":              {atomicdir.Files{"signature.payload.json": {}}, "expected a signature over a message"},
		"another repository":         {atomicdir.Files{provenance.ImageFile: record("release-bot", "other")}, "about registry.example.org/other@"},
		"no digest":                  {atomicdir.Files{provenance.ImageFile: record(sample.Digest.String(), "")}, "not an image reference"},
		"later format":               {atomicdir.Files{provenance.ImageFile: record(`"format": 1`, `"format": 2`)}, "found 2"},
		"no record":                  {atomicdir.Files{provenance.ImageFile: nil}, "image.json is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(sample.Files)
			maps.Copy(files, c.changes)
			_, err := provenance.Verify(files, key.Identity(), nil)
			wantError(t, err, fault.Refused, c.want)
		})
	}
}

func wantError(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if fault.KindOf(err) != kind || !strings.Contains(err.Error()+"\n"+fault.Hint(err), text) {
		t.Errorf("got exit %d, %v\nwant exit %d, %s", fault.KindOf(err), err, kind, text)
	}
}
