package kernfit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/problem"
)

// studentVariance is the variance of Student noise of scale 1.
const studentVariance = learn.StudentFreedom / (learn.StudentFreedom - 2.0)

// heldOut is rows, each with its residual and variance when it is left out.
type heldOut struct {
	rows                 []int
	residuals, variances []float64
}

// heldOut returns the diagnostics by row.
func (m *Model) heldOut(ctx context.Context) (heldOut, error) {
	g, err := m.diagnose(ctx)
	if err != nil {
		return heldOut{}, err
	}
	held := heldOut{residuals: g.Residuals, variances: g.Variances}
	for _, i := range g.Index {
		held.rows = append(held.rows, int(m.posterior.Data().Source[i]))
	}
	return m.asNew(held), nil
}

// asNew gives each row the noise of a new measurement, which under Student noise
// is not known to be an outlier or not.
func (m *Model) asNew(held heldOut) heldOut {
	if m.factors == nil {
		return held
	}
	p, own := m.posterior.Data(), make([]float64, m.rows.Len)
	for _, i := range p.Rows() {
		own[p.Source[i]] = p.Noise.Own(i)
	}
	held.variances = slices.Clone(held.variances)
	for k, row := range held.rows {
		held.variances[k] = max(held.variances[k]-own[row], 0) + studentVariance*own[row]/m.factors[row]
	}
	return held
}

// newNoise is the variance of a new measurement's error, in the posterior's units.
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

// measured adds to a row's own variance all else that a new measurement has.
func (m *Model) measured(own float64) float64 {
	if m.setup.spec.student() {
		own *= studentVariance
	}
	return own + m.posterior.Data().Noise.Levels[problem.GroupLevel]
}

// calibrate scales the sd so that 95% intervals hold for 95% of held-out rows. A
// quantile of few rows is erratic, so there it leans on their mean square.
func (m *Model) calibrate(ctx context.Context, l lesson, given Spec) error {
	held, err := m.heldOut(ctx)
	if err != nil {
		return err
	}
	if l.rows != nil {
		held = m.asNew(l.heldOut)
		m.record.Relearned = math.Sqrt(meanSquare(m.errorsOf(held)))
	}
	var scores []float64
	copies, _ := m.rows.copies()
	for k, row := range held.rows {
		if held.variances[k] > 0 && (!copies[row] || l.rows != nil) && (m.factors == nil || m.factors[row] < outlierFactor) {
			scores = append(scores, math.Abs(held.residuals[k])/math.Sqrt(m.record.Scale*held.variances[k]))
		}
	}
	m.setup.spec.Calibration = 1
	if len(scores) < 3 {
		return nil
	}
	slices.Sort(scores)
	n := float64(len(scores))
	byQuantile := scores[min(int(math.Ceil(0.95*(n+1))), len(scores))-1]
	bySquares := math.Sqrt(meanSquare(scores)) * distuv.StudentsT{Sigma: 1, Nu: n}.Quantile(0.975)
	trust, least := n/(n+40), 0.7
	if given.Noise.SD.Fixed || !given.rowsShareNoise() {
		least = 1 // noise that was given is not second-guessed
	}
	m.setup.spec.Calibration = max((trust*byQuantile+(1-trust)*bySquares)/m.quantile(0.95), least)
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
