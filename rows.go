package kernfit

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// rows is complete rows as numbers. Its columns are the schema's inputs, then its
// other columns, then the two below.
type rows struct {
	kernel.Points
	inputs int
}

// bookkeeping counts the last columns of rows: the line, and the position in the data.
const bookkeeping = 2

func (r rows) points() kernel.Points {
	r.Dim = r.inputs
	return r.Points
}

// other returns one of the schema's Columns. The first is the target.
func (r rows) other(c int) []float64 { return r.Column(r.inputs + c) }
func (r rows) line(i int) int        { return int(r.At(i, r.Dim-2)) }
func (r rows) position(i int) int    { return int(r.At(i, r.Dim-1)) }

func (r rows) subset(index []int) rows { return rows{functional.Gather(r.Points, index), r.inputs} }
func (r rows) join(more rows) rows     { return rows{functional.Join(r.Points, more.Points), r.inputs} }

// lines names some rows for a message.
func (r rows) lines(unit string, index []int) string {
	var numbers []int
	for _, i := range index {
		numbers = append(numbers, r.line(i))
	}
	slices.Sort(numbers)
	return listNumbers(unit, numbers, len(numbers))
}

// mostListed is the number of lines that a message names.
const mostListed = 20

// listNumbers writes "line 3" or "lines 3, 8 and 12 more", given the first of so many.
func listNumbers(unit string, first []int, count int) string {
	first = first[:min(len(first), mostListed)]
	text := strings.Trim(strings.ReplaceAll(fmt.Sprint(first), " ", ", "), "[]")
	if count > len(first) {
		text += fmt.Sprintf(" and %d more", count-len(first))
	}
	if count > 1 {
		unit += "s"
	}
	return unit + " " + text
}

// shuffled returns an order of the listed rows that looks random, but depends only
// on what they hold: not on their order, units or offsets, the order of the
// columns, or the names of categories. Every sample of rows is taken from it.
func shuffled(s *schema, columns [][]float64, index []int, seed uint64) []int {
	type keyed struct {
		target float64
		mix    float32
		row    int32
	}
	mixes := make([]float64, len(columns[0]))
	for c, in := range s.Inputs {
		if in.Unused || in.Max == in.Min {
			continue
		}
		counts := make([]float64, len(in.Levels))
		for k := 0; in.Kind == Categorical && k < len(index); k++ {
			counts[int(columns[c][index[k]])]++
		}
		for _, i := range index {
			u := (columns[c][i] - in.Min) / (in.Max - in.Min)
			if in.Kind == Categorical {
				u = counts[int(columns[c][i])] / float64(len(index))
			}
			mixes[i] += u * (1 + u*(math.E+u*math.Phi))
		}
	}
	keys := make([]keyed, len(index))
	for k, i := range index {
		keys[k] = keyed{columns[len(s.Inputs)][i], float32(mixes[i]), int32(i)}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.target < b.target {
			return -1
		} else if a.target > b.target {
			return 1
		}
		order := cmp.Compare(a.mix, b.mix)
		for c := 0; order == 0 && c < len(columns); c++ {
			order = cmp.Compare(columns[c][a.row], columns[c][b.row])
		}
		return order
	})
	order := make([]int, len(keys))
	for k, key := range keys {
		order[k] = int(key.row)
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// gather makes rows of the listed cells of some columns, letting go of each column once it is copied.
func gather(s *schema, columns [][]float64, index []int) rows {
	r := rows{functional.NewPoints(len(index), len(columns)), len(s.Inputs)}
	for c := range columns {
		if c >= r.inputs || !s.Inputs[c].Unused {
			to := r.Column(c)
			for k, i := range index {
				to[k] = columns[c][i]
			}
		}
		columns[c] = nil
	}
	return r
}

// inOrder lists the rows as the data had them.
func (r rows) inOrder() []int {
	index := problem.Span(0, r.Len)
	slices.SortStableFunc(index, func(i, j int) int { return r.position(i) - r.position(j) })
	return index
}

// replicates lists the groups of rows that lie at one point, each in order.
func (r rows) replicates() (groups [][]int) {
	hashes := make([]uint64, r.Len)
	for c := range r.inputs {
		for i, v := range r.Column(c) {
			hashes[i] = bits.RotateLeft64((hashes[i]^math.Float64bits(v+0))*0x9e3779b97f4a7c15, 29)
		}
	}
	first, groupOf := make(map[uint64]int32, r.Len), map[int32]int{}
	for i, hash := range hashes {
		earlier, seen := first[hash]
		if !seen {
			first[hash] = int32(i)
		} else if slices.Equal(functional.Point(r.points(), i), functional.Point(r.points(), int(earlier))) {
			if _, ok := groupOf[earlier]; !ok {
				groupOf[earlier], groups = len(groups), append(groups, []int{int(earlier)})
			}
			groups[groupOf[earlier]] = append(groups[groupOf[earlier]], i)
		}
	}
	return groups
}

// agree reports whether some rows all have the same target.
func (r rows) agree(group []int) bool {
	return !slices.ContainsFunc(group, func(i int) bool { return r.other(0)[i] != r.other(0)[group[0]] })
}

// copies marks the rows that have a twin in all their inputs and their target.
// Leaving one out proves nothing, as the twin stays in.
func (r rows) copies() (marks []bool, count int) {
	marks = make([]bool, r.Len)
	for _, group := range r.replicates() {
		for k := 0; k < len(group) && (k > 0 || r.agree(group)); k++ {
			marks[group[k]], count = true, count+1
		}
	}
	return marks, count
}
