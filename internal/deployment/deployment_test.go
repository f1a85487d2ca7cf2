package deployment

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signoff-ci/signoff/internal/atomicdir"
	"github.com/signoff-ci/signoff/internal/config"
)

const settings = `agent: {id: "did:web:example.org", system-prompt: prompt.md, model: {provider: p, id: m}, tools: tools.json}
sandbox: {upload: [{from: data, to: /sandbox/data}]}
`

func measure(t *testing.T, change func(dir string) error, files atomicdir.Files) (*Deployment, error) {
	t.Helper()
	dir := t.TempDir()
	base := atomicdir.Files{"signoff.yaml": []byte(settings), "prompt.md": []byte("café\n"), "tools.json": []byte(`["a", "b"]`), "data/x/f": []byte("1")}
	for _, write := range []func(string) error{base.WriteTo, files.WriteTo, change} {
		if write == nil {
			continue
		}
		if err := write(dir); err != nil {
			t.Fatal(err)
		}
	}
	c, err := config.Load(filepath.Join(dir, "signoff.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return Read(c)
}

func differences(t *testing.T, change func(string) error, files atomicdir.Files) int {
	t.Helper()
	before, _ := measure(t, nil, nil)
	after, err := measure(t, change, files)
	if err != nil {
		t.Fatal(err)
	}
	return len(before.Inputs.Differences(after.Inputs))
}

func TestSpellingsOfOneInputMeasureTheSame(t *testing.T) {
	for _, file := range [][2]string{
		{"prompt.md", "\ufeffcafe\u0301\n"},
		{"tools.json", "// ours\r\n[\"b\", {\"name\": \"a\", \"inputSchema\": { }},]"},
		{"tools.json", `{"tools": [{"name": "a", "title": "A"}, {"name": "b"}], "nextCursor": null}`},
		{"tools.json", `{"jsonrpc": "2.0", "id": 1, "result": {"tools": ["a", "b"]}}`},
	} {
		if n := differences(t, nil, atomicdir.Files{file[0]: []byte(file[1])}); n != 0 {
			t.Errorf("%s as %q gives %d differences", file[0], file[1], n)
		}
	}
}

func TestEveryChangeToAToolShows(t *testing.T) {
	for _, tool := range []string{`"c"`, `{"name": "b", "description": "x"}`, `{"name": "b", "inputSchema": {"default": null}}`, `{"name": "b", "input_schema": {"type": "object"}}`} {
		if n := differences(t, nil, atomicdir.Files{"tools.json": []byte(`["a", ` + tool + `]`)}); n != 1 {
			t.Errorf("%s gives %d differences", tool, n)
		}
	}
}

func TestEveryChangeToAnUploadedFolderShows(t *testing.T) {
	for name, change := range map[string]func(dir string) error{
		"content":    func(dir string) error { return os.WriteFile(dir+"/data/x/f", []byte("2"), 0o644) },
		"name":       func(dir string) error { return os.Rename(dir+"/data/x/f", dir+"/data/x/g") },
		"executable": func(dir string) error { return os.Chmod(dir+"/data/x/f", 0o755) },
		"folder":     func(dir string) error { return os.Mkdir(dir+"/data/y", 0o755) },
		"link":       func(dir string) error { return os.Symlink("/etc", dir+"/data/l") },
	} {
		if n := differences(t, change, nil); n != 1 {
			t.Errorf("a new %s gives %d differences", name, n)
		}
	}
}

func TestAToolListThatIsNotWholeIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"tools": [], "nextCursor": "2"}`: "only one page",
		`{"error": {"code": -32601}}`:      "no list of tools",
		`["a", "a"]`:                       `"a" twice`,
		`[{"description": "x"}]`:           "tool 1 has no name",
		"[\n7]":                            "tools.json:2:",
	} {
		if _, err := measure(t, nil, atomicdir.Files{"tools.json": []byte(text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestAnUploadIsBoundAtThePathWhereItLands(t *testing.T) {
	with := func(uploads string) (*Deployment, error) {
		return measure(t, nil, atomicdir.Files{"signoff.yaml": []byte(strings.Replace(settings, "{from: data, to: /sandbox/data}", uploads, 1))})
	}
	d, err := with("{from: data, to: /sandbox/data}, {from: prompt.md, to: /sandbox/}")
	if err != nil || d.Inputs.Uploads["/sandbox/prompt.md"] == "" {
		t.Errorf("got %+v, %v", d, err)
	}
	if _, err := with("{from: prompt.md, to: /sandbox/data/x}, {from: data, to: /sandbox/data}"); err == nil || !strings.Contains(err.Error(), "would cover") {
		t.Errorf("got %v", err)
	}
}
