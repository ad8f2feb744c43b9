package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit"
)

// verdict says, in a few lines, how good a model is.
func verdict(p *page, s *kernfit.Summary) {
	method := "exact"
	if !s.Exact {
		method = "approximate"
	}
	basis := count(s.Rows, "row", "rows")
	if s.Rows == 0 && s.Exact {
		basis = "facts alone"
	} else {
		basis += " and " + count(s.Inputs, "input", "inputs")
	}
	p.line("%s, from %s (%s, by %s)\n", s.Target, basis, method, s.Solver)
	if s.ExpectedRMSE != nil {
		writeErrors(p, s)
	}
	writeNoise(p, s)
	coefficients(p, s.Parameters)
	writeImportance(p, s.Importance)
	if len(s.Unused) > 0 {
		p.line("  left out\t%s", firstOf(s.Unused))
	}
	p.list("chosen", s.Choices)
	if p.list("to distrust", s.Cautions); len(s.Cautions) == 0 {
		p.line("  to distrust\tnothing found")
	}
}

// list writes some lines under one label.
func (p *page) list(label string, lines []string) {
	for _, line := range lines {
		p.line("  %s\t%s", label, line)
		label = ""
	}
}

// amount writes a figure in the target's units.
func amount(s *kernfit.Summary, v float64) string { return strings.TrimSpace(figure(v) + " " + s.Unit) }

func writeErrors(p *page, s *kernfit.Summary) {
	if c := s.PassFail; c != nil {
		p.line("  expected accuracy\t%.0f%% for %s (guessing the commoner outcome: %.0f%%)",
			100*c.Accuracy, s.ExpectedFor, 100*max(c.BaseRate, 1-c.BaseRate))
		p.line("  log loss\t%s (guessing the base rate of %.0f%%: %s)",
			figure(c.LogLoss), 100*c.BaseRate, figure(c.NullLogLoss))
		p.line("  Brier score\t%s (guessing the base rate: %s)", figure(c.Brier), figure(c.BaseRate*(1-c.BaseRate)))
		return
	}
	p.line("  expected error\t%s for %s%s (guessing the mean: %s)",
		amount(s, *s.ExpectedRMSE), s.ExpectedFor, estimated(s, "expected_rmse"), figure(s.TargetSD))
	if f := s.Forecast; f != nil {
		p.line("  forecast error\t%s over the %d steps after the last %s", amount(s, f.RMSE), f.Steps, f.Input)
	}
	beside := ""
	if s.LinearRMSE != nil {
		beside = " (a linear fit: " + figure(*s.LinearRMSE) + ")"
	}
	p.line("  leave-one-out error\t%s%s%s", amount(s, *s.LooRMSE), estimated(s, "loo_rmse"), beside)
	if c := s.Counts; c != nil {
		p.line("  Poisson deviance\t%s (guessing the mean: %s)", figure(c.Deviance), figure(c.NullDeviance))
	}
	worst := ""
	if len(s.ByRegion) > 0 {
		least := slices.MinFunc(s.ByRegion, func(a, b kernfit.RegionCoverage) int {
			return cmp.Compare(a.Coverage, b.Coverage)
		})
		worst = fmt.Sprintf(" (least where %s: %.0f%%)", least.Region, 100*least.Coverage)
	}
	p.line("  95%% intervals hold\tfor %.0f%% of left-out rows%s%s", 100**s.Coverage, estimated(s, "coverage"), worst)
}

func writeNoise(p *page, s *kernfit.Summary) {
	switch {
	case s.PassFail != nil:
	case s.Counts != nil:
		p.line("  noise (sd)\t%s%%, beside that of counting", figure(100*s.NoiseSD))
	case s.Spec.Transform == "log":
		p.line("  noise (sd)\t%s%%", figure(100*s.NoiseSD))
	default:
		p.line("  noise (sd)\t%s", amount(s, s.NoiseSD))
	}
}

func writeImportance(p *page, inputs []kernfit.Importance) {
	var lines []string
	for _, in := range inputs {
		if in.Share < 0.01 || len(lines) == 8 {
			break
		}
		lines = append(lines, fmt.Sprintf("%3.0f%%  %s", 100*in.Share, in.Input))
	}
	if p.list("inputs that matter", lines); len(lines) > 0 && len(lines) < len(inputs) {
		p.line("  the rest\t%s", theRest(inputs[len(lines):]))
	}
}

func estimated(s *kernfit.Summary, key string) string {
	if slices.Contains(s.Estimates, key) {
		return ", estimated"
	}
	return ""
}

func theRest(inputs []kernfit.Importance) string {
	var names []string
	share := 0.0
	for _, in := range inputs {
		names, share = append(names, in.Input), share+in.Share
	}
	return fmt.Sprintf("%3.0f%%  %s", 100*share, firstOf(names))
}

func firstOf(names []string) string {
	if len(names) > 4 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}
