package cli

import (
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
	} else if len(s.Importance) > 0 {
		basis += " and " + count(len(s.Importance), "input", "inputs")
	}
	p.line("%s, from %s (%s, by %s)\n", s.Target, basis, method, s.Solver)
	if s.LooRMSE != nil {
		beside := "guessing the mean: " + figure(s.TargetSD)
		if s.LinearRMSE != nil {
			beside = "a linear fit: " + figure(*s.LinearRMSE) + ", " + beside
		}
		p.line("  leave-one-out error\t%s%s (%s)", figure(*s.LooRMSE), estimated(s, "loo_rmse"), beside)
		if s.RelearnedRMSE != nil && *s.RelearnedRMSE > 1.05**s.LooRMSE {
			p.line("  expect on new rows\t%s (with the kernel, too, learned without the row)", figure(*s.RelearnedRMSE))
		}
		p.line("  95%% intervals hold\tfor %.0f%% of left-out rows%s", 100**s.Coverage, estimated(s, "coverage"))
	}
	if s.Spec.Transform == "log" {
		p.line("  noise (sd)\t%s%%", figure(100*s.NoiseSD))
	} else {
		p.line("  noise (sd)\t%s", figure(s.NoiseSD))
	}
	label, shown := "inputs that matter", 0
	for _, in := range s.Importance {
		if in.Share < 0.01 || shown == 8 {
			break
		}
		p.line("  %s\t%3.0f%%  %s", label, 100*in.Share, in.Input)
		label, shown = "", shown+1
	}
	if rest := s.Importance[shown:]; len(rest) > 0 && shown > 0 {
		p.line("  the rest\t%s", theRest(rest))
	}
	if len(s.Unused) > 0 {
		p.line("  left out\t%s", firstOf(s.Unused))
	}
	if len(s.Cautions) == 0 {
		p.line("  to distrust\tnothing found")
	}
	for i, caution := range s.Cautions {
		p.line("  %s\t%s", []string{"to distrust", ""}[min(i, 1)], caution)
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
