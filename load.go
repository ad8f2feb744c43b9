package kernfit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// Load reads a model that [Model.Save] or the command wrote. It checks checksums,
// sizes and the format's version, and runs no code from the file.
func Load(r io.Reader, options ...Option) (m *Model, err error) {
	defer recovered(&err)
	ctx, s, err := settle(context.Background(), defaultMemory(), options)
	if err != nil {
		return nil, err
	}
	text, arrays, err := archive.Read(r)
	if err != nil {
		return nil, err
	}
	var version struct {
		Number int `json:"format_version"`
	}
	if err := json.Unmarshal(text, &version); err != nil || version.Number < 1 {
		return nil, fmt.Errorf("%w: it names no format version", archive.ErrDamaged)
	} else if version.Number > formatVersion {
		return nil, fmt.Errorf("the model file has format version %d, from a later kernfit; this one reads up to version %d, so upgrade it", version.Number, formatVersion)
	}
	l := &loader{arrays: arrays}
	if err := json.Unmarshal(text, &l.manifest); err != nil {
		return nil, fmt.Errorf("cannot read the model's description: %w", err)
	}
	m = &Model{record: l.record, memory: s.memory}
	if err := cmp.Or(l.model(ctx, m), l.err); err != nil {
		return nil, fmt.Errorf("cannot load the model: %w", cmp.Or(l.err, err))
	}
	return m, nil
}

// loader reads a model's arrays, and keeps the first fault that it finds.
type loader struct {
	manifest
	arrays archive.Arrays
	err    error
}

func (l *loader) require(condition bool, what string) bool {
	l.err = cmp.Or(l.err, refuse(!condition, "%w: %s", archive.ErrDamaged, what))
	return l.err == nil
}

// anySize stands for a size that the file may choose.
const anySize = -1

// array returns one of finite numbers and of the given shape, or else an empty one.
func (l *loader) array(name string, rows, cols int) dense.Matrix {
	m, ok := l.arrays[name]
	sound := name == "rows" || !slices.ContainsFunc(m.Data, func(v float64) bool { return !finite(v) })
	if !l.require(ok && sound && (rows == anySize || m.Rows == rows) && (cols == anySize || m.Cols == cols), "the array "+name+" is missing, of the wrong size or not finite") {
		return dense.New(max(rows, 0), 0)
	}
	return m
}

func (l *loader) has(name string) bool { return slices.Contains(l.Arrays, name) }

func (l *loader) vector(name string, length int) []float64 { return l.array(name, 1, length).Data }

// indices converts numbers that must be whole and below a limit.
func (l *loader) indices(values []float64, limit int) []int {
	index := make([]int, len(values))
	for k, v := range values {
		if !l.require(v >= 0 && v < float64(limit) && v == math.Trunc(v), "an index is out of range") {
			return nil
		}
		index[k] = int(v)
	}
	return index
}

func pointsOf(m dense.Matrix) kernel.Points {
	return kernel.Points{Data: m.Data, Len: m.Cols, Dim: m.Rows, Stride: m.Stride}
}

func (l *loader) set(name string, dim int) functional.Set {
	saved, terms := l.Sets[name], 0
	set := functional.Set{Len: saved.Count}
	for k, derivative := range saved.Derivatives {
		m := l.array(fmt.Sprint(name, "_", k), dim+2, anySize)
		part := functional.Part{Points: pointsOf(m.View(0, 0, dim, m.Cols)), Owner: l.indices(m.Row(dim), saved.Count), Weight: m.Row(dim + 1)}
		part.Points.Derivative, terms = derivative, terms+m.Cols
		l.require(slices.IsSorted(part.Owner) && len(derivative) <= 2 && !slices.ContainsFunc(derivative, func(c int) bool { return c < 0 || c >= dim }), "the set "+name+" is out of order")
		set.Parts = append(set.Parts, part)
	}
	if !l.require(saved.Count >= 0 && saved.Count <= terms, "the set "+name+" is incomplete") {
		return functional.Set{}
	}
	return set.Simplified()
}

// checkSchema holds the columns to be those that the spec calls for.
func (l *loader) checkSchema() bool {
	count := 1 + len(l.Spec.Gradients)
	for _, has := range []bool{l.Spec.Noise.SDColumn != "", l.Spec.Noise.Group != nil} {
		if has {
			count++
		}
	}
	sound := len(l.Columns) == count && len(l.Inputs) > 0 && len(l.Inputs) <= maxColumns && l.Spec.Kernel != nil && l.Rows >= 0 && l.Scale > 0
	for _, in := range l.all() {
		sound = sound && (in.Unused || slices.Contains([]Kind{Numeric, Categorical, Temporal}, in.Kind)) && len(in.Levels) <= maxLevels
	}
	return l.require(sound && !slices.ContainsFunc(l.Spec.Kernel.leaves(), func(k *Kernel) bool { return k.Family == "matern" && k.Nu == 0 }), "its columns do not match its spec")
}

