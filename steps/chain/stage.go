package chain

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/signoff-ci/signoff/steps"
)

// stage is a step with its own set of options.
type stage struct {
	link
	outputs []steps.Output
	flags   *steps.Flags
	run     steps.Runner
}

func newStages(all []steps.Command) []*stage {
	var stages []*stage
	for _, l := range links {
		for _, command := range all {
			if command.Name == l.command {
				flags := steps.NewFlags(command.Name)
				stages = append(stages, &stage{link: l, outputs: command.Outputs, flags: flags, run: command.Bind(flags)})
			}
		}
	}
	return stages
}

// outputs returns every stage's outputs. Of two with one name, the later stage's counts.
func outputs(stages []*stage) []steps.Output {
	var all []steps.Output
	for _, s := range stages {
		for _, output := range s.outputs {
			all = append(slices.DeleteFunc(all, func(o steps.Output) bool { return o.Name == output.Name }), output)
		}
	}
	return all
}

// declare gives the chain each option of its stages, once.
func (c *chain) declare() {
	c.flags.StringArrayVar(&c.steps, "steps", []string{defaultSteps},
		"the `STEPS` to run, with commas between them, from: "+strings.Join(c.names(), ", "))
	var order []string
	shared := map[string]*sharedFlag{}
	for _, s := range c.stages {
		s.flags.VisitAll(func(flag *pflag.Flag) {
			if slices.Contains(s.omit, flag.Name) {
				return
			}
			if shared[flag.Name] == nil {
				shared[flag.Name], order = &sharedFlag{}, append(order, flag.Name)
			}
			shared[flag.Name].add(s.name, flag)
		})
	}
	for _, name := range order {
		c.flags.AddFlag(shared[name].flag())
	}
}

// sharedFlag sets one option in every stage that has it.
type sharedFlag struct {
	stages []string
	flags  []*pflag.Flag
}

func (f *sharedFlag) add(stage string, flag *pflag.Flag) {
	f.stages, f.flags = append(f.stages, stage), append(f.flags, flag)
}

func (f *sharedFlag) flag() *pflag.Flag {
	flag := *f.flags[0]
	flag.Usage = strings.Join(f.stages, ", ") + ": " + flag.Usage
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		flag.Value = sharedList{f, list}
	} else {
		flag.Value = f
	}
	return &flag
}

func (f *sharedFlag) String() string { return f.flags[0].Value.String() }
func (f *sharedFlag) Type() string   { return f.flags[0].Value.Type() }
func (f *sharedFlag) Set(text string) error {
	for _, flag := range f.flags {
		if err := flag.Value.Set(text); err != nil {
			return err
		}
		flag.Changed = true
	}
	return nil
}

type sharedList struct {
	*sharedFlag
	pflag.SliceValue
}
