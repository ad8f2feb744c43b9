package kernfit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
)

// studentVariance is the variance of Student noise of scale 1.
const studentVariance = learn.StudentFreedom / (learn.StudentFreedom - 2.0)

// heldOut is rows, each with its residual when it is left out, and the two parts
// of the variance claimed for that, in the posterior's units and not calibrated.
type heldOut struct {
	rows                       []int
	residuals, function, noise []float64
}

// heldOut returns the diagnostics by row.
func (m *Model) heldOut(ctx context.Context) (heldOut, error) {
	g, err := m.diagnose(ctx)
	if err != nil {
		return heldOut{}, err
	}
	rows := make([]int, len(g.Index))
	for k, i := range g.Index {
		rows[k] = int(m.posterior.Data().Source[i])
	}
	return m.splitHeldOut(rows, g.Residuals, g.Variances), nil
}

// splitHeldOut gives each row the noise of a new measurement, which under Student
// noise is not yet known to be an outlier or not.
func (m *Model) splitHeldOut(rows []int, residuals, variances []float64) heldOut {
	p, own := m.posterior.Data(), make([]float64, m.rows.Len)
	for _, i := range p.Rows() {
		own[p.Source[i]] = p.Noise.Own(i)
	}
	held := heldOut{rows: rows, residuals: residuals}
	for k, row := range rows {
		noise := own[row]
		if m.factors != nil {
			noise *= studentVariance / m.factors[row]
		}
		held.function, held.noise = append(held.function, max(variances[k]-own[row], 0)), append(held.noise, noise)
	}
	return held
}

// variances returns the held-out variances in the units that varianceFactor takes.
func (h heldOut) variances(c Calibration) []float64 {
	return floats.AddScaledTo(make([]float64, len(h.rows)), h.function, c.ratio(), h.noise)
}

// ratio is the weight of a variance of noise beside one of the function.
func (c Calibration) ratio() float64 { return c.Noise * c.Noise / (c.Function * c.Function) }

// newNoise is the variance of a new measurement's error, in the units that varianceFactor takes.
func (m *Model) newNoise() float64 {
	p, total, count := m.posterior.Data(), 0.0, 0.0
	if m.setup.spec.rowsShareNoise() {
		return m.measured(p.Noise.Levels[problem.RowLevel])
	}
	for i, row := range p.Source {
		if row >= 0 && m.factors != nil {
			total, count = total+p.Noise.Own(i)/m.factors[row], count+1
		} else if row >= 0 {
			total, count = total+p.Noise.Own(i), count+1
		}
	}
	return m.measured(total / max(count, 1))
}

// measured is newNoise for a row of a given variance of its own.
func (m *Model) measured(own float64) float64 {
	if m.setup.spec.student() {
		own *= studentVariance
	}
	return (own + m.posterior.Data().Noise.Levels[problem.GroupLevel]) * m.setup.spec.calibration().ratio()
}

// calibrate scales the sd so that 95% intervals hold for 95% of held-out rows.
// Noise that was given keeps its size, and then only the function's part is widened.
func (m *Model) calibrate(ctx context.Context, l lesson, given Spec) error {
	held, err := m.heldOut(ctx)
	if err != nil {
		return err
	}
	final := held
	copies, _ := m.rows.copies()
	if l.rows != nil {
		held = m.splitHeldOut(l.rows, l.residuals, l.variances)
		m.record.Relearned = math.Sqrt(meanSquare(m.errorsOf(held)))
		clear(copies) // learning saw only one of each
	}
	if l.rows == nil && m.Solver() == posterior.Pseudoinverse {
		for _, group := range m.rows.replicates() { // exact rows that disagree say nothing of the function's sd
			for _, row := range group {
				copies[row] = true
			}
		}
	}
	// shortfall is the factor by which the sds under a calibration fall short.
	shortfall := func(c Calibration) float64 {
		var scores []float64
		for k, variance := range held.variances(c) {
			if row := held.rows[k]; variance > 0 && !copies[row] && (m.factors == nil || m.factors[row] < outlierFactor) {
				scores = append(scores, math.Abs(held.residuals[k])/math.Sqrt(m.record.Scale*variance)/c.Function)
			}
		}
		if len(scores) < 3 {
			return 1
		}
		return learn.Reach(scores) / m.quantile(0.95)
	}
	const narrowest, widestBesideNoise = 0.7, 3
	c, factor := Calibration{1, 1}, shortfall(Calibration{1, 1})
	// Learning on a handful of rows can be wildly sure of itself, which is no reason
	// for intervals that typically reach beyond twice the largest miss.
	if sds := slices.Sorted(slices.Values(final.variances(c))); len(sds) > 0 {
		factor = min(factor, max(1, 2*floats.Norm(held.residuals, math.Inf(1))/math.Sqrt(m.record.Scale*sds[len(sds)/2]+1e-300)/m.quantile(0.95)))
	}
	if given.noiseIsLearned() {
		c = Calibration{max(factor, narrowest), max(factor, narrowest)}
	}
	// Noise that was understated must not pass for a wild function, so there is a limit.
	for !given.noiseIsLearned() && c.Function < widestBesideNoise*factor && shortfall(c) > 1 {
		c.Function *= 1.03
	}
	m.setup.spec.Calibration = &c
	return nil
}

// errorsOf returns held-out errors in the target's units.
func (m *Model) errorsOf(held heldOut) []float64 {
	errors := slices.Clone(held.residuals)
	for k := 0; m.setup.spec.logged() && k < len(errors); k++ {
		errors[k] = -m.rows.other(0)[held.rows[k]] * math.Expm1(-errors[k])
	}
	return errors
}
