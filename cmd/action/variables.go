package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"

	"github.com/signoff-ci/signoff/internal/ci"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/steps"
	"github.com/signoff-ci/signoff/steps/chain"
)

const (
	variablePrefix = "SIGNOFF_"
	inputPrefix    = variablePrefix + "INPUT_" // how an action.yml hands its inputs over

	// notSet is the default of an action input that has no other. A runner fills in a default only for an input that was
	// left out, so this tells such an input from one whose secret or expression came out empty.
	notSet = "(not set)"
)

// variables is the SIGNOFF_* part of the environment, by name.
type variables map[string]string

func readVariables(environ []string) variables {
	v := variables{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, variablePrefix) && strings.TrimSpace(value) != notSet {
			v[name] = value
		}
	}
	return v
}

// withdrawSecrets keeps signing keys, and inputs, which may hold a password, from every child process.
func (v variables) withdrawSecrets(log *ci.Log) {
	keys := map[string]bool{}
	for name, value := range v {
		if target, ok := strings.CutPrefix(strings.TrimSpace(value), "env://"); ok && strings.HasSuffix(name, "_KEY") {
			value = os.Getenv(target)
		}
		if strings.Contains(value, "PRIVATE KEY-----") {
			log.Hide(value)
			keys[value] = true
		}
	}
	var names []string
	for _, entry := range os.Environ() {
		// Act, and the runners made from it, give a composite action each input as INPUT_NAME too.
		name, value, _ := strings.Cut(entry, "=")
		if keys[value] || strings.HasPrefix(name, inputPrefix) || strings.HasPrefix(name, "INPUT_") {
			names = append(names, name)
		}
	}
	steps.WithdrawSecrets(names...)
}

// variableNames lists where a command's option may be given, strongest first: as an action's input, for this command,
// and for every command that has the option.
func variableNames(command, option string) []string {
	name := ci.VariableName(option)
	return []string{inputPrefix + name, scopedName(command, option), variablePrefix + name}
}

func scopedName(command, option string) string {
	return variablePrefix + ci.VariableName(strings.ReplaceAll(command, " ", "_")+"__"+option)
}

// setting is an option's value in a variable.
type setting struct{ option, variable, text string }

func (v variables) find(command, option string) (setting, bool) {
	for _, name := range variableNames(command, option) {
		if text, ok := v[name]; ok {
			return setting{option, name, strings.TrimSpace(text)}, true
		}
	}
	return setting{}, false
}

// String names the setting as its user knows it.
func (s setting) String() string {
	if strings.HasPrefix(s.variable, inputPrefix) {
		return "the input " + s.option
	}
	return s.variable
}

// values returns the one value, or a list's items, one a line. Key text stays in its variable, and is referred to.
func (s setting) values(list bool) ([]string, error) {
	switch {
	case s.text == "":
		return nil, fault.WithHint(fmt.Errorf("%s is empty", s),
			"if it comes from a secret or an expression, that is not set; to do without --%s, leave it out", s.option)
	case strings.Contains(s.text, "-----BEGIN "):
		return []string{"env://" + s.variable}, nil
	}
	var lines []string
	for line := range strings.Lines(s.text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	if !list && len(lines) > 1 {
		return nil, fmt.Errorf("%s has %d lines, but takes one value", s, len(lines))
	}
	return lines, nil
}

// setFlags gives each flag that the command line left out the value of its variable.
func (v variables) setFlags(command string, flags *pflag.FlagSet) error {
	var problems []error
	flags.VisitAll(func(flag *pflag.Flag) {
		if s, ok := v.find(command, flag.Name); ok && !flag.Changed && flag.Name != "help" {
			problems = append(problems, s.set(flag))
		}
	})
	return errors.Join(problems...)
}

func (s setting) set(flag *pflag.Flag) error {
	if isBool(flag) {
		if s.text == "" {
			return nil // an expression that came out empty: the default holds
		}
		word := strings.ToLower(s.text)
		if !slices.Contains([]string{"true", "false", "1", "0"}, word) {
			return fmt.Errorf("%s: %q is neither true nor false", s, s.text)
		}
		s.text = word
	}
	values, err := s.values(isList(flag))
	for _, value := range values {
		if err := flag.Value.Set(value); err != nil {
			return fmt.Errorf("%s: %q: %w", s, value, err)
		}
	}
	flag.Changed = true
	return err
}

func isBool(flag *pflag.Flag) bool { return flag.Value.Type() == "bool" }

func isList(flag *pflag.Flag) bool {
	_, ok := flag.Value.(pflag.SliceValue)
	return ok
}

// operands adds to words the operands that the command line left out.
func (v variables) operands(flags *steps.Flags, words []string) ([]string, error) {
	var problems []error
	for _, operand := range flags.Operands[min(len(words), len(flags.Operands)):] {
		s, ok := v.find(flags.Name(), operand.Name)
		if !ok {
			break
		}
		values, err := s.values(operand.Many != nil)
		words, problems = append(words, values...), append(problems, err)
	}
	return words, errors.Join(problems...)
}

// refuseBlankRun reports a run id that came out empty, with which verify would accept the evidence of any run.
func (v variables) refuseBlankRun() error {
	if id, given := v[ci.RunIDVariable]; given && strings.TrimSpace(id) == "" {
		return fault.WithHint(fmt.Errorf("%s is empty", ci.RunIDVariable), "give it a value that every job of one pipeline shares")
	}
	return nil
}

// refuseScoped reports a variable for one step of the chain, which gives each option to all of its steps or to none.
func (v variables) refuseScoped(command string, known map[string][]string) error {
	for step, options := range known {
		for _, option := range options {
			name := scopedName(step, option)
			if _, given := v[name]; given && command == chain.Name && chain.Runs(step) {
				return fault.WithHint(fmt.Errorf("%s is not read by the chain", name), "give --%s to the chain, or run %s by itself", option, step)
			}
		}
	}
	return nil
}

// refuseMisspelt reports a variable that no command reads but is nearly one that this command does, since the check that
// it was meant to switch on would silently stay off. Other names are the user's own.
func (v variables) refuseMisspelt(command string, known map[string][]string) error {
	read := map[string]bool{}
	for other, options := range known {
		for _, option := range options {
			for _, name := range variableNames(other, option) {
				read[name] = true
			}
		}
	}
	for _, value := range append(slices.Collect(maps.Values(v)), os.Args...) {
		if _, target, ok := strings.Cut(value, "env://"); ok {
			read[strings.TrimSpace(target)] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v)) {
		for _, option := range known[command] {
			// Short names are too near to one another, and to SIGNOFF_KEY2.
			for _, meant := range variableNames(command, option) {
				if !read[name] && len(option) > 6 && levenshtein.ComputeDistance(name, meant) <= 2 {
					return fault.WithHint(fmt.Errorf("%s is not an option", name), "did you mean %s?", meant)
				}
			}
		}
	}
	return nil
}