// model rebuilds the problem from the spec and the rows, then the posterior.
func (l *loader) model(ctx context.Context, m *Model) (err error) {
	if !l.checkSchema() {
		return nil
	}
	inputs := len(l.Inputs)
	m.rows = rows{pointsOf(l.array("rows", len(l.all())+bookkeeping, anySize)), inputs}
	slopes := m.rows.Dim - bookkeeping - len(l.Spec.Gradients)
	for c := range m.rows.Dim {
		blanks := c >= slopes && c < m.rows.Dim-bookkeeping
		l.require(!slices.ContainsFunc(m.rows.Column(c), func(v float64) bool { return !finite(v) && (!blanks || !math.IsNaN(v)) }), "a row is not finite")
	}
	if l.Spec.student() {
		m.factors = l.vector("student_factors", m.rows.Len)
	}
	if l.has("covariance") {
		c := l.array("covariance", anySize, anySize)
		if l.indices(m.rows.Column(m.rows.Dim-1), c.Rows); l.require(c.Rows == c.Cols && c.Rows >= max(m.rows.Len, 1), "the covariance does not match the rows") {
			l.Spec.Noise.Covariance = mat.NewDense(c.Rows, c.Cols, c.Data)
		}
	}
	var densityRows kernel.Points
	if l.Spec.Density != nil {
		densityRows = pointsOf(l.array("density_rows", inputs, anySize))
	}
	if err = cmp.Or(l.err, l.Spec.Validate()); err != nil {
		return err
	}
	if m.setup, err = newSetup(l.Spec, &l.schema, densityRows, l.DensityRows); err != nil {
		return err
	}
	if l.has("observations") {
		set := l.set("observations", inputs)
		known := l.array("observations", 2, set.Len)
		m.setup.bulk = statements{set, known.Row(0), known.Row(1)}
	}
	if l.err != nil {
		return nil
	}
	p, _, err := m.setup.assemble(m.rows, m.factors, max(l.Rows, 1), l.Solver != posterior.SparseNetwork)
	if err != nil {
		return err
	}
	if l.Spec.Tails != nil {
		p = p.WithNoiseTimes(1 / l.Scale)
	}
	if m.posterior, err = l.posterior(ctx, p, m); err != nil || !l.has("diagnostics") {
		return err
	}
	held, figures := l.array("held_out", 3, anySize), l.vector("diagnostics", 6)
	if index := l.indices(held.Row(0), m.rows.Len); l.err == nil {
		m.diagnostics.Set(&posterior.Diagnostics{
			Index: index, Residuals: held.Row(1), Variances: held.Row(2),
			Fit: fitOf(figures), Norm: figures[3], Empirical: figures[4], Estimated: figures[5] != 0,
		})
	}
	return nil
}

func fitOf(terms []float64) solve.Fit {
	return solve.Fit{Quadratic: terms[0], LogDet: terms[1], Freedom: int(terms[2])}
}

func (l *loader) posterior(ctx context.Context, p *problem.Problem, m *Model) (posterior.Posterior, error) {
	terms, dim := p.Trend.Rows, m.setup.liftedDim()
	coefficients := l.vector("trend", terms)
	switch l.Solver {
	case posterior.NearestRows:
		spread, evidence := l.array("trend_spread", anySize, terms), l.vector("evidence", 3)
		if !l.require(p.Len() > 0 && spread.Rows <= terms && l.Spec.Neighbors > 0, "it has no neighbors") {
			return nil, nil
		}
		return posterior.NewNeighbors(p, l.Spec.Neighbors, solve.Vecchia{Fit: fitOf(evidence), Coefficients: coefficients, Spread: spread}), nil
	case posterior.SparseNetwork:
		units, totals := l.set("units", dim), l.vector("totals", 2)
		sums := &solve.Sparse{Map: l.array("trend_map", anySize, terms), Baseline: l.vector("trend_baseline", terms)}
		size := units.Len + sums.Map.Rows + 1
		packed := l.vector("sums", size*(size+1)/2)
		if !l.require(units.Len > 0 && sums.Map.Rows <= terms, "it has no units") {
			return nil, nil
		}
		sums.Count, sums.LogVariance, sums.Sums = totals[0], totals[1], dense.NewTriangle(size)
		for i := range size {
			packed = packed[copy(sums.Sums.Row(i), packed):]
		}
		if err := checkSmooth(p.Kernel, units); err != nil {
			return nil, err
		}
		return posterior.NewSparse(ctx, units, sums, p.Slice(0, m.rows.Len))
	}
	l.require(p.Len() > 0 && l.Parts == nil && slices.Contains([]string{posterior.Cholesky, posterior.Pseudoinverse, posterior.Iterative}, l.Solver), "its solver is unknown")
	constraints := l.set("constraints", dim)
	solution := solve.Solution{Weights: l.vector("weights", p.Len()+constraints.Len), Coefficients: coefficients}
	if l.err != nil {
		return nil, nil
	}
	if constraints.Len > 0 {
		return posterior.NewShaped(posterior.NewExact(p, solve.Solution{}, l.Solver, l.Nearby, m.memory), constraints, solution), checkSmooth(p.Kernel, constraints)
	}
	return posterior.NewExact(p, solution, l.Solver, l.Nearby, m.memory), nil
}
