package diagnose

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/holdout"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// leastRegion is the fewest rows whose coverage is worth telling.
const leastRegion = 30

// cover finds the coverage of all the rows held apart, and of each region.
func (v *verdict) cover() {
	m, held, covered := v.model, v.apart.HeldOut, v.covered()
	v.Coverage = new(share(covered))
	means := make([]float64, len(held.Rows))
	for k, l := range held.Latents {
		means[k] = l.Mean
	}
	v.coverEnds("the prediction", means, covered)
	for _, important := range v.Importance[:min(len(v.Importance), 3)] {
		c := slices.Index(m.Schema.InputNames(), important.Input)
		in, values := m.Schema.Inputs[c], problem.Pick(m.Rows.Inputs.Column(c), held.Rows)
		if in.Kind != frame.Categorical {
			v.coverEnds(in.Name, values, covered)
			continue
		}
		for code, level := range in.Levels[:min(len(in.Levels), 50)] {
			v.coverWhere(in.Name+" is "+level, covered, func(k int) bool { return values[k] == float64(code) })
		}
	}
}

// covered marks the rows that lie in their 95% interval. A learned calibration was set by these
// same rows, so each tenth of them is judged under the factor that the other nine would have set.
func (v *verdict) covered() []bool {
	const parts = 10
	m := v.model
	sizes := m.Scores(v.apart.HeldOut, m.Predictive, model.LeastRare)
	for k, score := range sizes {
		sizes[k] = math.Abs(score)
	}
	n, reach := len(sizes), m.Predictive.Function().Standard.FromNormal(distuv.UnitNormal.Quantile(0.975))
	covered, all := make([]bool, n), holdout.Quantile95(sizes)
	for part := range parts {
		from, to, factor := part*n/parts, (part+1)*n/parts, 1.0
		if m.Spec.Calibration.Factors().Optimism > 0 && !m.PassFail() && n > 3 && all > 0 {
			factor = holdout.Quantile95(slices.Concat(sizes[:from], sizes[to:])) / all
		}
		for k := from; k < to; k++ {
			covered[k] = sizes[k] <= factor*reach
		}
	}
	return covered
}

// coverEnds adds the lowest and the highest fifth of some values.
func (v *verdict) coverEnds(name string, values []float64, covered []bool) {
	sorted := stats.Sorted(slices.DeleteFunc(slices.Clone(values), math.IsNaN))
	if len(sorted) < 5*leastRegion {
		return
	}
	low, high := sorted[len(sorted)/5-1], sorted[len(sorted)-len(sorted)/5]
	if low < high {
		v.coverWhere(name+" is low", covered, func(k int) bool { return values[k] <= low })
		v.coverWhere(name+" is high", covered, func(k int) bool { return values[k] >= high })
	}
}

func (v *verdict) coverWhere(region string, covered []bool, inside func(k int) bool) {
	index := slices.DeleteFunc(problem.Span(0, len(covered)), func(k int) bool { return !inside(k) })
	if len(index) >= leastRegion {
		v.ByRegion = append(v.ByRegion, result.RegionCoverage{
			Region: region, Rows: len(index), Coverage: share(problem.Pick(covered, index)),
		})
	}
}

func share(marks []bool) float64 {
	count := 0
	for _, mark := range marks {
		if mark {
			count++
		}
	}
	return float64(count) / float64(len(marks))
}
