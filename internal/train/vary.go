package train

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/defaults"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// mayVary reports whether the default is to look for noise that varies, and has the rows to find it.
func (d *draft) mayVary() bool {
	const leastRows = 40
	g := d.given
	family, _ := likelihood.Find(d.Spec.Noise.Distribution)
	open := g.Kernel == nil && g.Noise.Varies == nil && g.Noise.Learned() && g.Gamma == nil && g.Calibration == nil
	return open && !family.OwnScale && !family.Reweights && compile.PointsOnly(g) && d.Rows.Len() >= leastRows
}

// weighRows counts the noisier rows less in the fit, where that predicts held-out rows better.
func (d *draft) weighRows(ctx context.Context) error {
	if !d.mayVary() {
		return nil
	}
	m, held, err := d.sampleFit(ctx)
	if err != nil {
		return err
	}
	residuals, covariates := sizes(m, held, true)
	varies := defaults.Variations(residuals, covariates)
	if len(varies) == 0 {
		return nil
	}
	for k := range varies {
		varies[k].Weighs = true
	}
	weighted := *d
	if err := weighted.restate(func(s *spec.Spec) { s.Noise.Varies = varies }); err != nil {
		return err
	}
	rival, rivalHeld, err := weighted.sampleFit(ctx)
	if err != nil || len(rivalHeld.Rows) != len(held.Rows) {
		return err
	}
	// Each error is measured against its own row's sd, or the noisy rows alone would decide.
	relative := 0.0
	for k, l := range rivalHeld.Latents {
		after, before := rivalHeld.Residuals[k], held.Residuals[k]
		relative += (after*after - before*before) / (l.Variance + l.Noise)
	}
	ratio := stats.RMS(rival.Errors(rivalHeld)) / stats.RMS(m.Errors(held))
	if relative > 0 || ratio > 0.985 {
		return nil
	}
	d.Setup = weighted.Setup
	return d.fitSites(ctx)
}

// varyNoise lets the error bars follow the prediction and the inputs, where the held-out residuals do.
func (d *draft) varyNoise(ctx context.Context) error {
	if !d.mayVary() {
		return nil
	}
	m, err := model.New(d.Parts)
	if err != nil {
		return err
	}
	held, err := m.HeldOut(ctx)
	if err != nil {
		return err
	}
	d.Checked = m.Diagnostics()
	varies := defaults.Variations(sizes(m, held, false))
	if len(varies) == 0 {
		return nil
	}
	varied := *d
	vary := func(s *spec.Spec) { s.Noise.Varies = slices.Concat(s.Noise.Varies, varies) }
	if err := varied.restate(vary); err != nil {
		return err
	}
	// Under a warp the noise moves the mean as well, which must not suffer.
	rival, err := model.New(varied.Parts)
	if err != nil {
		return err
	}
	rivalHeld, err := rival.HeldOut(ctx)
	if err == nil && stats.RMS(rival.Errors(rivalHeld)) <= 1.02*stats.RMS(m.Errors(held)) {
		d.Setup = varied.Setup
	}
	return err
}

// sizes returns the held-out residuals of the rows that are no copies, and what they may depend
// on. For weights, only the noise is to be scaled, and by the inputs. Otherwise all is, and by the prediction too.
func sizes(
	m *model.Model, held model.HeldOut, forWeights bool,
) (r defaults.Residuals, covariates []defaults.Covariate) {
	var (
		rows  []int
		means []float64
	)
	marks := m.Marks(m.Rows)
	copies, _ := m.Rows.Copies()
	for k, l := range held.Latents {
		row, fixed := held.Rows[k], 0.0
		if copies[row] {
			continue
		}
		residual := held.Residuals[k]
		if marks != nil && marks[row] != frame.Exact {
			residual = likelihood.BeyondBound(l, m.FromTarget(m.Rows.Targets()[row]), marks[row])
		}
		if forWeights {
			fixed = l.Variance
		}
		rows, means = append(rows, row), append(means, l.Mean)
		r.Values, r.Fixed = append(r.Values, residual), append(r.Fixed, fixed)
		r.Scaled = append(r.Scaled, l.Variance+l.Noise-fixed)
	}
	if len(rows) < 20 {
		return defaults.Residuals{}, nil
	}
	points := m.Fill(functional.Gather(m.Rows.Inputs, rows))
	for _, c := range m.Schema.Used() {
		if in := m.Schema.Inputs[c]; !m.Spec.IsAngle(in.Name) {
			covariates = append(covariates, defaults.Covariate{Input: in, Values: points.Column(c)})
		}
	}
	if !forWeights {
		prediction := frame.Input{Field: frame.Field{Name: m.Target()}}
		covariates = append(covariates,
			defaults.Covariate{Input: prediction, Values: means, Lenient: true, Resolution: resolution(held)})
	}
	return r, covariates
}

// resolution is the finest step in held-out predictions that says nothing of their residuals. Leaving a row out moves
// its prediction by its leverage times its residual. Where many rows share one prediction, as in a category of few
// levels, that move is all that sets them apart. The noise would then seem least just where new rows are predicted.
func resolution(held model.HeldOut) float64 {
	// Past about ten such predictions, they run together.
	moves, mostLeverage := make([]float64, len(held.Latents)), 10/float64(len(held.Latents))
	for k, l := range held.Latents {
		total := l.Variance + l.Noise + 1e-300
		moves[k] = min(l.Variance/total, mostLeverage) * math.Sqrt(total)
	}
	return 8 * stats.Median(moves)
}
