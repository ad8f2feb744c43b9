package diagnose

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/result"
)

// reduction is the kernel matrix of some rows, reduced to a band, with its eigenvalues.
type reduction struct {
	*result.Spectrum
	path *posterior.Path
	rows float64
	// cutoff is the eigenvalue below which all is rounding error.
	largest, smallest, cutoff float64
}

// Spectrum returns the eigenvalues and condition numbers of the kernel matrix of at most so many rows.
func Spectrum(ctx context.Context, m *model.Model, mostRows int, memory int64) (*result.Spectrum, error) {
	p, err := m.Observations()
	if err != nil {
		return nil, err
	}
	r, err := reduce(ctx, m, p.Subset(p.Sample(mostRows)), memory)
	if err != nil {
		return nil, err
	}
	return r.Spectrum, nil
}

// Path returns the spectrum with the fit at each of some gammas. With none, it spans their useful range.
func Path(ctx context.Context, m *model.Model, gammas []float64, mostRows int, memory int64) (*result.Spectrum, error) {
	p, err := m.Observations()
	if err != nil {
		return nil, err
	}
	if p = p.Subset(p.Sample(mostRows)); len(p.Rows()) < 3 {
		return nil, fault.Data("the path over gamma needs at least 3 rows")
	}
	r, err := reduce(ctx, m, p.WithEqualRows(), memory) // gamma gives every row the same noise
	if err != nil {
		return nil, err
	}
	if gammas == nil {
		gammas = r.usefulGammas()
	}
	for _, gamma := range gammas {
		condition := r.condition(gamma * r.rows)
		if !stats.Finite(gamma) || gamma <= 0 || condition == nil {
			return nil, fault.Argument(
				"the path needs each gamma above rounding error, which is %.1e here, and %g is not",
				r.cutoff/r.rows, gamma)
		}
		at, err := r.path.At(ctx, gamma*r.rows, 1)
		if err != nil {
			return nil, err
		}
		r.Path = append(r.Path, result.PathPoint{
			Gamma: gamma, EmpiricalError: at.Empirical, Norm: at.Norm, LooRMSE: math.Sqrt(at.LeaveOneOut),
			GCV: at.GCV, Freedom: at.Freedom, Condition: *condition,
		})
	}
	return r.Spectrum, nil
}

func reduce(ctx context.Context, m *model.Model, p *problem.Problem, memory int64) (*reduction, error) {
	path, err := posterior.NewPath(ctx, p, memory)
	if err != nil {
		return nil, err
	}
	values, err := path.Eigenvalues(ctx)
	if err != nil {
		return nil, err
	}
	if p.Conditional {
		values = values[:max(1, p.Len()-solve.NewTrend(p.Trend).Rank())]
	}
	r := &reduction{Spectrum: &result.Spectrum{Eigenvalues: values}, path: path, rows: float64(len(p.Rows()))}
	r.largest, r.smallest, r.cutoff = values[0], max(values[len(values)-1], 0), float64(p.Len())*solve.Eps*values[0]
	for i, value := range values {
		if values[i] = max(value, 0); value > r.cutoff {
			r.Rank++
		}
	}
	if int(r.rows) < m.Record.Rows {
		r.Sampled = int(r.rows)
	}
	r.Condition, r.RegularizedCondition = r.condition(0), r.condition(m.Gamma()*r.rows)
	return r, nil
}

// condition returns that of K + shift I, or nil if it is singular.
func (r *reduction) condition(shift float64) *float64 {
	if r.smallest+shift <= r.cutoff {
		return nil
	}
	return new((r.largest + shift) / (r.smallest + shift))
}

func (r *reduction) usefulGammas() (gammas []float64) {
	const points = 30
	low, high := max(10*r.cutoff, r.smallest/100)/r.rows, 10*r.largest/r.rows
	for i := range points {
		gammas = append(gammas, low*math.Pow(high/low, float64(i)/(points-1)))
	}
	return gammas
}
