package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/version"
	"github.com/signoff-ci/signoff/steps"
)

// commandInput is the input with which the action of a group, such as policy, picks one of its commands.
const commandInput = "command"

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, words []string, stdout, stderr io.Writer) fault.Kind {
	out, vars := newConsole(stdout, stderr), readVariables(os.Environ())
	root := rootCommand(out, vars)
	// Read ahead of the parser, so that even a command line it refuses is answered in JSON.
	own := words
	if dash := slices.Index(words, "--"); dash >= 0 {
		own = words[:dash]
	}
	out.json = slices.Contains(own, "--json")
	if len(words) == 1 && groups[words[0]] != "" {
		// As a flag, --help would pass without checking anything.
		if s, ok := vars.find(words[0], commandInput); ok && strings.HasPrefix(s.variable, inputPrefix) && !strings.HasPrefix(s.text, "-") {
			words = append(words, strings.ToLower(s.text))
		}
	}
	root.SetArgs(words)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Before the parser, whose errors quote what they refuse.
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "PRIVATE KEY-----") }) {
		out.fail(fault.WithHint(errors.New("an argument looks like a key, and other processes can read a command line"),
			"give its path, or put it in a variable and write env://NAME"))
	} else if err := root.ExecuteContext(ctx); err != nil {
		out.fail(err)
	}
	return out.finish()
}

func rootCommand(out *console, vars variables) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "signoff",
		Short: "Approve an AI agent's OpenShell sandbox before it runs, and verify the run afterwards",
		Long: "Approve an AI agent's OpenShell sandbox before it runs, and verify the run afterwards.\n\n" +
			"Every option can also be a variable: --expect-image is SIGNOFF_EXPECT_IMAGE.\n" +
			"Exit codes: 0 passed, 1 a check refused, 2 bad usage or unreadable input, 3 could not check.",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	requireSubcommand(root)
	root.SetVersionTemplate("signoff {{.Version}}\n")
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fault.WithHint(err, "see %s --help", c.CommandPath())
	})
	out.declare(root.PersistentFlags())

	parents := map[string]*cobra.Command{"": root}
	options := map[string][]string{} // of every command, by the time one runs
	for _, command := range commands() {
		group, name, nested := strings.Cut(command.Name, " ")
		if !nested {
			group, name = "", command.Name
		}
		if parents[group] == nil {
			parents[group] = &cobra.Command{Use: group, Short: groups[group]}
			requireSubcommand(parents[group])
			root.AddCommand(parents[group])
		}
		parents[group].AddCommand(stepCommand(name, command, out, vars, options))
	}
	return root
}

// requireSubcommand makes a missing or misspelt command an error. Cobra would print help and exit 0, which a pipeline
// takes for a pass.
func requireSubcommand(c *cobra.Command) {
	c.Args = cobra.ArbitraryArgs
	c.SuggestionsMinimumDistance = 2
	c.RunE = func(c *cobra.Command, words []string) error {
		if len(words) == 0 || words[0] == "" {
			c.PrintErr(c.UsageString())
			return errors.New("no command given")
		}
		err := fmt.Errorf("unknown command %q", words[0])
		if near := c.SuggestionsFor(words[0]); len(near) > 0 {
			return fault.WithHint(err, "did you mean %s %s?", c.CommandPath(), near[0])
		}
		return fault.WithHint(err, "see %s --help", c.CommandPath())
	}
}

func stepCommand(name string, command steps.Command, out *console, vars variables, options map[string][]string) *cobra.Command {
	flags := steps.NewFlags(command.Name)
	run := command.Bind(flags)
	options[command.Name] = optionNames(flags)
	c := &cobra.Command{
		Use:     strings.TrimSpace(name + " " + flags.Synopsis()),
		Short:   command.Summary,
		Long:    strings.TrimSpace(command.Summary + ".\n\n" + command.Details),
		Example: command.Example,
		RunE: func(c *cobra.Command, words []string) error {
			out.expect(command.Outputs)
			if command.Name != "guard" { // which runs in the sandbox, and hands the agent its environment as it is
				vars.withdrawSecrets(out.runner.Log)
			}
			words, err := vars.operands(flags, words)
			err = errors.Join(err, vars.setFlags(command.Name, c.Flags()),
				vars.refuseBlankRun(), vars.refuseScoped(command.Name, options), vars.refuseMisspelt(command.Name, options))
			if err != nil {
				return err
			}
			if err := flags.SetOperands(words); err != nil {
				return err
			}
			result, err := run(c.Context(), out.env())
			if err != nil {
				return err
			}
			return out.print(result)
		},
	}
	c.Flags().SortFlags = false
	c.Flags().AddFlagSet(flags.FlagSet)
	return c
}

func optionNames(flags *steps.Flags) []string {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, operand := range flags.Operands {
		names = append(names, operand.Name)
	}
	return names
}
