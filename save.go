package kernfit

import (
	"fmt"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// formatVersion is that of the files which Save writes. Load reads it and all before it.
const formatVersion = 1

// manifest is model.json. Its names, and those of the arrays, are part of the file format.
type manifest struct {
	Version int  `json:"format_version"`
	Spec    Spec `json:"spec"`
	schema
	record
	Solver string `json:"solver"`
	Nearby bool   `json:"nearby_sd,omitempty"`
	// Arrays lists those in the file, so that a lost one is noticed.
	Arrays []string `json:"arrays"`
	// Sets describes each saved set of functionals.
	Sets map[string]savedSet `json:"sets,omitempty"`
	// DensityRows is the number of rows that the density stands for.
	DensityRows int `json:"density_rows,omitempty"`
}

// savedSet has an array for each part, of its points, then their owners, then their weights.
type savedSet struct {
	Count       int     `json:"count"`
	Derivatives [][]int `json:"derivatives"`
}

// saver collects a model's file.
type saver struct {
	manifest
	arrays archive.Arrays
}

func matrixOf(p kernel.Points) dense.Matrix {
	return dense.Matrix{Data: p.Data, Rows: p.Dim, Cols: p.Len, Stride: p.Stride}
}

func stack(rows ...[]float64) dense.Matrix {
	m := dense.New(len(rows), len(rows[0]))
	for i, row := range rows {
		copy(m.Row(i), row)
	}
	return m
}

func (s *saver) set(name string, set functional.Set) {
	saved := savedSet{Count: set.Len}
	for k, part := range set.Parts {
		points := part.Points
		m := dense.New(points.Dim+2, points.Len)
		matrixOf(points).Fill(m.View(0, 0, points.Dim, points.Len), 0, 0)
		for t := range points.Len {
			owner, weight := part.Term(t)
			m.Row(points.Dim)[t], m.Row(points.Dim + 1)[t] = float64(owner), weight
		}
		s.arrays[fmt.Sprint(name, "_", k)], saved.Derivatives = m, append(saved.Derivatives, append([]int{}, points.Derivative...))
	}
	s.Sets[name] = saved
}

func fitTerms(f solve.Fit) []float64 { return []float64{f.Quadratic, f.LogDet, float64(f.Freedom)} }

// Save writes the model as a zip of model.json and NumPy arrays. An exact or
// neighbors model contains its training rows, and a sparse one a sample of them.
func (m *Model) Save(w io.Writer) (err error) {
	defer recovered(&err)
	u, kept := m.setup, m.keptIndex()
	s := saver{manifest{Version: formatVersion, Spec: u.spec, schema: *u.schema, record: m.record, Solver: m.Solver(), Sets: map[string]savedSet{}}, archive.Arrays{}}
	s.arrays["rows"] = matrixOf(m.rows.subset(kept).Points)
	if m.factors != nil {
		s.arrays["student_factors"] = dense.Vector(problem.Pick(m.factors, kept))
	}
	if c := u.spec.Noise.Covariance; c != nil {
		raw := mat.DenseCopyOf(c).RawMatrix()
		s.arrays["covariance"] = dense.Matrix{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride}
	}
	if u.spec.Density != nil {
		s.arrays["density_rows"], s.DensityRows = matrixOf(u.densityRows), u.densityCount
	}
	if u.bulk.set.Len > 0 {
		s.set("observations", u.bulk.set)
		s.arrays["observations"] = stack(u.bulk.values, u.bulk.sds)
	}
	if g := m.diagnostics.Peek(); g != nil {
		index, estimated := make([]float64, len(g.Index)), 0.0
		for k, i := range g.Index {
			index[k] = float64(i)
		}
		if g.Estimated {
			estimated = 1
		}
		s.arrays["held_out"] = stack(index, g.Residuals, g.Variances)
		s.arrays["diagnostics"] = dense.Vector(append(fitTerms(g.Fit), g.Norm, g.Empirical, estimated))
	}
	s.posterior(m.posterior)
	s.Arrays = sortedKeys(s.arrays)
	return archive.Write(w, s.manifest, s.arrays)
}

func (s *saver) posterior(post posterior.Posterior) {
	if network := post.Network(); network != nil {
		s.arrays["weights"], s.arrays["trend"] = dense.Vector(network.Weights), dense.Vector(network.Coefficients)
	}
	switch post := post.(type) {
	case *posterior.Exact:
		s.Nearby = post.Nearby
	case *posterior.Shaped:
		s.Nearby = post.Nearby
		s.set("constraints", post.Constraints)
	case *posterior.Neighbors:
		s.arrays["trend"], s.arrays["trend_spread"] = dense.Vector(post.Trend.Coefficients), post.Trend.Spread
		s.arrays["evidence"] = dense.Vector(fitTerms(post.Trend.Fit))
	case *posterior.Sparse:
		sums := post.Sums
		packed := make([]float64, 0, sums.Sums.Size()*(sums.Sums.Size()+1)/2)
		for i := range sums.Sums.Size() {
			packed = append(packed, sums.Sums.Row(i)...)
		}
		s.set("units", post.Network().Units)
		s.arrays["sums"], s.arrays["totals"] = dense.Vector(packed), dense.Vector([]float64{sums.Count, sums.LogVariance})
		s.arrays["trend_map"], s.arrays["trend_baseline"] = sums.Map, dense.Vector(sums.Baseline)
	}
}
