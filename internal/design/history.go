package design

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/search"
)

// unfinished returns the runs that have no result for any target, and those that failed. A run that gave some results
// counts as failed only if the goal needs the one that it did not give.
func (s *study) unfinished(schema *dataset.Schema) (pending, failed [][]float64) {
	type run struct {
		x              []float64
		lacking        int
		failed, needed bool
	}
	runs, orders := map[int]*run{}, []int{}
	for m, f := range s.latents {
		wished := slices.ContainsFunc(s.wishes, func(w *wish) bool { return w.model == m })
		for i, x := range f.runs(f.Unmeasured.Inputs, schema) {
			order := f.Unmeasured.Order(i)
			if runs[order] == nil {
				runs[order], orders = &run{x: x}, append(orders, order)
			}
			r, fails := runs[order], f.Unmeasured.Mark(i) == frame.Failed
			r.lacking, r.failed, r.needed = r.lacking+1, r.failed || fails, r.needed || fails && wished
		}
	}
	for _, order := range orders {
		switch r := runs[order]; {
		case r.needed || r.failed && r.lacking == len(s.latents):
			failed = append(failed, r.x)
		case r.lacking == len(s.latents):
			pending = append(pending, r.x)
		}
	}
	return pending, failed
}

// stray is a run whose result the fit left out, as too far from the others to believe.
type stray struct {
	x      []float64
	target string
	result float64
}

func (r *stray) String() string {
	return fmt.Sprintf("gave %s = %.6g: the fit left that out as stray, but it would be the best", r.target, r.result)
}

// promisingStray returns the stray run that would beat all the others in some aim, if it is allowed, is not ruled
// out by a limit, and has not been repeated. Otherwise it returns nil.
func (s *study) promisingStray() (*stray, error) {
	for k, w := range s.wishes[:s.aims()] {
		f, t := s.latents[w.model], s.task.Targets[k]
		if f.Strays.Len() == 0 {
			continue
		}
		var best *stray
		record := math.Inf(-1)
		for _, y := range f.Rows.Targets() {
			record = max(record, w.merit(y))
		}
		points := f.runs(f.Strays.Inputs, s.schema)
		for i, y := range f.Strays.Targets() {
			x := points[i]
			if w.merit(y) <= record || y < w.least || y > w.most || !s.canRun(x) {
				continue
			}
			others := slices.Concat(t.Rows, points[:i], points[i+1:], s.task.Pending, s.task.Failed)
			if s.Within(search.Repeated, x, others) {
				continue
			}
			if meets, err := s.meetsOtherLimits(x, k); err != nil {
				return nil, err
			} else if meets {
				best, record = &stray{x, f.Target(), y}, w.merit(y)
			}
		}
		if best != nil {
			return best, nil
		}
	}
	return nil, nil
}

// canRun reports whether a past run's settings are among those allowed. Its shares may miss their total by rounding.
func (s *study) canRun(x []float64) bool {
	if s.from != nil {
		_, listed := slices.BinarySearchFunc(s.Candidates, x, slices.Compare)
		return listed
	}
	moved := slices.Clone(x)
	return s.Project(moved) && s.Distance(moved, x) < 0.005
}

// meetsOtherLimits reports whether every target but one is predicted to be within its limits at a point.
func (s *study) meetsOtherLimits(x []float64, except int) (bool, error) {
	for k, t := range s.task.Targets {
		means, _, err := t.Model.Predict(search.Query{Points: [][]float64{x}}, false)
		if err != nil || k != except && !(means[0] >= t.Least && means[0] <= t.Most) {
			return false, err
		}
	}
	return true, nil
}
