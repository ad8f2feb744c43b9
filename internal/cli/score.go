package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
)

func (a *app) scoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "score MODEL DATA",
		Short: "Measure a model's errors on rows with a known target",
		Args:  arguments("MODEL", "DATA"),
	}
	interval, reading, asJSON := intervalFlags(command), tableFlags(command), jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		model, err := a.loadModel(args[0])
		if err != nil {
			return err
		}
		targets := model.Each()
		reading.Once, reading.Expect = len(targets) == 1, columnsOf(model)
		return withTable(args[1], reading, func(data *source.Source) error {
			var scores []*kernfit.Score
			for _, one := range targets {
				score, err := one.Score(command.Context(), data, a.options(interval.options()...)...)
				if err != nil && len(targets) > 1 {
					err = fmt.Errorf("%s: %w", one.Target(), err)
				}
				if err != nil {
					return naming(data.Name(), err)
				}
				a.warnOf(score.Warnings, "did not count")
				scores = append(scores, score)
			}
			return a.summarize(*asJSON, byTarget(scores), func(p *page) { writeScores(p, scores) })
		})
	}
	return command
}

// columnsOf names those that a table of rows with known targets is expected to have.
func columnsOf(model *kernfit.Model) []string {
	names := model.Targets()
	for _, field := range model.Fields() {
		names = append(names, field.Name)
	}
	return names
}

func writeScores(p *page, scores []*kernfit.Score) {
	for k, s := range scores {
		if k > 0 {
			p.line("")
		}
		if len(scores) > 1 {
			p.line("target\t%s", s.Target)
		}
		if p.line("rows\t%d", s.Rows); s.Bounds > 0 {
			p.line("bounds\t%d", s.Bounds)
		}
		if c := s.PassFail; c != nil {
			p.line("accuracy\t%.4g\nbase_rate\t%.4g", c.Accuracy, c.BaseRate)
			p.line("log_loss\t%.6g\nnull_log_loss\t%.6g\nbrier\t%.6g", c.LogLoss, c.NullLogLoss, c.Brier)
			continue
		}
		p.line("rmse\t%.6g\nmae\t%.6g\nr2\t%s", s.RMSE, s.MAE, optional(s.R2, "none"))
		if c := s.Counts; c != nil {
			p.line("deviance\t%.6g\nnull_deviance\t%.6g", c.Deviance, c.NullDeviance)
		}
		p.line("nlpd\t%.6g\ncoverage\t%.4g", s.NLPD, s.Coverage)
	}
}
