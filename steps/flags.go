package steps

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/signoff-ci/signoff/internal/fault"
)

// Flags is where a step declares its options, once, for the command line, the environment, action.yml and the docs.
// A `WORD` in back quotes in a help text names the flag's value.
type Flags struct {
	*pflag.FlagSet
	Operands []Operand
	required []string
	trailing string // the flag that takes words left over
}

// Operand is a value given by position.
type Operand struct {
	Name string // as an action input and, in capitals, in help
	Help string
	One  *string   // where it goes, or
	Many *[]string // where it and all that follow go; at least one is needed
}

// NewFlags returns an empty set.
func NewFlags(command string) *Flags {
	set := pflag.NewFlagSet(command, pflag.ContinueOnError)
	set.SortFlags = false
	set.SetOutput(io.Discard)
	return &Flags{FlagSet: set}
}

// Require marks flags that the step cannot run without.
func (f *Flags) Require(names ...string) { f.required = append(f.required, names...) }

// IsRequired reports whether [Flags.Require] named the flag.
func (f *Flags) IsRequired(name string) bool { return slices.Contains(f.required, name) }

// Operand declares the next positional value.
func (f *Flags) Operand(o Operand) { f.Operands = append(f.Operands, o) }

var plainWord = regexp.MustCompile(`^[\w./-]{0,30}$`)

// SetOperands hands out the words that are not flags.
func (f *Flags) SetOperands(words []string) error {
	for _, o := range f.Operands {
		switch {
		case len(words) == 0 || words[0] == "":
			return f.usageError("%s is missing: %s", strings.ToUpper(o.Name), o.Help)
		case o.Many != nil:
			*o.Many, words = words, nil
		default:
			*o.One, words = words[0], words[1:]
		}
	}
	for _, word := range words {
		if !f.Changed(f.trailing) {
			if !plainWord.MatchString(word) {
				return f.usageError("unexpected argument, not shown since it may be a secret that lost its flag")
			}
			return f.usageError("unexpected argument %q", word)
		}
		if err := f.Set(f.trailing, word); err != nil {
			return err
		}
	}
	return nil
}

// FilesVar declares a list of files. The flag may be repeated, or followed by many, as a shell's wildcard gives them.
func (f *Flags) FilesVar(p *[]string, name, help string) {
	f.StringArrayVar(p, name, nil, help)
	f.trailing = name
}

// Validate refuses a flag that is missing, or given but empty: an unset variable must never turn a check off.
func (f *Flags) Validate() error {
	var problems []error
	f.VisitAll(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		blank := len(values) == 0 || slices.ContainsFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" })
		if flag.Changed && blank {
			problems = append(problems, fmt.Errorf("--%s is empty; if it comes from a variable or secret, that is not set", flag.Name))
		} else if !flag.Changed && f.IsRequired(flag.Name) {
			_, help := pflag.UnquoteUsage(flag)
			problems = append(problems, fmt.Errorf("--%s is required: %s", flag.Name, help))
		}
	})
	if len(problems) == 0 {
		return nil
	}
	return f.usageError("%w", errors.Join(problems...))
}

func (f *Flags) usageError(format string, args ...any) error {
	return fault.WithHint(fmt.Errorf(format, args...), "see signoff %s --help", f.Name())
}

// Synopsis returns the operands as help shows them.
func (f *Flags) Synopsis() string {
	var words []string
	for _, o := range f.Operands {
		word := strings.ToUpper(strings.ReplaceAll(o.Name, "-", "_"))
		if o.Many != nil {
			word += "..."
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
