package posterior

import (
	"context"

	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
)

// Saved is what a posterior is rebuilt from. Data holds the observations that its Data method returned.
type Saved struct {
	*archive.Store
	Data *problem.Problem
	// Dim is the number of coordinates that the kernel sees.
	Dim int
	Job plan.Job
}

var loaders = map[string]func(context.Context, Saved) (Posterior, error){
	plan.Cholesky: loadExact, plan.Pseudoinverse: loadExact, plan.Iterative: loadExact,
	plan.Sparse: loadSparse, plan.Neighbors: loadNeighbors,
}

// Load rebuilds the posterior that saved itself.
func Load(ctx context.Context, s Saved) (Posterior, error) {
	load, known := loaders[s.Solver]
	if !s.Require(known, "its solver is unknown") {
		return nil, s.Err()
	}
	return load(ctx, s)
}

func (n *Network) save(s *archive.Store) {
	s.Put("weights", dense.Vector(n.Weights))
	s.Put("trend", dense.Vector(n.Coefficients))
}

// Save implements Posterior.
func (e *Exact) Save(s *archive.Store) {
	s.Solver, s.Nearby = e.solver, e.Nearby
	e.network.save(s)
}

// Save implements Posterior.
func (s *Shaped) Save(store *archive.Store) {
	store.Solver, store.Nearby = s.solver, s.Nearby
	s.shaped.save(store)
	store.PutSet("constraints", s.Constraints)
}

func loadExact(_ context.Context, s Saved) (Posterior, error) {
	p, constraints := s.Data, s.Set("constraints", s.Dim)
	weights, coefficients := s.Vector("weights", p.Len()+constraints.Len), s.Vector("trend", p.Trend.Rows)
	if !s.Require(p.Len() > 0, "it has no observations") {
		return nil, s.Err()
	}
	solution := solve.Solution{Weights: weights, Coefficients: coefficients}
	if constraints.Len == 0 {
		return NewExact(p, solution, s.Solver, s.Nearby, s.Job.Memory), nil
	}
	free := NewExact(p, solve.Solution{}, s.Solver, s.Nearby, s.Job.Memory)
	return newShaped(free, constraints, solution), problem.CheckSmooth(p.Kernel, constraints)
}

// Save implements Posterior.
func (nb *Neighbors) Save(s *archive.Store) {
	s.Solver = plan.Neighbors
	s.Put("trend", dense.Vector(nb.Trend.Coefficients))
	s.Put("trend_spread", nb.Trend.Spread)
	s.PutRows("evidence", fitTerms(nb.Trend.Fit))
}

func loadNeighbors(_ context.Context, s Saved) (Posterior, error) {
	terms := s.Data.Trend.Rows
	trend := solve.Vecchia{Coefficients: s.Vector("trend", terms)}
	trend.Spread = s.Matrix("trend_spread", archive.AnySize, terms)
	evidence := s.Vector("evidence", 3)
	if !s.Require(s.Data.Len() > 0 && trend.Spread.Rows <= terms && s.Job.Neighbors > 0, "it has no neighbors") {
		return nil, s.Err()
	}
	trend.Fit = fitOf(evidence)
	return newNeighbors(s.Data, s.Job.Neighbors, trend), nil
}

// Save implements Posterior.
func (s *Sparse) Save(store *archive.Store) {
	store.Solver = plan.Sparse
	s.network.save(store)
	sums, size := s.Sums, s.Sums.Sums.Size()
	packed := make([]float64, 0, size*(size+1)/2)
	for i := range size {
		packed = append(packed, sums.Sums.Row(i)...)
	}
	store.PutSet("units", s.network.Units)
	store.Put("sums", dense.Vector(packed))
	store.PutRows("totals", []float64{sums.Count, sums.LogVariance})
	store.Put("trend_map", sums.Map)
	store.PutRows("trend_baseline", sums.Baseline)
}

func loadSparse(ctx context.Context, s Saved) (Posterior, error) {
	terms, units, totals := s.Data.Trend.Rows, s.Set("units", s.Dim), s.Vector("totals", 2)
	sums := &solve.Sparse{Map: s.Matrix("trend_map", archive.AnySize, terms)}
	sums.Baseline = s.Vector("trend_baseline", terms)
	size := units.Len + sums.Map.Rows + 1
	packed := s.Vector("sums", size*(size+1)/2)
	if !s.Require(units.Len > 0 && sums.Map.Rows <= terms, "it has no units") {
		return nil, s.Err()
	}
	if err := problem.CheckSmooth(s.Data.Kernel, units); err != nil {
		return nil, err
	}
	sums.Count, sums.LogVariance, sums.Sums = totals[0], totals[1], dense.NewTriangle(size)
	for i := range size {
		packed = packed[copy(sums.Sums.Row(i), packed):]
	}
	return NewSparse(ctx, units, sums, s.Data.Subset(s.Data.Rows()))
}

func fitTerms(f solve.Fit) []float64 { return []float64{f.Quadratic, f.LogDet, float64(f.Freedom)} }

func fitOf(terms []float64) solve.Fit {
	return solve.Fit{Quadratic: terms[0], LogDet: terms[1], Freedom: int(terms[2])}
}

// Save writes the diagnostics.
func (g *Diagnostics) Save(s *archive.Store) {
	estimated := 0.0
	if g.Estimated {
		estimated = 1
	}
	if g.save(s, "held_out"); g.Validation != nil {
		g.Validation.save(s)
	}
	s.PutRows("diagnostics", append(fitTerms(g.Fit), g.Norm, g.Empirical, estimated))
}

// LoadDiagnostics returns those of a posterior of so many rows, or nil if none were saved.
func LoadDiagnostics(s *archive.Store, rows int) *Diagnostics {
	if !s.Has("diagnostics") {
		return nil
	}
	held, validation, figures := loadHeld(s, "held_out", rows), loadValidation(s, rows), s.Vector("diagnostics", 6)
	if s.Err() != nil {
		return nil
	}
	return &Diagnostics{
		Held: held, Validation: validation,
		Fit: fitOf(figures), Norm: figures[3], Empirical: figures[4], Estimated: figures[5] != 0,
	}
}
