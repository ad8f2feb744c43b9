package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/names"
)

// goalFlags holds the flags that say what is wanted.
type goalFlags struct {
	aims    []aimWord
	limits  []string
	chance  string
	explore bool
	count   int
	model   string // the path of its file
}

// aimWord is one --maximize, --minimize or --hit, with its text and the number of arguments before it.
type aimWord struct {
	aim   kernfit.Aim
	text  string
	after int
}

// aimFlag adds to one list of aims, which so keeps the order in which they were typed.
type aimFlag struct {
	aim   kernfit.Aim
	goal  *goalFlags
	flags *pflag.FlagSet
}

// onlyTarget is the text of an aim that names no target.
const onlyTarget = "the only target"

func (f aimFlag) Set(text string) error {
	f.goal.aims = append(f.goal.aims, aimWord{f.aim, text, f.flags.NArg()})
	return nil
}

func (aimFlag) String() string { return "" }
func (aimFlag) Type() string   { return "string" }

func (a *app) suggestCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "suggest MODEL --maximize|--minimize|--hit VALUE",
		Short: "Find the best settings, or the next experiments to make",
		Long: `Find the best settings, or the next experiments to make.

The output has the inputs, then the prediction of each target, and with --require
the chance of meeting the limits. Several aims give a spread of trade-offs. Inputs
range as they do in the data, unless told otherwise. Rows of the data with no result
are pending, and rows whose result is "failed" show where not to go.

` + allowedHelp,
		Example: `  kernfit suggest model.kf --maximize --at age=28 --over cement=200:400
  kernfit suggest model.kf --hit 45 --sum sand,clay,silt=100
  kernfit suggest model.kf --minimize=cost --require 'strength>=40' --explore -n 4 -o next.xlsx
  kernfit suggest model.kf --maximize=yield --minimize=waste -n 10`,
	}
	g, flags := &goalFlags{}, command.Flags()
	flags.Var(aimFlag{kernfit.Maximize, g, flags}, "maximize", "make targets as large as can be, as `NAME,NAME`")
	flags.Var(aimFlag{kernfit.Minimize, g, flags}, "minimize", "make targets as small as can be, as `NAME,NAME`")
	flags.Lookup("maximize").NoOptDefVal, flags.Lookup("minimize").NoOptDefVal = onlyTarget, onlyTarget
	flags.Var(aimFlag{kernfit.Hit, g, flags}, "hit", "make a target equal a value, as `[NAME=]VALUE`")
	flags.StringArrayVar(&g.limits, "require", nil, "limit a target, as `'NAME>=VALUE'` or with <=; can be repeated")
	flags.StringVar(&g.chance, "chance", "", "`CHANCE` with which the best settings must meet each limit (default 0.9)")
	flags.BoolVar(&g.explore, "explore", false, "propose experiments to make next, by expected improvement")
	flags.IntVarP(&g.count, "experiments", "n", 0, "number of experiments (default 1), or of trade-offs (default 7)")
	allowed, output := addAllowedFlags(command), flags.StringP("output", "o", "", tableOutputHelp)
	interval, asJSON := intervalFlags(command), jsonFlag(command)
	command.Args = func(command *cobra.Command, args []string) error {
		return arguments("MODEL")(command, g.claim(args))
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, path := command.Context(), g.model
		plan, err := allowed.plan()
		if err != nil {
			return err
		}
		if err := g.check(flags.Changed("experiments")); err != nil {
			return err
		}
		if err := checkOutput(*output, path, allowed.from); err != nil {
			return err
		}
		model, err := a.loadModel(path)
		if err != nil {
			return err
		}
		goal, err := g.goal(model)
		if err != nil {
			return err
		}
		goal.Region, goal.Sums, goal.Choices = plan.Region, plan.Sums, plan.Choices
		if goal.From, err = allowed.candidates(ctx, inputFields(model)); err != nil {
			return err
		}
		s, err := model.Suggest(ctx, goal, a.options(interval.options()...)...)
		if err != nil {
			return err
		}
		return a.writeSuggestion(ctx, s, *output, *asJSON)
	}
	return command
}

