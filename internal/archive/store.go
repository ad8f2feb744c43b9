package archive

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/inputmap"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// Store is the arrays of one model, with what describes them. Its readers check
// what they return: after the first fault they return empty values, and Err tells it.
type Store struct {
	Arrays Arrays `json:"-"`
	// Solver names the posterior that wrote itself.
	Solver string `json:"solver"`
	// Nearby says that its sds come from nearby rows.
	Nearby bool `json:"nearby_sd,omitempty"`
	// Names lists the arrays, so that a lost one is noticed.
	Names []string `json:"arrays"`
	// Sets describes each saved set of functionals.
	Sets map[string]SavedSet `json:"sets,omitempty"`

	err error
}

// SavedSet has an array for each part, of its points, then their owners, then their weights.
type SavedSet struct {
	Count       int     `json:"count"`
	Derivatives [][]int `json:"derivatives"`
}

// NewStore returns an empty one.
func NewStore() *Store { return &Store{Arrays: Arrays{}, Sets: map[string]SavedSet{}} }

// Put adds an array.
func (s *Store) Put(name string, m dense.Matrix) {
	s.Arrays[name], s.Names = m, append(s.Names, name)
	slices.Sort(s.Names)
}

// PutRows adds an array with some rows of equal length.
func (s *Store) PutRows(name string, rows ...[]float64) {
	s.Put(name, dense.Matrix{Data: slices.Concat(rows...), Rows: len(rows), Cols: len(rows[0]), Stride: len(rows[0])})
}

// PutPoints adds an array with a row for each coordinate.
func (s *Store) PutPoints(name string, p kernel.Points) { s.Put(name, inputmap.Columns(p, 0, p.Dim)) }

// PutSet adds functionals.
func (s *Store) PutSet(name string, set functional.Set) {
	saved := SavedSet{Count: set.Len}
	for k, part := range set.Expanded().Parts {
		p := part.Points
		m := dense.New(p.Dim+2, p.Len)
		inputmap.Columns(p, 0, p.Dim).Fill(m.View(0, 0, p.Dim, p.Len), 0, 0)
		for t := range p.Len {
			owner, weight := part.Term(t)
			m.Row(p.Dim)[t], m.Row(p.Dim + 1)[t] = float64(owner), weight
		}
		s.Put(fmt.Sprint(name, "_", k), m)
		saved.Derivatives = append(saved.Derivatives, append([]int{}, p.Derivative...))
	}
	s.Sets[name] = saved
}

// Err returns the first fault that reading found.
func (s *Store) Err() error { return s.err }

// Require records a fault unless a condition holds, and reports whether all is sound so far.
func (s *Store) Require(condition bool, otherwise string) bool {
	if !condition && s.err == nil {
		s.err = fmt.Errorf("%w: %s", fault.ErrDamaged, otherwise)
	}
	return s.err == nil
}

// Has reports whether an array was written.
func (s *Store) Has(name string) bool { return slices.Contains(s.Names, name) }

// AnySize stands for a size that the file may choose.
const AnySize = -1

// Cells returns an array of the given shape, in which NaN is a blank.
func (s *Store) Cells(name string, rows, cols int) dense.Matrix {
	m, ok := s.Arrays[name]
	ok = ok && (rows == AnySize || m.Rows == rows) && (cols == AnySize || m.Cols == cols)
	ok = ok && !slices.ContainsFunc(m.Data, func(v float64) bool { return math.IsInf(v, 0) })
	if !s.Require(ok, "the array "+name+" is missing, of the wrong size or not finite") {
		return dense.New(max(rows, 0), 0)
	}
	return m
}

// Matrix returns an array of finite numbers, and of the given shape.
func (s *Store) Matrix(name string, rows, cols int) dense.Matrix {
	m := s.Cells(name, rows, cols)
	s.Require(stats.FirstNotFinite(m.Data) < 0, "the array "+name+" is not finite")
	return m
}

// Vector returns an array of one row.
func (s *Store) Vector(name string, length int) []float64 { return s.Matrix(name, 1, length).Data }

// Indices converts numbers that must be whole and below a limit.
func (s *Store) Indices(values []float64, limit int) []int {
	index := make([]int, len(values))
	for k, v := range values {
		if !s.Require(v >= 0 && v < float64(limit) && v == math.Trunc(v), "an index is out of range") {
			return nil
		}
		index[k] = int(v)
	}
	return index
}

// Points views each row of a matrix as a coordinate.
func Points(m dense.Matrix) kernel.Points {
	return kernel.Points{Data: m.Data, Len: m.Cols, Dim: m.Rows, Stride: m.Stride}
}

// Set returns functionals at points of so many coordinates. One that was not written is empty.
func (s *Store) Set(name string, dim int) functional.Set {
	saved, terms := s.Sets[name], 0
	set := functional.Set{Len: saved.Count}
	for k, derivative := range saved.Derivatives {
		m := s.Matrix(fmt.Sprint(name, "_", k), dim+2, AnySize)
		part := functional.Part{Points: Points(m.View(0, 0, dim, m.Cols)), Weight: m.Row(dim + 1)}
		part.Owner, part.Points.Derivative, terms = s.Indices(m.Row(dim), saved.Count), derivative, terms+m.Cols
		outside := slices.ContainsFunc(derivative, func(c int) bool { return c < 0 || c >= dim })
		s.Require(slices.IsSorted(part.Owner) && len(derivative) <= 2 && !outside, "the set "+name+" is out of order")
		set.Parts = append(set.Parts, part)
	}
	if !s.Require(saved.Count >= 0 && saved.Count <= terms, "the set "+name+" is incomplete") {
		return functional.Set{}
	}
	return set.Simplified()
}
