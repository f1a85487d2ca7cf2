package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-ci/signoff/internal/ci"
	"github.com/signoff-ci/signoff/internal/fault"
	"github.com/signoff-ci/signoff/internal/version"
	"github.com/signoff-ci/signoff/steps"
)

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, words []string, stdout, stderr io.Writer) fault.Kind {
	out := newConsole(stdout, stderr)
	// Read ahead of the parser, so that even a command line it refuses is answered in JSON.
	out.json = slices.Contains(words, "--json")
	root := rootCommand(out)
	root.SetArgs(words)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		out.fail(err)
	}
	return out.finish()
}

func rootCommand(out *console) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "signoff",
		Short: "Approve an AI agent's OpenShell sandbox before it runs, and verify the run afterwards",
		Long: "Approve an AI agent's OpenShell sandbox before it runs, and verify the run afterwards.\n\n" +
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
	root.PersistentFlags().Bool("json", false, "print one JSON document on standard output")
	root.PersistentFlags().StringVar(&out.runner.Dotenv, "dotenv", "", "also write the outputs to this `FILE`, as "+ci.DotenvPrefix+"NAME=value")

	parents := map[string]*cobra.Command{"": root}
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
		parents[group].AddCommand(stepCommand(name, command, out))
	}
	return root
}

// requireSubcommand makes a missing or misspelt command an error. Cobra would print help and exit 0, which a pipeline
// takes for a pass.
func requireSubcommand(c *cobra.Command) {
	c.Args = cobra.ArbitraryArgs
	c.SuggestionsMinimumDistance = 2
	c.RunE = func(c *cobra.Command, words []string) error {
		if len(words) == 0 {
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

func stepCommand(name string, command steps.Command, out *console) *cobra.Command {
	flags := steps.NewFlags(command.Name)
	run := command.Bind(flags)
	c := &cobra.Command{
		Use:     strings.TrimSpace(name + " " + flags.Synopsis()),
		Short:   command.Summary,
		Long:    strings.TrimSpace(command.Summary + ".\n\n" + command.Details),
		Example: command.Example,
		RunE: func(c *cobra.Command, operands []string) error {
			out.json, _ = c.Flags().GetBool("json")
			out.expect(command.Outputs)
			if err := flags.SetOperands(operands); err != nil {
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
