package userfile

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestDecodeGivesTheSameTextHoweverItWasSaved(t *testing.T) {
	for name, data := range map[string]string{
		"plain":     "é\n",
		"UTF-8 BOM": "\xef\xbb\xbfé\n",
		"UTF-16LE":  "\xff\xfe\xe9\x00\n\x00",
		"UTF-16BE":  "\xfe\xff\x00\xe9\x00\n",
	} {
		if got, err := Decode("f", []byte(data)); err != nil || string(got) != "é\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDecodeNamesTheLineThatIsNotUTF8(t *testing.T) {
	if _, err := Decode("f", []byte("a\nb\xe9\n")); err == nil || err.Error() != "f:2: not UTF-8 text" {
		t.Errorf("got %v", err)
	}
}

func TestReadAllRefusesMoreThanTheLimit(t *testing.T) {
	if _, err := ReadAll("f", strings.NewReader(strings.Repeat("x", MaxSize+1))); err == nil {
		t.Error("an oversized file was read")
	}
}

func TestUnmarshalJSON(t *testing.T) {
	type doc struct {
		Name string `json:"name"`
	}
	var got doc
	if err := UnmarshalJSON("f", []byte("{\r\n/* [[ */ \"name\": \"a//\\/b\",\r\n} // end"), &got); err != nil || got.Name != "a///b" {
		t.Errorf("comments and a trailing comma: got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		"{\"name\": \"a\",\n\"name\": \"b\"}":    `f:2: duplicate key "name"`,
		"{\n\n\"label\": \"a\"}":                 `f:3: unknown key "label"`,
		"{\n\"name\": 1}":                        "f:2: /name must be a string",
		"{\n\"name\" \"a\"}":                     "f: line 2",
		"[" + strings.Repeat("0,", 1<<20) + "0]": "f: more than the limit",
		" \n":                                    "f: the file is empty",
		strings.Repeat("[", 1<<20):               "f: nested deeper",
	} {
		err := UnmarshalJSON("f", []byte(text), &got, json.RejectUnknownMembers(true))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

func TestSyntaxHintNamesWhatPastingLeft(t *testing.T) {
	for text, want := range map[string]string{
		"```json\n{}\n```":       "line 1 has a Markdown code fence",
		"{\n\"a\":\u00a01}":      "line 2 has a non-breaking space",
		"{\n\n\u201ca\u201d: 1}": "line 3 has a curly quotation mark",
		"{a}":                    "otherwise",
	} {
		if got := SyntaxHint([]byte(text), "otherwise"); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
