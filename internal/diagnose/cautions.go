package diagnose

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/result"
)

// cautions lists the reasons to distrust a model.
func cautions(m *model.Model, s *result.Summary) []string {
	if s.LooRMSE == nil {
		return []string{"no row could be held out, so nothing checks the model"}
	}
	list := []string{}
	add := func(condition bool, format string, args ...any) {
		if condition {
			list = append(list, fmt.Sprintf(format, args...))
		}
	}
	const relearn = "a noise or variance that was given may be wrong, and can be learned"
	errorSize, inputs, varies := *cmp.Or(s.RelearnedRMSE, s.LooRMSE), len(m.Dimensions), s.TargetSD > 0
	_, copies := m.Rows.Copies()
	add(!varies, "%s never varies, so the model is a constant", s.Target)
	add(varies && errorSize > 0.9*s.TargetSD,
		"the inputs explain little of %s: its plain mean predicts about as well", s.Target)
	add(varies && s.LinearRMSE != nil && errorSize > 1.15**s.LinearRMSE+1e-4*s.TargetSD,
		"a plain linear fit predicts better; try trend: linear")
	add(s.Rows < max(10, 3*inputs),
		"%s for %s is few, so these figures are rough", prose.Plural(s.Rows, "row"), prose.Plural(inputs, "input"))
	add(varies && *s.Coverage < 0.9-0.5/math.Sqrt(float64(s.Rows)),
		"the 95%% intervals hold for only %.0f%% of the rows; %s", 100**s.Coverage, relearn)
	add(copies > m.Rows.Len()/5, "%d rows have an exact copy, which flatters the leave-one-out error; "+
		"remove the copies, unless they are repeated measurements", copies)
	add(varies && *s.Coverage == 1 && s.Rows >= 200 && s.RelearnedRMSE == nil,
		"the 95%% intervals hold for every row, so are wider than they need be; %s", relearn)
	add(m.Spec.Calibration.Factors().Function > 2, "held-out errors were larger than the kernel and noise account for, "+
		"so the function's error bars were widened %.1f times", m.Spec.Calibration.Factors().Function)
	return list
}
