package cli

import (
	"github.com/spf13/cobra"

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
		reading.Once = true
		return withTable(args[1], reading, func(data *source.Source) error {
			score, err := model.Score(command.Context(), data, a.options(interval.options()...)...)
			if err != nil {
				return naming(data.Name(), err)
			}
			a.warnOf(score.Warnings, "did not count")
			return a.summarize(*asJSON, score, func(p *page) {
				p.line("rows\t%d\nrmse\t%.6g\nmae\t%.6g\nr2\t%s", score.Rows, score.RMSE, score.MAE, optional(score.R2, "none"))
				p.line("nlpd\t%.6g\ncoverage\t%.4g", score.NLPD, score.Coverage)
			})
		})
	}
	return command
}
