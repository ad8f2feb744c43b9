package diagnose

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
)

// linearError is the leave-one-out error of least squares on the inputs, with a term
// for each level of a small category. A row of leverage h misses by its residual over 1 - h.
func linearError(m *model.Model) *float64 {
	const mostTerms = 400
	if m.Spec.Measures != nil || m.Spec.IsAngle(m.Target()) {
		return nil
	}
	rows := m.Rows.Sample(plan.MostLinearRows)
	n, filled := rows.Len(), m.Fill(rows.Inputs)
	terms := slices.Repeat([]float64{1}, n)
	for _, c := range m.Schema.Used() {
		in, column := m.Schema.Inputs[c], filled.Column(c)
		if in.Kind != frame.Categorical {
			for _, v := range column {
				terms = append(terms, v-in.Center)
			}
		}
		for level := 1; level < len(in.Levels) && len(in.Levels) <= min(50, n/4); level++ {
			for _, code := range column {
				terms = append(terms, max(0, 1-math.Abs(code-float64(level))))
			}
		}
	}
	count := len(terms) / n
	if count >= n || count > mostTerms {
		return nil
	}
	trend := solve.NewTrend(dense.Matrix{Data: terms, Rows: count, Cols: n, Stride: n})
	_, residuals := trend.Fit(rows.Targets())
	var errors []float64
	for i, residual := range residuals {
		free := 1.0
		for k := range trend.Rank() {
			free -= trend.Basis.At(k, i) * trend.Basis.At(k, i)
		}
		if free > 1e-9 {
			errors = append(errors, residual/free)
		}
	}
	return new(stats.RMS(errors))
}
