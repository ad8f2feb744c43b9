package train

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/defaults"
	"github.com/kernfit/kernfit/internal/optimize"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// correctionPenalty is the evidence that the default kernel must add to a formula's, which chance seldom does.
const correctionPenalty = 3

// estimate is learn, with the unknowns of the formula if it has any.
func (d *draft) estimate(ctx context.Context) error {
	unknowns := d.Spec.Unknowns()
	if len(unknowns) > 0 && len(d.Spec.Trend) == 0 {
		if err := d.restate(func(s *spec.Spec) { s.Trend = spec.Trend{"none"} }); err != nil {
			return err
		}
	}
	if d.Spec.Kernel.IsNone() {
		_, sd := stats.MeanSD(d.Rows.Targets())
		if err := d.fixKernel(negligible(d.Dimensions, 1e-12*sd*sd)); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(unknowns, func(name string) bool { return d.Spec.Parameters[name].Estimate == nil }) {
		return d.learnBesideTrend(ctx)
	}
	scatter, err := d.leastSquares(ctx)
	if err != nil {
		return err
	}
	alone := *d
	evidence, err := d.alternate(ctx)
	if s := d.given; err != nil || s.Kernel != nil || s.Gamma != nil || s.Shape != nil || s.Noise.Distribution != "" {
		return err
	}
	if err := alone.fixKernel(negligible(d.Dimensions, scatter)); err != nil {
		return err
	}
	rival, err := alone.alternate(ctx)
	if err == nil && rival > evidence-correctionPenalty && alone.Scale().Warp == d.Scale().Warp {
		*d = alone
		d.Record.Choices = append(d.Record.Choices,
			"the rows show no departure from the formula, so nothing is added to it; name a kernel to allow for one")
	}
	return err
}

// fixKernel goes on as if the spec had named a kernel.
func (d *draft) fixKernel(k *spec.Kernel) error {
	d.given.Kernel = k
	d.proposal = defaults.Propose(d.given, d.Schema, d.Rows)
	return d.restate(func(s *spec.Spec) {
		s.Kernel, s.Warps, s.Rotation = k, d.proposal.Warps, d.proposal.Rotation
	})
}

// negligible is a kernel that adds nothing to residuals of some mean square.
func negligible(dims []compile.Dimension, scatter float64) *spec.Kernel {
	return &spec.Kernel{
		Family: "matern", Nu: 2.5, Variance: spec.Fixed(max(1e-12*scatter, 1e-140)),
		Length: compile.ByInput(dims, func(d int) float64 { return dims[d].Scale }),
	}
}

// alternate learns the kernel and the noise at the estimates, then the estimates under those, until the second
// step leaves the evidence unchanged. It returns that evidence.
func (d *draft) alternate(ctx context.Context) (evidence float64, err error) {
	const rounds, settled = 4, 0.1
	before := *d
	for range rounds {
		estimates := d.Estimates()
		*d = before
		if err := d.setEstimates(estimates); err != nil {
			return 0, err
		}
		if err := d.learnBesideTrend(ctx); err != nil {
			return 0, err
		}
		learned, err := d.sampleEvidence(ctx)
		if err != nil {
			return 0, err
		}
		if err := d.generalizedLeastSquares(ctx); err != nil {
			return 0, err
		}
		if evidence, err = d.sampleEvidence(ctx); err != nil || math.Abs(evidence-learned) < settled {
			return evidence, err
		}
	}
	return evidence, nil
}

// learnBesideTrend is learn. Where the coefficients of the trend are to be told, the default then drops a linear
// part that only repeats them, since that would take a share of each and widen its sd.
func (d *draft) learnBesideTrend(ctx context.Context) error {
	isDefault := d.given.Kernel == nil
	if err := d.learn(ctx); err != nil || !isDefault || len(d.Spec.Trend) == 0 || len(d.Prior.Trend) == 0 {
		return err
	}
	k := d.Spec.Kernel.Clone()
	k.Parts = slices.DeleteFunc(k.Parts, func(part spec.Kernel) bool { return part.Family == "linear" })
	if len(k.Parts) == len(d.Spec.Kernel.Parts) || d.Spec.Draws != nil {
		return nil
	}
	without := *d
	if err := without.restate(func(s *spec.Spec) { s.Kernel = &k }); err != nil {
		return err
	}
	evidence, err := d.sampleEvidence(ctx)
	if err != nil {
		return err
	}
	rival, err := without.sampleEvidence(ctx)
	if err == nil && rival > evidence-0.1 {
		*d = without
	}
	return err
}

// sample states a sample of the rows, and the facts, under a spec that leaves nothing to learn.
func (d *draft) sample() (*problem.Problem, error) {
	p, err := d.Problem(d.Rows.Sample(plan.ParameterRows), max(d.Record.Rows, 1))
	if err != nil {
		return nil, err
	}
	p, _, err = d.WithFacts(p, compile.Roughly)
	return p, err
}

func (d *draft) factor(ctx context.Context, p *problem.Problem) (*solve.Direct, error) {
	return posterior.NewExact(p, solve.Solution{}, plan.Cholesky, false, d.Memory).Direct(ctx)
}

// sampleEvidence is the log evidence of the sample.
func (d *draft) sampleEvidence(ctx context.Context) (float64, error) {
	p, err := d.sample()
	if err != nil {
		return 0, err
	}
	solved, err := d.factor(ctx, p)
	if err != nil {
		return 0, err
	}
	defer solved.Release()
	if d.Spec.Gamma != nil {
		return solved.LogEvidence(max(solved.Scale(), 1e-300)), nil
	}
	return solved.LogEvidence(1), nil
}

func (d *draft) setEstimates(values []float64) error {
	return d.restate(func(s *spec.Spec) {
		s.Parameters = maps.Clone(s.Parameters)
		for k, name := range s.Unknowns() {
			p := s.Parameters[name]
			s.Parameters[name] = spec.Parameter{Estimate: &values[k], Min: p.Min, Max: p.Max}
		}
	})
}

// squares is the sum to minimize, for a map that makes the errors independent and takes out the trend.
func (d *draft) squares(r compile.Regression, whiten func([]float64) []float64) optimize.Squares {
	s := optimize.Squares{
		Residuals: func(values []float64) []float64 {
			residuals := r.Fitted(values)
			floats.Sub(residuals, r.Values)
			return whiten(residuals)
		},
		Jacobian: func(values []float64) (rows [][]float64) {
			jacobian := r.Jacobian(values)
			for k := range values {
				rows = append(rows, whiten(jacobian.Row(k)))
			}
			return rows
		},
	}
	for _, name := range d.Spec.Unknowns() {
		low, high := d.Spec.Parameters[name].Bounds()
		s.Low, s.High = append(s.Low, max(low, -plan.LargestNumber)), append(s.High, min(high, plan.LargestNumber))
	}
	return s
}

// generalizedLeastSquares moves the estimates to the best under the kernel and the noise.
func (d *draft) generalizedLeastSquares(ctx context.Context) error {
	r, err := d.Regression(d.Rows.Sample(plan.ParameterRows))
	if err != nil {
		return err
	}
	stated, err := d.sample()
	if err != nil {
		return err
	}
	p := *stated
	p.Trend = r.Trend
	solved, err := d.factor(ctx, &p)
	if err != nil {
		return err
	}
	defer solved.Release()
	values, _ := d.squares(r, solved.Whiten).Marquardt(ctx, d.Estimates(), 200)
	return d.setEstimates(values)
}

// leastSquares sets the first estimates, with no kernel, and returns the mean square of the residuals.
func (d *draft) leastSquares(ctx context.Context) (scatter float64, err error) {
	r, err := d.Regression(d.Rows.Sample(max(plan.StartRows, 10*len(d.Spec.Parameters))))
	if err != nil {
		return 0, err
	}
	trend := solve.NewTrend(r.Trend)
	s := d.squares(r, func(v []float64) []float64 { _, rest := trend.Fit(v); return rest })
	best, least := s.Marquardt(ctx, d.Estimates(), 500)
	// Another optimum must be clearly better, by a nat and by more than rounding, to displace the first.
	margin, rounding := math.Exp(-2/float64(r.Len())), 1e-24*floats.Dot(r.Values, r.Values)
	for _, start := range d.starts(stats.RMS(r.Values)) {
		values, sum := s.Marquardt(ctx, start, 10)
		if sum < 10*least { // only a start that shows promise is followed
			values, sum = s.Marquardt(ctx, values, 30)
		}
		mirrored := sum <= (1+1e-6)*least+rounding && d.changedSigns(values) < d.changedSigns(best)
		if mirrored || sum < margin*least-rounding {
			best, least = s.Marquardt(ctx, values, 500)
		}
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// Where no start gave a finite sum, learning names the row at fault.
	return min(least/float64(r.Len()), plan.LargestNumber), d.setEstimates(best)
}

// changedSigns counts the values whose sign is not that of their start.
// Of two equal optima, the one with fewer is meant.
func (d *draft) changedSigns(values []float64) (count int) {
	for k, start := range d.Estimates() {
		if start*values[k] < 0 {
			count++
		}
	}
	return count
}

// starts draws further places to search from. A physical constant is about 1, or has the size of the target, of
// an input or of a ratio of those. Half of the draws keep the starts that the spec gives.
func (d *draft) starts(target float64) (starts [][]float64) {
	rng, used, unknowns := rand.New(rand.NewPCG(d.options.Seed, 3)), d.Schema.Used(), d.Spec.Unknowns()
	for draw := range plan.ParameterStarts * 8 / max(len(unknowns), 8) {
		start := d.Estimates()
		for k, name := range unknowns {
			p, in := d.Spec.Parameters[name], d.Schema.Inputs[used[rng.IntN(len(used))]]
			if p.Start != nil && draw%2 == 0 {
				continue
			}
			place, size := in.Min+rng.Float64()*(in.Max-in.Min), math.Hypot(in.Center, in.Scale)
			sizes := []float64{1, target, in.Scale, 1 / in.Scale, 1 / size, target / size, start[k]}
			if start[k] = place; rng.IntN(5) > 0 {
				start[k] = sizes[rng.IntN(len(sizes))] * math.Exp(rng.NormFloat64())
			}
			if rng.IntN(6) == 0 {
				start[k] = -start[k]
			}
			low, high := p.Bounds()
			start[k] = compile.Inside(start[k], low, high)
		}
		starts = append(starts, start)
	}
	return starts
}
