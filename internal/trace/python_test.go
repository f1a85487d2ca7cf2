package trace

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/opencontainers/go-digest"

	"github.com/signoff-ci/signoff/internal/ocsf/ocsftest"
	"github.com/signoff-ci/signoff/internal/pyjson"
	"github.com/signoff-ci/signoff/internal/pyjson/pyjsontest"
	"github.com/signoff-ci/signoff/internal/testenv"
)

func python(t testing.TB, function string) func(testing.TB, []byte) ([]byte, bool) {
	return pyjsontest.Oracle(t, "testdata/oracle.py", function)
}

func marshal(t testing.TB, v any) []byte {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func write(t testing.TB, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// adapterInput lays a run out like an adapter vector.
func adapterInput(t *testing.T, sandbox string, log, decisions []byte) string {
	dir := t.TempDir()
	for name, data := range map[string][]byte{
		"ocsf.jsonl": log, "acs-decisions.json": decisions,
		"effective-policy.yaml": []byte(ocsftest.Policy), "agent-control.yaml": []byte(NoACS),
		"params.json": marshal(t, params{
			SandboxID: sandbox, Revision: "2", Start: 1, End: 2, Version: "0.0.105", PolicyMode: Silent, ACSMode: Enforce,
			Subject: "spiffe://example.org/café", Provider: "example", Model: "<😀>", DataClass: "internal",
			Image: digest.FromString("image"), IssuedAt: time.Now().Unix(),
		}),
	} {
		write(t, filepath.Join(dir, name), data)
	}
	return dir
}

func TestWeVerifyAndEqualTheAdaptersRecord(t *testing.T) {
	build, demo := python(t, "build"), testenv.Shared(t, "data/trace/upstream/openshell-demo")
	for _, dir := range []string{
		adapterInput(t, "sandbox-abc123", read(t, demo, "openshell-ocsf.jsonl"), read(t, demo, "acs-decisions.json")),
		adapterInput(t, ocsftest.SandboxID, ocsftest.Log(ocsftest.Options{Events: 3000, Version: "0.0.105"}), []byte("[]")),
	} {
		text, _ := build(t, []byte(dir))
		theirs, err := Parse("the adapter's record", text)
		if err != nil {
			t.Fatal(err)
		}
		if err := theirs.Verify(publicKey(t, theirs.Confirmation.JWK)); err != nil || len(theirs.Warnings) > 0 {
			t.Errorf("got %v with warnings %q", err, theirs.Warnings)
		}
		ours, err := seal(t, dir)
		if err != nil {
			t.Fatal(err)
		}
		sameRun(t, ours.record, theirs.Record)
	}
}

func TestTheReferenceVerifiesOurRecord(t *testing.T) {
	verify, record := python(t, "verify"), signedRecord(t)
	verifies := func(record []byte) bool {
		_, ok := verify(t, fmt.Appendf(nil, `{"record":%s,"jwk":%s}`, record, marshal(t, jwkOf(testPublicKey))))
		return ok
	}
	if !verifies(record) {
		t.Errorf("refused %s", record)
	}
	if verifies(bytes.Replace(record, []byte("internal"), []byte("public"), 1)) {
		t.Error("accepted a changed record")
	}
}

func TestConformanceSuitePassesOurRecord(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "trace.json"), signedRecord(t))
	out, err := exec.Command(testenv.Program(t, "trace-tests"), "verify", "--record", path, "--level", "0").CombinedOutput()
	// The suite exits 0 for a record whose signature it could not check.
	if err != nil || bytes.Contains(out, []byte("UNVERIFIED")) || !bytes.Contains(out, []byte("PASS")) {
		t.Errorf("%v:\n%s", err, out)
	}
}

func everyMember(t testing.TB) []byte {
	return bytes.ReplaceAll(read(t, "testdata/every-member.json"), []byte("DIGEST"), []byte(digest.FromString("")))
}

// mutations calls try after each single change to value, at any depth, and undoes it.
func mutations(value any, try func()) {
	others := []any{
		nil, true, "", "urn:a", "no uri", string(digest.FromString("")) + "\n", "spiffe://example.org", "did:a:b\n",
		"P", "PT1S", "self", "tpm2", "EC", "RSA", "reproduced", "not-attempted",
		-1, 4, 0.5, maxSafe, jsontext.Value("9007199254740992"), []any{}, map[string]any{},
	}
	switch value := value.(type) {
	case []any:
		mutations(value[0], try)
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			original := value[name]
			for _, value[name] = range others {
				try()
			}
			delete(value, name)
			try()
			value[name] = original
			mutations(original, try)
		}
		value["d"] = "unknown, and in a key private"
		try()
		delete(value, "d")
	}
}

func TestSchemaEqualsTheReferences(t *testing.T) {
	conforms := python(t, "conforms")
	var record map[string]any
	if err := json.Unmarshal(everyMember(t), &record); err != nil {
		t.Fatal(err)
	}
	verdicts := map[bool]int{}
	mutations(record, func() {
		text := marshal(t, record)
		_, want := conforms(t, text)
		if _, err := Parse("record", text); (err == nil) != want {
			t.Errorf("got %v, but the reference accepts: %v\n%s", err, want, text)
		}
		verdicts[want]++
	})
	if verdicts[true] < 100 || verdicts[false] < 100 {
		t.Errorf("too few cases of one verdict: %v", verdicts)
	}
}

// equalsPythonsMessage compares the two RFC 8785 forms of a record that holds value, where both sides have one.
func equalsPythonsMessage(message func(testing.TB, []byte) ([]byte, bool)) func(*testing.T, []byte) {
	return func(t *testing.T, value []byte) {
		record := slices.Concat([]byte(`{"signature":"s","value":`), value, []byte("}"))
		if _, err := pyjson.Canonical(record); err != nil {
			return // as Parse would have
		}
		got, err := signedMessage(record)
		if err != nil {
			t.Fatalf("%s: %v", record, err)
		}
		want, ok := message(t, record)
		if root, _ := new(pyjson.Parser).Parse(record); !ok && exactNumbers(root, "") != nil {
			return // an integer too large to be exact, which the schema refuses too
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("%s:\n got %s\nwant %s", record, got, want)
		}
	}
}

func TestMessageEqualsPythons(t *testing.T) {
	test, random := equalsPythonsMessage(python(t, "message")), rand.New(rand.NewPCG(3, 0))
	for range 3000 {
		test(t, pyjsontest.Document(random))
	}
}

func FuzzMessageEqualsPythons(f *testing.F) {
	for seed := range strings.FieldsSeq(`{"😀":1,"～":2,"\u0000":[-0,-0.0,1e21,1e-7]} "\u2028<\u007f" 9007199254740992`) {
		f.Add([]byte(seed))
	}
	f.Fuzz(equalsPythonsMessage(python(f, "message")))
}
