package kernfit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
)

// observations makes a problem, as yet with no kernel, of functionals and their
// values. Each has the variance factor times that of a level.
func (u *setup) observations(set functional.Set, values, factors []float64, level int, source func(int) int, place func(int, string) error) (*problem.Problem, error) {
	q, err := u.quantities(set, place)
	if err != nil {
		return nil, err
	}
	p := &problem.Problem{Quantities: q, Values: values, Source: make([]int32, set.Len)}
	if q.Offset != nil {
		p.Values = slices.Clone(values)
		simd.Axpy(p.Values, -1, q.Offset)
	}
	for i := range p.Source {
		p.Source[i] = int32(source(i))
	}
	p.Noise = problem.Noise{Factor: factors, Class: slices.Repeat([]int32{int32(level)}, set.Len)}
	return p, nil
}

// observe returns the values of some rows, then their slopes.
func (u *setup) observe(r rows) (*problem.Problem, error) {
	at := func(i int, cause string) error { return fmt.Errorf("%s %d: %s", u.schema.Unit, r.line(i), cause) }
	values, factors, level, next := r.other(0), slices.Repeat([]float64{1}, r.Len), problem.RowLevel, 1
	if u.spec.logged() {
		values = make([]float64, r.Len)
		for i, y := range r.other(0) {
			values[i] = math.Log(y)
		}
	}
	if !u.spec.rowsShareNoise() {
		level = problem.Given
	}
	if u.spec.Noise.SDColumn != "" {
		simd.Mul(factors, r.other(next), r.other(next))
		next++
	}
	p, err := u.observations(functional.At(r.points()), values, factors, level, func(i int) int { return i }, at)
	if err != nil {
		return nil, err
	}
	if u.spec.Noise.Group != nil {
		p.Noise.Group = make([]int32, r.Len)
		for i, code := range r.other(next) {
			p.Noise.Group[i] = int32(code) + 1
		}
		next++
	}
	if c := u.spec.Noise.Covariance; c != nil {
		p.Noise.Covariance, p.Noise.Row = dense.New(r.Len, r.Len), make([]int32, r.Len)
		for i := range r.Len {
			for j := range r.Len {
				p.Noise.Covariance.Row(i)[j] = c.At(r.position(i), r.position(j))
			}
			p.Noise.Row[i], factors[i], p.Noise.Covariance.Row(i)[i] = int32(i+1), p.Noise.Covariance.At(i, i), 0
		}
	}
	for k, name := range sortedKeys(u.spec.Gradients) {
		slopes, err := u.slopes(r, name, r.other(next+k), problem.SlopeLevel+k, at)
		if err != nil {
			return nil, err
		}
		p = p.Concat(slopes)
	}
	return p, nil
}

// slopes returns those that were measured by one input. Under a log transform
// the slope of the logarithm is the slope over the target.
func (u *setup) slopes(r rows, input string, cells []float64, level int, at func(int, string) error) (*problem.Problem, error) {
	derivative, err := u.derivative([]string{input}, "gradients")
	if err != nil {
		return nil, err
	}
	measured := slices.DeleteFunc(problem.Span(0, r.Len), func(i int) bool { return math.IsNaN(cells[i]) })
	points, values, factors := functional.Gather(r.points(), measured), problem.Pick(cells, measured), slices.Repeat([]float64{1}, len(measured))
	points.Derivative = derivative
	for k := 0; u.spec.logged() && k < len(measured); k++ {
		y := r.other(0)[measured[k]]
		values[k], factors[k] = values[k]/y, 1/(y*y)
	}
	return u.observations(functional.At(points), values, factors, level, func(int) int { return problem.Slope },
		func(k int, cause string) error { return at(measured[k], "the slope by "+input+": "+cause) })
}

// derivative finds the inputs to differentiate by.
func (u *setup) derivative(inputs []string, role string) (columns []int, err error) {
	for _, name := range inputs {
		c, err := u.schema.input(name, role)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, u.checkDerivative(columns, role)
}

func (u *setup) checkDerivative(columns []int, role string) error {
	for _, c := range columns {
		if c < 0 || c >= len(u.schema.Inputs) {
			return fmt.Errorf("%s: there is no input %d; they count from 0", role, c)
		} else if in := u.schema.Inputs[c]; in.Kind == Categorical || in.Unused {
			return fmt.Errorf("%s: %s is a category or is not in use, so nothing has a slope by it", role, in.Name)
		}
	}
	return refuse(len(columns) > 2, "%s: derivatives go up to the second", role)
}

// checkCovariance refuses a matrix that cannot be the covariance of so many rows' errors.
func (n *Noise) checkCovariance(ctx context.Context, rowCount int) error {
	if n.Covariance == nil {
		return nil
	}
	name := "the noise covariance"
	if n.CovarianceFile != "" {
		name += " in " + n.CovarianceFile
	}
	if r, c := n.Covariance.Dims(); r != rowCount || c != rowCount {
		return fmt.Errorf("%s is %d x %d, and needs a row and a column for each of the %d rows of data", name, r, c, rowCount)
	}
	scaled := dense.New(rowCount, rowCount)
	for i := range rowCount {
		for j := range i + 1 {
			size := cmp.Or(math.Sqrt(math.Abs(n.Covariance.At(i, i)*n.Covariance.At(j, j))), 1e-150)
			below, above := n.Covariance.At(i, j)/size, n.Covariance.At(j, i)/size
			if !(math.Abs(below-above) <= 1e-8) {
				return fmt.Errorf("%s is not symmetric, or not finite, at row %d and column %d", name, i+1, j+1)
			}
			scaled.Row(i)[j] = below
		}
	}
	l, err := dense.Cholesky(ctx, rowCount, dense.Shifted(scaled.Fill, 1e-9))
	if errors.Is(err, dense.ErrNotPositive) {
		return fmt.Errorf("%s is not positive semidefinite: it gives some combination of the errors a negative variance", name)
	} else if err == nil {
		l.Release()
	}
	return err
}
