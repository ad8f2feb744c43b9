package dataset

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/problem"
)

// cells is rows as they were read, with NaN for blanks and nil for unused inputs.
type cells struct {
	inputs [][]float64
	others map[Role][]float64
}

func (c cells) len() int { return len(c.others[Line]) }

// eachColumn replaces each column of c by what change makes of it and of the same column in other.
func (c cells) eachColumn(other cells, change func(own, others []float64) []float64) {
	for k, column := range other.inputs {
		if column != nil {
			c.inputs[k] = change(c.inputs[k], column)
		}
	}
	for role, column := range other.others {
		c.others[role] = change(c.others[role], column)
	}
}

// gather makes rows of the listed cells.
func (c cells) gather(s *Schema, index []int) Rows {
	r := Rows{functional.NewPoints(len(index), len(s.Inputs)), map[Role][]float64{}}
	for _, column := range s.Used() {
		to, from := r.Inputs.Column(column), c.inputs[column]
		for k, i := range index {
			to[k] = from[i]
		}
	}
	for role, column := range c.others {
		r.Columns[role] = problem.Pick(column, index)
	}
	if !slices.ContainsFunc(r.Columns[Marks], func(mark float64) bool { return mark != 0 }) {
		delete(r.Columns, Marks)
	}
	return r
}

// batch encodes a table that follows so many rows.
func (e *Encoder) batch(t *frame.Table, before int) (c cells, err error) {
	if t, err = e.aligned(t); err != nil {
		return c, err
	}
	headings, inputs := t.Headings(), len(e.schema.Inputs)
	c = cells{make([][]float64, inputs), map[Role][]float64{}}
	for _, column := range slices.DeleteFunc(e.schema.Used(), e.schema.Averaged) {
		if c.inputs[column], err = e.column(t, headings, column); err != nil {
			return c, err
		}
	}
	for k, column := range e.schema.Columns {
		if c.others[column.Role], err = e.column(t, headings, inputs+k); err != nil {
			return c, err
		}
	}
	lines, order := make([]float64, t.Len()), make([]float64, t.Len())
	for i := range lines {
		lines[i], order[i] = float64(t.Line(i)), float64(before+i)
	}
	c.others[Line], c.others[Order], c.others[Marks] = lines, order, e.marks(t, headings)
	e.schema.center(c)
	return c, nil
}

// batches hands each batch of some data to visit, with the table that it came from.
func (e *Encoder) batches(ctx context.Context, data frame.Data, visit func(cells, *frame.Table) error) error {
	seen := 0
	for t, err := range data.Batches(ctx, e.schema.Fields(e.schema.Roles()...)) {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		c, err := e.batch(t, seen)
		if err != nil {
			return err
		}
		seen += c.len()
		if err := visit(c, t); err != nil {
			return err
		}
	}
	return nil
}

// Stream hands the usable rows of each batch to visit, and returns what was left out.
func (e *Encoder) Stream(ctx context.Context, data frame.Data, visit func(Rows) error) (gaps Gaps, err error) {
	err = e.batches(ctx, data, func(c cells, _ *frame.Table) error {
		e.levelBlanks(c)
		index := gaps.usable(e.schema, c)
		if len(index) == 0 {
			return nil
		}
		return visit(c.gather(e.schema, index))
	})
	return gaps, err
}

// loaded is all the cells of some data, or a uniform sample of them.
type loaded struct {
	cells
	seen int    // rows in the data
	name string // of the table
}

// load reads up to limit rows. Past that it keeps a reservoir sample of them.
func (e *Encoder) load(ctx context.Context, data frame.Data, limit int, seed uint64) (loaded, error) {
	rng := rand.New(rand.NewPCG(seed, 1))
	l := loaded{cells: cells{make([][]float64, len(e.schema.Inputs)), map[Role][]float64{}}}
	for _, role := range append(e.schema.Roles(), Line, Order) {
		l.others[role] = []float64{}
	}
	err := e.batches(ctx, data, func(c cells, t *frame.Table) error {
		room := min(max(limit-l.seen, 0), c.len())
		var replaced [][2]int // a place in the sample, and the row that takes it
		for i := room; i < c.len(); i++ {
			if at := rng.IntN(l.seen + i + 1); at < limit {
				replaced = append(replaced, [2]int{at, i})
			}
		}
		l.eachColumn(c, func(kept, column []float64) []float64 {
			if cap(kept) < len(kept)+room {
				kept = slices.Grow(kept, min(max(len(kept), room), limit-len(kept)))
			}
			kept = append(kept, column[:room]...)
			for _, r := range replaced {
				kept[r[0]] = column[r[1]]
			}
			return kept
		})
		l.seen, l.name, e.schema.LineUnit = l.seen+c.len(), t.Name, t.LineUnit()
		return nil
	})
	for _, column := range e.columns {
		if column.Kind = cmp.Or(column.Kind, frame.Numeric); column.Kind == frame.Categorical {
			column.Levels = column.levels.Levels
		}
	}
	return l, err
}

// shuffled returns an order of the listed rows that looks random, but depends only
// on what they hold: not on their order, units or offsets, the order of the
// columns, or the names of categories. Every sample of rows is taken from it.
func (c cells) shuffled(s *Schema, index []int, seed uint64) []int {
	type keyed struct {
		target float64
		mix    float32
		row    int32
	}
	mixes, targets, keys := c.mixes(s, index), c.others[Target], make([]keyed, len(index))
	for k, i := range index {
		keys[k] = keyed{targets[i], float32(mixes[i]), int32(i)}
	}
	tieBreakers := slices.DeleteFunc(slices.Clone(c.inputs), func(column []float64) bool { return column == nil })
	for _, role := range append(s.Roles(), Line, Order) {
		tieBreakers = append(tieBreakers, c.others[role])
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.target < b.target {
			return -1
		} else if a.target > b.target {
			return 1
		}
		order := cmp.Compare(a.mix, b.mix)
		for k := 0; order == 0 && k < len(tieBreakers); k++ {
			order = cmp.Compare(tieBreakers[k][a.row], tieBreakers[k][b.row])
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

// mixes sums, for each listed row, a cubic of each input's place in its range, or of its level's share of the rows.
func (c cells) mixes(s *Schema, index []int) []float64 {
	mixes := make([]float64, c.len())
	for _, column := range s.Used() {
		in, values := s.Inputs[column], c.inputs[column]
		place := func(v float64) float64 { return (v - in.Min) / (in.Max - in.Min) }
		if in.Kind == frame.Categorical {
			counts := make([]float64, len(in.Levels))
			for _, i := range index {
				counts[int(values[i])]++
			}
			place = func(code float64) float64 { return counts[int(code)] / float64(len(index)) }
		}
		for _, i := range index {
			if u := place(values[i]); in.Max > in.Min && !math.IsNaN(u) {
				mixes[i] += u * (1 + u*(math.E+u*math.Phi))
			}
		}
	}
	return mixes
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
