package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/userfile"
)

// maxValues bounds the work that YAML aliases can multiply.
const maxValues = 100_000

// Load reads and checks a description, reporting every problem with its line.
func Load(path string) (*Config, error) {
	text, err := userfile.Text(path)
	if err != nil {
		return nil, err
	}
	root, err := onlyDocument(text)
	if err != nil {
		return nil, fault.WithHint(fmt.Errorf("%s: %w", path, err),
			"%s", userfile.SyntaxHint(text, "it must be one YAML document, indented with spaces"))
	}
	c := &Config{File: path, lines: map[string]int{}}
	r := reader{config: c}
	r.read(root, "", reflect.ValueOf(c).Elem(), "")
	if len(r.problems) == 0 {
		r.problems = c.validate()
	}
	if err := errors.Join(r.problems...); err != nil {
		return nil, fault.WithHint(err, "docs/configuration.md lists every key")
	}
	return c, nil
}

func onlyDocument(text []byte) (*yaml.Node, error) {
	if err := userfile.CheckParseable(text); err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		case doc.Content[0].Tag == "!!null": // a stray "---"
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins", doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

// reader fills a Config from YAML nodes. The library's own decoder would lose the lines, take a key with no value
// for an absent one, and name Go types in its errors.
type reader struct {
	config   *Config
	problems []error
	values   int
}

func (r *reader) failf(n *yaml.Node, key, format string, args ...any) {
	if key != "" {
		key += ": "
	}
	r.problems = append(r.problems, fmt.Errorf("%s:%d: %s%s", r.config.File, n.Line, key, fmt.Sprintf(format, args...)))
}

func (r *reader) read(n *yaml.Node, key string, into reflect.Value, tag reflect.StructTag) {
	if r.values++; r.values >= maxValues {
		if r.values == maxValues {
			r.failf(n, key, "more than the limit of %d values", maxValues)
		}
		return
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch kind := into.Kind(); {
	case n.Tag == "!!null":
		r.failf(n, key, "has no value; give it one or remove the key")
	case kind == reflect.Struct && n.Kind == yaml.MappingNode:
		r.readStruct(n, key, into)
	case kind == reflect.Map && n.Kind == yaml.MappingNode:
		into.Set(reflect.MakeMap(into.Type()))
		r.eachPair(n, key, func(name *yaml.Node, inner string, value *yaml.Node) {
			item := reflect.New(into.Type().Elem()).Elem()
			r.read(value, inner, item, `blank:"true"`)
			into.SetMapIndex(reflect.ValueOf(name.Value), item)
		})
	case kind == reflect.Struct || kind == reflect.Map:
		r.failf(n, key, "must be a map of keys and values")
	case kind == reflect.Slice && n.Kind == yaml.SequenceNode:
		into.Set(reflect.MakeSlice(into.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			inner := fmt.Sprintf("%s[%d]", key, i)
			r.config.lines[inner] = item.Line
			r.read(item, inner, into.Index(i), tag)
		}
	case kind == reflect.Slice:
		r.failf(n, key, "must be a list, like [a, b]")
	case n.Kind != yaml.ScalarNode:
		r.failf(n, key, "must be a single value")
	default:
		r.readScalar(n, key, into, tag)
	}
}

func (r *reader) eachPair(n *yaml.Node, key string, visit func(name *yaml.Node, inner string, value *yaml.Node)) {
	for pair := range slices.Chunk(n.Content, 2) {
		name, inner := pair[0], strings.TrimPrefix(key+"."+pair[0].Value, ".")
		switch first := r.config.lines[inner]; {
		case name.Tag == "!!merge":
			r.failf(name, key, "merge keys (<<) are not supported; write the keys out")
		case first > 0:
			r.failf(name, inner, "already given on line %d; keep one", first)
		default:
			r.config.lines[inner] = name.Line
			visit(name, inner, pair[1])
		}
	}
}

func (r *reader) readStruct(n *yaml.Node, key string, into reflect.Value) {
	var names []string
	fields := map[string]reflect.StructField{}
	for field := range into.Type().Fields() {
		if name := field.Tag.Get("yaml"); name != "" && name != "-" {
			names, fields[name] = append(names, name), field
		}
	}
	r.eachPair(n, key, func(name *yaml.Node, inner string, value *yaml.Node) {
		if field, ok := fields[name.Value]; ok {
			r.read(value, inner, into.FieldByIndex(field.Index), field.Tag)
		} else {
			r.failf(name, key, "unknown key %q; the keys here are %s", name.Value, strings.Join(names, ", "))
		}
	})
	for _, name := range names {
		if fields[name].Tag.Get("required") != "" && r.config.lines[key+"."+name] == 0 {
			r.failf(n, key, "needs %q", name)
		}
	}
}

func (r *reader) readScalar(n *yaml.Node, key string, into reflect.Value, tag reflect.StructTag) {
	text := n.Value
	if strings.TrimSpace(text) == "" && tag.Get("blank") == "" {
		r.failf(n, key, "is empty; give it a value or remove the key")
		return
	}
	if choices := tag.Get("choices"); choices != "" {
		if text = strings.ToLower(text); !slices.Contains(strings.Split(choices, ","), text) {
			r.failf(n, key, "%q is not one of %s", n.Value, strings.ReplaceAll(choices, ",", ", "))
		}
	}
	switch target := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		if err := target.UnmarshalText([]byte(text)); err != nil {
			r.failf(n, key, "%v", err)
		}
	case *Path:
		if !filepath.IsAbs(text) {
			text = filepath.Join(filepath.Dir(r.config.File), text)
		}
		*target = Path(text)
	default:
		into.SetString(text)
	}
}