// claim gives each aim with no text the argument that follows it, as in --maximize yield, while there are more
// arguments than the model's file. It returns the rest.
func (g *goalFlags) claim(args []string) []string {
	args = slices.Clone(args)
	for i, word := range slices.Backward(g.aims) {
		last := i == len(g.aims)-1 || g.aims[i+1].after > word.after
		if word.text == onlyTarget && last && word.after < len(args) && len(args) > 1 {
			g.aims[i].text = args[word.after]
			args = slices.Delete(args, word.after, word.after+1)
		}
	}
	if len(args) > 0 {
		g.model = args[0]
	}
	return args
}

// check refuses the mistakes that need no model to be seen.
func (g *goalFlags) check(counted bool) error {
	unnamed := func(w aimWord) bool {
		return w.text == onlyTarget || w.aim == kernfit.Hit && !strings.Contains(w.text, "=")
	}
	listed := func(w aimWord) bool { return w.aim != kernfit.Hit && strings.Contains(w.text, ",") }
	several := len(g.aims) > 1 || slices.ContainsFunc(g.aims, listed)
	switch {
	case len(g.aims)+len(g.limits) == 0:
		return usagef("choose one of --maximize, --minimize and --hit VALUE, or give a limit with --require")
	case several && slices.ContainsFunc(g.aims, unnamed):
		return usagef("choose one of --maximize, --minimize and --hit VALUE, " +
			"or name a target for each, as in --maximize=a")
	case counted && g.count < 1:
		return usagef("-n must be at least 1")
	case g.count > 1 && !g.explore && !several:
		return usagef("-n counts experiments or trade-offs, and needs --explore or several aims")
	}
	return nil
}

// goal reads the aims and limits, whose numbers may be in a target's unit.
func (g *goalFlags) goal(model *kernfit.Model) (goal kernfit.Goal, err error) {
	for _, word := range g.aims {
		aims, err := word.objectives(model)
		if err != nil {
			return goal, err
		}
		goal.Aims = append(goal.Aims, aims...)
	}
	for _, flag := range g.limits {
		target, relation, text := cutRelation(flag)
		value, err := cell.ParseNumber(text, targetUnit(model, target))
		if err != nil || relation == kernfit.Equal {
			return goal, usagef("--require %s: write 'NAME>=VALUE' or 'NAME<=VALUE', in quotes", flag)
		}
		goal.Limits = append(goal.Limits, kernfit.Limit{Target: target, Relation: relation, Value: value})
	}
	if g.chance != "" {
		if goal.Chance, err = cell.ParseNumber(g.chance, ""); err != nil || goal.Chance == 0 {
			return goal, usagef("--chance %s: write a chance such as 0.95 or 95%%", g.chance)
		}
	}
	if g.explore {
		goal.Explore = max(g.count, 1)
	} else if len(goal.Aims) > 1 {
		goal.TradeOffs = g.count
	}
	return goal, nil
}

func (w aimWord) objectives(model *kernfit.Model) (aims []kernfit.Objective, err error) {
	if w.aim == kernfit.Hit {
		at := strings.LastIndex(w.text, "=")
		target := strings.TrimSpace(w.text[:max(at, 0)])
		value, err := cell.ParseNumber(w.text[at+1:], targetUnit(model, target))
		if err != nil {
			return nil, usagef("--hit %s: write VALUE or NAME=VALUE, with a finite number", w.text)
		}
		return []kernfit.Objective{{Target: target, Aim: kernfit.Hit, Value: value}}, nil
	}
	targets := list(w.text)
	if w.text == onlyTarget {
		targets = []string{""}
	} else if names.Index(w.text, model.Targets()) >= 0 {
		targets = []string{w.text}
	}
	for _, target := range targets {
		aims = append(aims, kernfit.Objective{Target: target, Aim: w.aim})
	}
	return aims, nil
}

// targetUnit returns the unit of a target, or with no name that of the first.
func targetUnit(model *kernfit.Model, target string) string {
	return model.Each()[max(names.Index(target, model.Targets()), 0)].TargetField().Unit
}

// inputFields lists the inputs that any target uses.
func inputFields(model *kernfit.Model) (fields []kernfit.Field) {
	for _, one := range model.Each() {
		for _, in := range one.Inputs() {
			if !in.Unused {
				fields = append(fields, in.Field)
			}
		}
	}
	return fields
}
