package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"text/scanner"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/signoff-ci/signoff/internal/fault"
)

// maxJSONDepth keeps a hostile file from exhausting the stack of the recursive comment parser.
const maxJSONDepth = 1000

// JSON reads a file that a person wrote into v, as [UnmarshalJSON] does.
func JSON(path string, v any, opts ...json.Options) error {
	text, err := Text(path)
	if err != nil {
		return err
	}
	return UnmarshalJSON(path, text, v, opts...)
}

// UnmarshalJSON decodes JSON that a person wrote: comments and trailing commas are fine, a repeated key is not.
// Errors begin with name and the line.
func UnmarshalJSON(name string, text []byte, v any, opts ...json.Options) error {
	standard, err := StandardJSON(name, text)
	if err != nil {
		return err
	}
	return LocateJSONError(name, standard, json.Unmarshal(standard, v, opts...))
}

// StandardJSON blanks out comments and trailing commas, so every other byte keeps its offset.
func StandardJSON(name string, text []byte) ([]byte, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fault.WithHint(fmt.Errorf("%s: the file is empty", name), "it must hold one JSON value")
	}
	if nestsDeeperThan(text, maxJSONDepth) {
		return nil, fmt.Errorf("%s: nested deeper than the limit of %d", name, maxJSONDepth)
	}
	if err := CheckParseable(text); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// The newline lets the file end in a line comment.
	standard, err := hujson.Standardize(append(bytes.Clone(text), '\n'))
	if err != nil {
		return nil, fault.WithHint(fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "hujson: ")),
			"%s", SyntaxHint(text, "correct the JSON syntax there"))
	}
	return standard, nil
}

// nestsDeeperThan counts the brackets outside strings and comments.
func nestsDeeperThan(text []byte, limit int) bool {
	var s scanner.Scanner
	s.Init(bytes.NewReader(text))
	s.Mode = scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	s.Error = func(*scanner.Scanner, string) {} // syntax is the parser's to judge
	depth := 0
	for token := s.Scan(); token != scanner.EOF && depth <= limit; token = s.Scan() {
		switch token {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	return depth > limit
}

// LocateJSONError rewrites an error from decoding text so that it begins with name and the line, and speaks of JSON
// and not of Go types. It returns nil for a nil err.
func LocateJSONError(name string, text []byte, err error) error {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at := fmt.Sprintf("%s:%d", name, LineAt(text, int(e.ByteOffset)))
		if errors.Is(e, jsontext.ErrDuplicateName) {
			return fault.WithHint(fmt.Errorf("%s: duplicate key %q", at, e.JSONPointer.LastToken()), "keep one of the two")
		}
		return fault.WithHint(fmt.Errorf("%s: %w", at, e.Err), "correct the JSON syntax there")
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		at := fmt.Sprintf("%s:%d", name, LineAt(text, int(e.ByteOffset)))
		switch {
		case errors.Is(e, json.ErrUnknownName):
			return fault.WithHint(fmt.Errorf("%s: unknown key %q", at, e.JSONPointer.LastToken()),
				"check its spelling, or remove it")
		case e.Err != nil:
			return fmt.Errorf("%s: %s: %w", at, describePointer(e.JSONPointer), e.Err)
		}
		return fmt.Errorf("%s: %s must be %s", at, describePointer(e.JSONPointer), describeType(e.GoType))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func describePointer(p jsontext.Pointer) string {
	if p == "" {
		return "the document"
	}
	return string(p)
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a number"
}
