package kernfit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/solve"
)

// Spectrum shows how ill-posed the fit is as an inverse problem.
type Spectrum struct {
	// Eigenvalues are those of the kernel matrix K, the largest first. For a
	// spline, K is restricted to the weights that its trend allows.
	Eigenvalues []float64 `json:"eigenvalues"`
	// Rank counts the eigenvalues above m eps times the largest.
	Rank int `json:"rank"`
	// Condition is the most by which a relative error in the data can grow in the
	// weights, with no regularization. It is nil for a singular matrix.
	Condition *float64 `json:"condition"`
	// RegularizedCondition is the condition of K + gamma m I.
	RegularizedCondition *float64 `json:"condition_regularized"`
	// Sampled is the number of rows used, if not all were, and otherwise 0.
	Sampled int `json:"sampled_rows,omitempty"`
	// Path is the fit from too little gamma to too much. Only [Model.Path] sets it.
	Path []PathPoint `json:"path,omitempty"`
}

// PathPoint is the fit at one gamma, with the kernel as it is. Errors are on the fitted scale.
type PathPoint struct {
	Gamma          float64 `json:"gamma"`
	EmpiricalError float64 `json:"empirical_error"`
	Norm           float64 `json:"rkhs_norm"`
	LooRMSE        float64 `json:"loo_rmse"`
	GCV            float64 `json:"gcv"`
	Freedom        float64 `json:"degrees_of_freedom"`
	Condition      float64 `json:"condition"`
}

// MostRows makes [Model.Spectrum] and [Model.Path] use a sample of so many rows
// where the model has more. The default is 6,000.
func MostRows(rows int) Option { return func(s *settings) { s.mostRows = max(rows, 2) } }

// Spectrum returns the eigenvalues and condition numbers of the kernel matrix.
func (m *Model) Spectrum(ctx context.Context, options ...Option) (*Spectrum, error) {
	return m.spectrum(ctx, options, false, nil)
}

// Path returns the spectrum with the fit at each of some gammas, all from one
// reduction of the matrix. With no gammas it spans their useful range.
func (m *Model) Path(ctx context.Context, gammas []float64, options ...Option) (*Spectrum, error) {
	return m.spectrum(ctx, options, true, gammas)
}

func (m *Model) spectrum(ctx context.Context, options []Option, withPath bool, gammas []float64) (out *Spectrum, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	if err != nil {
		return nil, err
	}
	p := m.posterior.Data()
	p = p.Subset(p.Sample(cmp.Or(s.mostRows, 6000)))
	count := float64(len(p.Rows()))
	if withPath && count < 3 {
		return nil, errors.New("the path over gamma needs at least 3 rows")
	}
	if withPath { // gamma gives every row the same noise
		p = p.WithEqualRows()
	}
	path, err := posterior.NewPath(ctx, p, s.memory)
	if err != nil {
		return nil, err
	}
	out = &Spectrum{}
	if out.Eigenvalues, err = path.Eigenvalues(ctx); err != nil {
		return nil, err
	}
	if int(count) < m.Rows() {
		out.Sampled = int(count)
	}
	if p.Conditional {
		out.Eigenvalues = out.Eigenvalues[:max(1, p.Len()-solve.NewTrend(p.Trend).Rank())]
	}
	largest, smallest := out.Eigenvalues[0], max(out.Eigenvalues[len(out.Eigenvalues)-1], 0)
	cutoff := float64(p.Len()) * solve.Eps * largest
	for i, value := range out.Eigenvalues {
		if out.Eigenvalues[i] = max(value, 0); value > cutoff {
			out.Rank++
		}
	}
	condition := func(shift float64) *float64 {
		if smallest+shift <= cutoff {
			return nil
		}
		return new((largest + shift) / (smallest + shift))
	}
	out.Condition, out.RegularizedCondition = condition(0), condition(m.rowVariance()*count/float64(max(m.Rows(), 1)))
	if withPath && gammas == nil {
		const points = 30
		low, high := max(10*cutoff, smallest/100)/count, 10*largest/count
		for i := range points {
			gammas = append(gammas, low*math.Pow(high/low, float64(i)/(points-1)))
		}
	}
	for _, gamma := range gammas {
		if !finite(gamma) || gamma <= 0 || condition(gamma*count) == nil {
			return nil, fmt.Errorf("the path needs each gamma above rounding error, which is %.1e here, and %g is not", cutoff/count, gamma)
		}
		at, err := path.At(ctx, gamma*count, 1)
		if err != nil {
			return nil, err
		}
		out.Path = append(out.Path, PathPoint{gamma, at.Empirical, at.Norm, math.Sqrt(at.LeaveOneOut), at.GCV, at.Freedom, *condition(gamma * count)})
	}
	return out, nil
}
