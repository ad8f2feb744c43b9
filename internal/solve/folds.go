package solve

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/simd"
)

// Fold is some observations that are left out together. The first Tested of them are predicted.
type Fold struct {
	Out    []int
	Tested int
}

// Test lists the observations that are predicted.
func (f Fold) Test() []int { return f.Out[:f.Tested] }

// Missed is what some observations exceed their predictions by, and the variances claimed for that.
// A variance is infinite where the other observations leave part of the trend open.
type Missed struct{ Residuals, Variances []float64 }

// Times returns the results in another unit.
func (m Missed) Times(factor float64) Missed {
	m = Missed{slices.Clone(m.Residuals), slices.Clone(m.Variances)}
	simd.Scale(m.Residuals, factor)
	simd.Scale(m.Variances, factor*factor)
	return m
}

// Unpredicted returns the results of so many observations of which nothing is known.
func Unpredicted(count int) Missed {
	return Missed{make([]float64, count), slices.Repeat([]float64{math.Inf(1)}, count)}
}

// LeaveOut predicts each fold from all that is outside it, with no further fit. For a set G
// that is left out, the residuals are A_GG^-1 c_G, and their covariance is A_GG^-1.
// It needs a Cholesky solution, and costs a triangular solve for each observation that is ever left out.
func (d *Direct) LeaveOut(ctx context.Context, folds []Fold) ([]Missed, error) {
	n, place, union := d.system.Len(), map[int]int{}, []int{}
	for _, fold := range folds {
		union = append(union, fold.Out...)
	}
	slices.Sort(union) // A solve begins at its first row that is not zero.
	union = slices.Compact(union)
	for k, i := range union {
		place[i] = k
	}
	columns := dense.New(len(union), n) // of W
	err := parallel.Ranges(ctx, len(union), dense.Strip, func(from, to int) {
		for k := from; k < to; k++ {
			columns.Row(k)[union[k]] = 1
		}
		d.factor.whitenRows(columns.View(from, 0, to-from, n))
	})
	if err != nil {
		return nil, err
	}
	missed := make([]Missed, len(folds))
	return missed, parallel.For(ctx, len(folds), func(f int) {
		order := slices.Clone(folds[f].Out)
		slices.Reverse(order)
		own := dense.New(len(order), n)
		for k, i := range order {
			copy(own.Row(k), columns.Row(place[i]))
		}
		missed[f] = d.leaveOut(order, own, folds[f].Tested)
	})
}

// leaveOut takes the observations that are left out, with the tested ones last and in reverse, and their columns of W.
func (d *Direct) leaveOut(out []int, columns dense.Matrix, tested int) Missed {
	size := len(out)
	precision, z, sides := dense.New(size, size), dense.New(size, d.inverse.Rows-1), dense.New(1+tested, size)
	dense.AddOuter(precision, 1, columns, columns)
	for k, i := range out {
		for t := range z.Cols {
			z.Row(k)[t] = d.inverse.At(1+t, i)
		}
		sides.Row(0)[k] = d.Weights[i]
	}
	if z.Cols > 0 {
		dense.AddOuter(precision, -1, z, z)
	}
	l, err := dense.Cholesky(parallel.Serial(context.Background()), size, precision.Fill)
	if err != nil {
		return Unpredicted(tested)
	}
	defer l.Release()
	for k := range size {
		if l.Diagonal(k)*l.Diagonal(k) <= 1e-13*simd.Dot(columns.Row(k), columns.Row(k)) {
			return Unpredicted(tested)
		}
	}
	for k := range tested {
		sides.Row(1 + k)[size-1-k] = 1
	}
	l.SolveRows(sides)
	missed := Unpredicted(tested)
	for k := range tested {
		unit := sides.Row(1 + k)
		missed.Residuals[k], missed.Variances[k] = simd.Dot(unit, sides.Row(0)), simd.Dot(unit, unit)
	}
	return missed
}

// Horizon is the observations in [From, To), which are predicted from all before them.
type Horizon struct{ From, To int }

// Forecast predicts each horizon of a system whose observations are in order of time. One factor serves all:
// with v = L e, the error at i from origin o is the sum of L_ij e_j over j from o to i, once the trend
// that the first o observations show is taken from e. The variances leave out the doubt in that trend.
func Forecast(ctx context.Context, s System, horizons []Horizon) ([]Missed, error) {
	signal, _ := s.Diagonals()
	fill := plusProduct(s.Fill, s.definiteShift(), s.Trend.Basis, s.Trend.Basis)
	if !s.Noisy {
		fill = dense.Shifted(fill, 1e-10*slices.Max(signal))
	}
	l, err := dense.Cholesky(ctx, s.Len(), fill)
	if err != nil {
		return nil, err
	}
	defer l.Release()
	white, _ := s.sides()
	l.SolveRows(white)
	missed, rank := make([]Missed, len(horizons)), s.Trend.Rank()
	for k, h := range horizons {
		coefficients, _ := NewTrend(white.View(1, 0, rank, h.From)).Fit(white.Row(0)[:h.From])
		innovations := slices.Clone(white.Row(0)[h.From:h.To])
		white.View(1, h.From, rank, h.To-h.From).AddRows(innovations, -1, coefficients)
		for i := h.From; i < h.To; i++ {
			weights := l.Row(i)[h.From : i+1]
			missed[k].Residuals = append(missed[k].Residuals, simd.Dot(weights, innovations))
			missed[k].Variances = append(missed[k].Variances, simd.Dot(weights, weights))
		}
	}
	return missed, nil
}
