package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/kernfit/kernfit"
)

// inspection is what inspect shows of one target.
type inspection struct {
	*kernfit.Summary
	*kernfit.Spectrum
	*kernfit.Sensitivity
}

// inspector holds the flags that add to an inspection.
type inspector struct {
	spectrum, path, sobol bool
	where                 *region
}

func (a *app) inspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's figures and its learned spec",
		Args:  arguments("MODEL"),
	}
	var i inspector
	command.Flags().BoolVar(&i.spectrum, "spectrum", false, "add the eigenvalues, rank and condition numbers")
	command.Flags().BoolVar(&i.path, "path", false, "add the fit at each gamma, from too little to too much")
	command.Flags().BoolVar(&i.sobol, "sobol", false, "add each input's share of the variance, alone and in all")
	i.where = settingFlags(command)
	i.where.varyFlag(command)
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if !i.sobol && len(i.where.at)+len(i.where.over)+len(i.where.vary) > 0 {
			return usagef("--at, --over and --vary apply to --sobol")
		}
		model, err := a.loadModel(args[0])
		if err != nil {
			return err
		}
		var all []inspection
		for _, one := range model.Each() {
			shown, err := i.inspect(command.Context(), one, a.options())
			if err != nil {
				return err
			}
			all = append(all, shown)
		}
		return a.summarize(*asJSON, byTarget(all), func(p *page) {
			for _, shown := range all {
				i.describe(p, shown)
				p.line("")
			}
			p.line("The learned spec:\n\n%s", strings.TrimSpace(model.Spec().String()))
		})
	}
	return command
}

func (i *inspector) inspect(ctx context.Context, one *kernfit.Model, options []kernfit.Option) (inspection, error) {
	var shown inspection
	if i.sobol {
		variation, err := i.where.variation(one)
		if err != nil {
			return shown, err
		}
		if shown.Sensitivity, err = one.Sobol(ctx, variation, options...); err != nil {
			return shown, err
		}
	}
	// The spectrum ends on one core, so the summary runs beside it.
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		shown.Summary, err = one.Summary(ctx, options...)
		return err
	})
	group.Go(func() (err error) {
		if i.path {
			shown.Spectrum, err = one.Path(ctx, nil, options...)
		} else if i.spectrum {
			shown.Spectrum, err = one.Spectrum(ctx, options...)
		}
		return err
	})
	err := group.Wait()
	return shown, err
}

func (i *inspector) describe(p *page, shown inspection) {
	verdict(p, shown.Summary)
	figures(p, shown.Summary)
	if i.spectrum {
		spectrum(p, shown.Spectrum)
	}
	if i.path {
		path(p, shown.Spectrum)
	}
	if i.sobol {
		sobol(p, shown.Sensitivity)
	}
}

func sobol(p *page, s *kernfit.Sensitivity) {
	p.line("\n  share of the variance\talone (first)\tin all (total)")
	for _, in := range s.Indices {
		p.line("  %s\t%.3f ± %.3f\t%.3f ± %.3f", in.Input, in.First, in.FirstSD, in.Total, in.TotalSD)
	}
	for _, pair := range s.Interactions {
		p.line("  %s with %s\t\t%.3f ± %.3f", pair.Inputs[0], pair.Inputs[1], pair.Share, pair.SD)
	}
}

func figures(p *page, s *kernfit.Summary) {
	p.line("\n  rows\t%d\n  solver\t%s", s.Rows, s.Solver)
	for _, f := range []struct {
		key   string
		value *float64
	}{
		{"gamma", &s.Gamma}, {"log_evidence", &s.LogEvidence}, {"loo_rmse", s.LooRMSE}, {"rkhs_norm", s.Norm},
		{"empirical_error", &s.EmpiricalError},
	} {
		p.line("  %s\t%s%s", f.key, optional(f.value, "none"), estimated(s, f.key))
	}
	for _, note := range s.Notes {
		p.line("  note\t%s", note)
	}
}

func sampled(p *page, s *kernfit.Spectrum) {
	if s.Sampled > 0 {
		p.line("  This is an estimate, from %d of the rows.", s.Sampled)
	}
}

func spectrum(p *page, s *kernfit.Spectrum) {
	const ends = 5
	var values []string
	for i := range s.Eigenvalues {
		if i < ends || i >= len(s.Eigenvalues)-ends {
			values = append(values, figure(s.Eigenvalues[i]))
		} else if i == ends {
			values = append(values, "...")
		}
	}
	p.line("\n  eigenvalues\t%s", strings.Join(values, " "))
	p.line("  rank\t%d of %d", s.Rank, len(s.Eigenvalues))
	p.line("  condition\t%s", optional(s.Condition, "singular"))
	p.line("  condition_regularized\t%s\n", optional(s.RegularizedCondition, "singular"))
	without := "without bound"
	if s.Condition != nil {
		without = "up to " + figure(*s.Condition) + " times"
	}
	switch {
	case s.RegularizedCondition == nil:
		p.line("  Noise in the data can be magnified %s in the weights. The pseudoinverse drops\n"+
			"  only what is lost to rounding, so allow some noise unless the data are exact.", without)
	case s.Condition != nil && *s.RegularizedCondition == *s.Condition:
		p.line("  Noise in the data can be magnified %s in the weights.", without)
	default:
		p.line("  Noise in the data can be magnified up to %s times in the weights.\n"+
			"  With no regularization it could be magnified %s.", figure(*s.RegularizedCondition), without)
	}
	sampled(p, s)
}

func path(p *page, s *kernfit.Spectrum) {
	best := 0
	for i, at := range s.Path {
		if at.LooRMSE < s.Path[best].LooRMSE {
			best = i
		}
	}
	p.line("\n  gamma\tempirical_error\trkhs_norm\tloo_rmse\tgcv\tdegrees_of_freedom\tcondition")
	for i, at := range s.Path {
		mark := ""
		if i == best {
			mark = "   <- least loo_rmse"
		}
		p.line("  %.2e\t%.4g\t%.4g\t%.4g\t%.4g\t%.1f\t%.3g%s",
			at.Gamma, at.EmpiricalError, at.Norm, at.LooRMSE, at.GCV, at.Freedom, at.Condition, mark)
	}
	sampled(p, s)
}
