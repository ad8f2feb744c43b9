package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
)

// goalFlags holds the flags that make a [kernfit.Goal].
type goalFlags struct {
	maximize, minimize, explore bool
	hit                         float64
	experiments                 int
	sums                        []string
	where                       *region
}

func (a *app) suggestCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "suggest MODEL --maximize|--minimize|--hit VALUE",
		Short: "Find the best settings, or the next experiments to make",
		Long: `Find the best settings, or the next experiments to make.

The output has the inputs, then COL_mean, COL_sd, COL_lower and COL_upper. Inputs
range as they do in the data, unless --at or --over says otherwise. Settings that
the data support are preferred to those where the model can only guess.`,
		Example: `  kernfit suggest model.kf --maximize --at age=28 --over cement=200:400
  kernfit suggest model.kf --hit 45 --sum sand,clay,silt=100
  kernfit suggest model.kf --minimize --explore -n 4 -o next.xlsx`,
		Args: arguments("MODEL"),
	}
	g, flags := goalFlags{where: settingFlags(command)}, command.Flags()
	flags.BoolVar(&g.maximize, "maximize", false, "make the target as large as it can be")
	flags.BoolVar(&g.minimize, "minimize", false, "make the target as small as it can be")
	flags.Float64Var(&g.hit, "hit", 0, "make the target equal to a `VALUE`")
	flags.StringArrayVar(&g.sums, "sum", nil, "make inputs add up to a total, as `NAME,NAME=TOTAL`; can be repeated")
	flags.BoolVar(&g.explore, "explore", false, "propose experiments to make next, by expected improvement")
	flags.IntVarP(&g.experiments, "experiments", "n", 1, "number of experiments to propose, with --explore")
	output := flags.StringP("output", "o", "", "file to write, in the format of its ending (default: CSV on standard output)")
	interval, asJSON := intervalFlags(command), jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		goal, err := g.goal(flags.Changed("hit"))
		if err != nil {
			return err
		}
		if err := checkOutput(*output, args...); err != nil {
			return err
		}
		model, err := a.loadModel(args[0])
		if err != nil {
			return err
		}
		s, err := model.Suggest(command.Context(), goal, a.options(interval.options()...)...)
		if err != nil {
			return err
		}
		for _, note := range s.Notes {
			a.warn("%s", note)
		}
		a.warnOf(s.Warnings, "no prediction")
		if !*asJSON || *output != "" && *output != "-" {
			err = a.writeTable(command.Context(), *output, s.Settings, source.ResultNames(model.Target(), false), source.Results(&s.Prediction, false))
		}
		if err != nil || !*asJSON {
			return err
		}
		return a.summarize(true, suggestionSummary(model.Target(), s), nil)
	}
	return command
}

// goal reads the flags as the library takes them.
func (g *goalFlags) goal(hit bool) (goal kernfit.Goal, err error) {
	aims := 0
	for aim, chosen := range map[kernfit.Aim]bool{kernfit.Maximize: g.maximize, kernfit.Minimize: g.minimize, kernfit.Hit: hit} {
		if chosen {
			goal.Aim, goal.Value, aims = aim, g.hit, aims+1
		}
	}
	switch {
	case aims != 1:
		return goal, usagef("choose one of --maximize, --minimize and --hit VALUE")
	case g.experiments < 1:
		return goal, usagef("-n must be at least 1")
	case g.explore:
		goal.Explore = g.experiments
	case g.experiments > 1:
		return goal, usagef("-n counts experiments, and needs --explore")
	}
	for _, flag := range g.sums {
		inputs, text, _ := strings.Cut(flag, "=")
		total, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return goal, usagef("--sum %s: write NAME,NAME=TOTAL", flag)
		}
		goal.Sums = append(goal.Sums, kernfit.Sum{Inputs: strings.Split(inputs, ","), Total: total})
	}
	goal.Region, err = g.where.settings()
	return goal, err
}

// suggestionSummary is a suggestion as JSON has it.
func suggestionSummary(target string, s *kernfit.Suggestion) any {
	type row struct {
		Settings map[string]any `json:"settings"`
		Mean     float64        `json:"mean"`
		SD       float64        `json:"sd"`
		Lower    float64        `json:"lower"`
		Upper    float64        `json:"upper"`
	}
	rows := make([]row, len(s.Mean))
	for i := range rows {
		rows[i] = row{map[string]any{}, s.Mean[i], s.SD[i], s.Lower[i], s.Upper[i]}
		for _, c := range s.Settings.Columns {
			switch {
			case c.Labels != nil:
				rows[i].Settings[c.Name] = c.Labels[i]
			case c.Times != nil:
				rows[i].Settings[c.Name] = c.Times[i]
			default:
				rows[i].Settings[c.Name] = c.Numbers[i]
			}
		}
	}
	return struct {
		Target      string   `json:"target"`
		Suggestions []row    `json:"suggestions"`
		Missed      bool     `json:"missed"`
		Notes       []string `json:"notes"`
	}{target, rows, s.Missed, append([]string{}, s.Notes...)}
}
