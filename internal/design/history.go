package design

import (
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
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
