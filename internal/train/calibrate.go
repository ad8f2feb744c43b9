package train

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// calibrate scales the sd so that 95% intervals hold for 95% of held-out rows.
// Noise that was given keeps its size, and then only the function's part is widened.
func (d *draft) calibrate(ctx context.Context) error {
	const narrowest, widestBesideNoise = 0.7, 3
	if !d.options.Diagnose {
		return nil
	}
	m, err := model.New(d.Parts)
	if err != nil {
		return err
	}
	final, err := m.HeldOut(ctx)
	if err != nil {
		return err
	}
	held, skipped := final, d.uninformative()
	if v := d.learned.validated; v != nil {
		held = m.Held(v.rows, v.residuals, v.variances)
		d.Record.Relearned = stats.RMS(m.Errors(held))
	}
	z := m.Predictive.Function().Standard.FromNormal(distuv.UnitNormal.Quantile(0.975))
	// shortfall is the factor by which the sds under a calibration fall short.
	shortfall := func(c spec.Calibration) float64 {
		var scores []float64
		for k, l := range held.Latents {
			if sd := calibratedSD(l, c); sd > 0 && !skipped[held.Rows[k]] {
				scores = append(scores, math.Abs(held.Residuals[k])/sd)
			}
		}
		if len(scores) < 3 {
			return 1
		}
		return quantile95(scores) / z
	}
	c := spec.Calibration{Function: 1, Noise: 1}
	factor, sds := shortfall(c), []float64{}
	for _, l := range final.Latents {
		sds = append(sds, calibratedSD(l, c))
	}
	// Learning on a handful of rows can be wildly sure of itself, which is no reason
	// for intervals that typically reach beyond twice the largest residual.
	if len(sds) > 0 {
		factor = min(factor, max(1, 2*floats.Norm(held.Residuals, math.Inf(1))/(stats.Median(sds)+1e-150)/z))
	}
	if d.given.Noise.Learned() {
		c.Function, c.Noise = max(factor, narrowest), max(factor, narrowest)
	}
	// Noise that was understated must not pass for a wild function, so there is a limit.
	for !d.given.Noise.Learned() && c.Function < widestBesideNoise*factor && shortfall(c) > 1 {
		c.Function *= 1.03
	}
	d.Checked = m.Diagnostics()
	return d.restate(func(s *spec.Spec) { s.Calibration = &c })
}

func calibratedSD(l likelihood.Latent, c spec.Calibration) float64 {
	return math.Sqrt(c.Function*c.Function*l.Variance + c.Noise*c.Noise*l.Noise)
}

// uninformative marks the rows whose held-out residuals say nothing of the sd.
func (d *draft) uninformative() []bool {
	skipped := make([]bool, d.Rows.Len())
	if d.learned.validated == nil { // validation sees only one of each copy
		skipped, _ = d.Rows.Copies()
	}
	if d.learned.validated == nil && d.Posterior.Solver() == plan.Pseudoinverse {
		for _, row := range slices.Concat(d.Rows.Replicates()...) { // exact rows that disagree
			skipped[row] = true
		}
	}
	for row, site := range d.Rows.Sites() {
		skipped[row] = skipped[row] || site.Factor >= likelihood.OutlierFactor
	}
	return skipped
}

// quantile95 estimates the size below which 95% of new scores will fall, from some held-out ones,
// which it sorts. A quantile of few is erratic, so there it leans on their mean square.
func quantile95(sizes []float64) float64 {
	slices.Sort(sizes)
	n := float64(len(sizes))
	byQuantile := sizes[min(int(math.Ceil(0.95*(n+1))), len(sizes))-1]
	bySquares := stats.RMS(sizes) * distuv.StudentsT{Sigma: 1, Nu: n}.Quantile(0.975)
	trust := n / (n + 40)
	return trust*byQuantile + (1-trust)*bySquares
}
