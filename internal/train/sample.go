package train

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
)

// evenSample keeps the rows with the least keys, which are uniform on [0, 1]. Where a key is a hash
// of its row, the sample is the same in whatever order and grouping the rows or samples of them come.
type evenSample struct {
	rows dataset.Rows
	keys []float64
	// cutoff is the key from which no row can be among those kept.
	cutoff float64
}

func newEvenSample(like dataset.Rows) *evenSample {
	return &evenSample{rows: like.Subset(nil), cutoff: math.Inf(1)}
}

// add offers rows that have been seen, or a sample of them that was made in this way.
func (s *evenSample) add(rows dataset.Rows) {
	hashes := make([]uint64, rows.Len())
	columns := [][]float64{rows.Targets(), rows.Columns[dataset.Line]}
	for c := range rows.Inputs.Dim {
		columns = append(columns, rows.Inputs.Column(c))
	}
	for _, column := range columns {
		for i, v := range column {
			high, low := bits.Mul64(hashes[i]^math.Float64bits(v)^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
			hashes[i] = high ^ low
		}
	}
	keys := make([]float64, len(hashes))
	for i, hash := range hashes {
		keys[i] = float64(hash*0xd6e8feb86659fd93) / (1 << 64)
	}
	s.offer(rows, keys)
}

// addSample offers any even sample of so many rows, in random order, with the keys that the least of them would have.
func (s *evenSample) addSample(rows dataset.Rows, of int) {
	keys := make([]float64, rows.Len())
	for i := range keys {
		keys[i] = (float64(i) + 0.5) / float64(of)
	}
	s.offer(rows, keys)
}

func (s *evenSample) offer(rows dataset.Rows, keys []float64) {
	index := slices.DeleteFunc(problem.Span(0, len(keys)), func(i int) bool { return keys[i] > s.cutoff })
	s.rows, s.keys = s.rows.Join(rows.Subset(index)), append(s.keys, problem.Pick(keys, index)...)
	if len(s.keys) > plan.CheckedRows*5/4 {
		s.prune()
		s.cutoff = s.keys[len(s.keys)-1]
	}
}

// prune returns the sample, in the order of its keys.
func (s *evenSample) prune() dataset.Rows {
	order := problem.Span(0, len(s.keys))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(s.keys[i], s.keys[j]) })
	order = order[:min(len(order), plan.CheckedRows)]
	s.rows, s.keys = s.rows.Subset(order), problem.Pick(s.keys, order)
	return s.rows
}
