package pyjson

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/pyjson/pyjsontest"
)

var canonicalForms = map[string]string{
	`{ "b" : [ 1 , {} , [] ] , "a" : null }`:            `{"a":null,"b":[1,{},[]]}`,
	`{"😀":1,"～":2,"\u0061":3,"":4,"a\u0000":5}`:         `{"":4,"a":3,"a\u0000":5,"～":2,"😀":1}`,
	`{"category_uid":1,"category_name":2,"category":3}`: `{"category":3,"category_name":2,"category_uid":1}`,
	`[-0,-0.0,1E2,0.10,1e-400,1e-4,1e-5,1e15,1e16]`:     `[0,-0.0,100.0,0.1,0.0,0.0001,1e-05,1000000000000000.0,1e+16]`,
	`18446744073709551616`:                              `18446744073709551616`,
	`"\/\u00E9\ud83d\ude00\u2028\u007f\u000B\u000a<"`:   "\"/é😀\u2028\x7f\\u000b\\n<\"",
}

var refusals = map[string]string{
	``:                      "stops in the middle",
	`{"a":[1,"b`:            "stops in the middle",
	`{"a":1,"\u0061":2}`:    `duplicate key "a" at byte 8`,
	`[{"b":1,"a":2,"b":3}]`: `duplicate key "b"`,
	`"\ud83d"`:              "half of a surrogate pair",
	`"\ude00\ud83d"`:        "half of a surrogate pair",
	`"\u+123"`:              `unexpected "+"`,
	"\"\xed\xa0\x80\"":      "not UTF-8",
	"\"a\nb\"":              `unexpected "\n"`,
	"1\x00":                 `unexpected "\x00"`,
	"\ufeff1":               `unexpected "\xef"`,
	`1e400`:                 "too large",
	`NaN`:                   `unexpected "N"`,
	`01`:                    `unexpected "1"`,
	`1.e1`:                  `unexpected "e"`,
	`[1,]`:                  `unexpected "]"`,
	`{"a":1,}`:              `unexpected "}"`,
	`{} {}`:                 `unexpected "{" at byte 4`,
}

func TestCanonical(t *testing.T) {
	for text, want := range canonicalForms {
		if got, err := Canonical([]byte(text)); string(got) != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range refusals {
		if got, err := Canonical([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v; want the error %q", text, got, err, want)
		}
	}
}

func TestEveryCutIsCalledTruncation(t *testing.T) {
	const text = `{"a":[true,null,-1.5e+3,"é😀\n\u00e9\ud83d\ude00"], "b":{}}`
	for n := range len(text) {
		if _, err := Canonical([]byte(text[:n])); !errors.Is(err, ErrTruncated) {
			t.Errorf("%q: got %v", text[:n], err)
		}
	}
}

func TestLimits(t *testing.T) {
	for name, test := range map[string]struct {
		limit int
		text  func(n int) string
	}{
		"arrays":  {MaxDepth, func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }},
		"objects": {MaxDepth, func(n int) string { return strings.Repeat(`{"a":`, n) + "0" + strings.Repeat("}", n) }},
		"digits":  {MaxDigits, func(n int) string { return "-" + strings.Repeat("9", n) }},
		"values": {MaxValues, func(n int) string {
			var members strings.Builder
			for ; n > 2; n-- { // descending and with a long shared beginning: the slowest to sort
				fmt.Fprintf(&members, `"the same beginning %06d":0,`, n)
			}
			return "{" + members.String() + `"z":0}`
		}},
	} {
		if _, err := Canonical([]byte(test.text(test.limit))); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		if _, err := Canonical([]byte(test.text(test.limit + 1))); !pastLimit(err) {
			t.Errorf("%s past the limit: got %v", name, err)
		}
	}
}

func pastLimit(err error) bool { return err != nil && strings.Contains(err.Error(), "the limit of") }

// agreement returns a test that one long-lived parser gives what other does.
func agreement(other func(testing.TB, []byte) ([]byte, bool)) func(*testing.T, []byte) {
	var parser Parser
	return func(t *testing.T, text []byte) {
		var got []byte
		value, err := parser.Parse(text)
		if pastLimit(err) {
			return
		}
		if err == nil {
			got = value.AppendCanonical(nil)
		}
		if want, ok := other(t, text); ok != (err == nil) || string(got) != string(want) {
			t.Fatalf("%q:\n got %q, %v\nwant %q, accepted: %v", text, got, err, want, ok)
		}
	}
}

func byReference(_ testing.TB, text []byte) ([]byte, bool) {
	canonical, err := reference(text)
	if err != nil {
		return nil, false
	}
	return []byte(canonical), true
}

func byPython(t testing.TB) func(testing.TB, []byte) ([]byte, bool) {
	return pyjsontest.Oracle(t, "testdata/oracle.py", "canonical")
}

func onDocuments(t *testing.T, count int, test func(*testing.T, []byte)) {
	random := rand.New(rand.NewPCG(1, uint64(count)))
	for range count {
		test(t, pyjsontest.Document(random))
	}
}

func TestEqualsReference(t *testing.T) { onDocuments(t, 20_000, agreement(byReference)) }
func TestEqualsPython(t *testing.T)    { onDocuments(t, 5_000, agreement(byPython(t))) }

func fuzz(f *testing.F, test func(*testing.T, []byte)) {
	for _, cases := range []map[string]string{canonicalForms, refusals} {
		for text := range cases {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(test)
}

func FuzzEqualsReference(f *testing.F) { fuzz(f, agreement(byReference)) }
func FuzzEqualsPython(f *testing.F)    { fuzz(f, agreement(byPython(f))) }
