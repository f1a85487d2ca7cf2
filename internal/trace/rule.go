package trace

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/signoff-ci/signoff/internal/pyjson"
)

// rule returns what is wrong with a value, which is at path in its document.
type rule func(v pyjson.Value, path string) error

func must(path, be string) error {
	return fmt.Errorf("%s must be %s", cmp.Or(path, "the document"), be)
}

func stringThat(description string, ok func(string) bool) rule {
	return func(v pyjson.Value, path string) error {
		if v.Kind() != pyjson.String || !ok(string(v.Text())) {
			return must(path, description)
		}
		return nil
	}
}

func matching(description, pattern string) rule {
	return stringThat(description, regexp.MustCompile(`^(?:`+pattern+`)$`).MatchString)
}

func oneOf(words ...string) rule {
	return stringThat(strings.Join(words, " or "), func(s string) bool { return slices.Contains(words, s) })
}

func isURI(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.IsAbs() && !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune("\"<>\\^`{|}", r)
	})
}

func integer(least, most int64) rule {
	return func(v pyjson.Value, path string) error {
		n, err := strconv.ParseInt(string(v.Text()), 10, 64)
		if v.Kind() != pyjson.Integer || err != nil || n < least || n > most {
			return must(path, fmt.Sprintf("a whole number from %d to %d", least, most))
		}
		return nil
	}
}

// exactNumbers refuses, at any depth, a number that signer and verifier might round differently.
func exactNumbers(v pyjson.Value, path string) error {
	if v.Kind() == pyjson.Integer || v.Kind() == pyjson.Float {
		return integer(-maxSafe, maxSafe)(v, "each number in "+path)
	}
	for child := range v.Children() {
		if err := exactNumbers(child, path); err != nil {
			return err
		}
	}
	return nil
}

func listOf(element rule) rule {
	return func(v pyjson.Value, path string) error {
		if v.Kind() != pyjson.Array {
			return must(path, "a list")
		}
		for i, child := range slices.Collect(v.Children()) {
			if err := element(child, path+"/"+strconv.Itoa(i)); err != nil {
				return err
			}
		}
		return nil
	}
}

// field is one member of an object.
type field struct {
	name     string
	rule     rule
	required bool
}

func required(name string, r rule) field { return field{name, r, true} }
func optional(name string, r rule) field { return field{name, r, false} }

// open is an object that may have other members too.
func open(fields ...field) rule {
	return func(v pyjson.Value, path string) error {
		if v.Kind() != pyjson.Object {
			return must(path, "an object")
		}
		for _, f := range fields {
			if member, found := v.Member(f.name); found {
				if err := f.rule(member, path+"/"+f.name); err != nil {
					return err
				}
			} else if f.required {
				return fmt.Errorf("%s/%s is missing", path, f.name)
			}
		}
		return nil
	}
}

// closed is an object with no other members.
func closed(fields ...field) rule {
	return all(open(fields...), func(v pyjson.Value, path string) error {
		for member := range v.Children() {
			if !slices.ContainsFunc(fields, func(f field) bool { return f.name == string(member.Name()) }) {
				return fmt.Errorf("unknown member %.60q", path+"/"+string(member.Name()))
			}
		}
		return nil
	})
}

func at(name string, r rule) rule { return open(required(name, r)) }

func has(names ...string) rule {
	fields := make([]field, len(names))
	for i, name := range names {
		fields[i] = required(name, all())
	}
	return open(fields...)
}

func lacks(names ...string) rule {
	fields := make([]field, len(names))
	for i, name := range names {
		fields[i] = optional(name, func(_ pyjson.Value, path string) error { return must(path, "absent") })
	}
	return open(fields...)
}

func all(rules ...rule) rule {
	return func(v pyjson.Value, path string) error {
		for _, r := range rules {
			if err := r(v, path); err != nil {
				return err
			}
		}
		return nil
	}
}

func when(condition, then rule) rule {
	return func(v pyjson.Value, path string) error {
		if holds := condition(v, path) == nil; holds {
			return then(v, path)
		}
		return nil
	}
}
