package kernfit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/names"
)

// encoder turns batches into columns of numbers, under a schema.
type encoder struct {
	schema *schema
	spec   *Spec
	levels []*dictionary // for each of schema.all()
	seen   int           // rows so far
}

// newEncoder returns one that adds new levels to its categories, or one that marks them unseen.
func newEncoder(s *schema, spec *Spec, grows bool) *encoder {
	e := &encoder{schema: s, spec: spec}
	for _, in := range s.all() {
		e.levels = append(e.levels, newDictionary(in.Levels, grows))
	}
	return e
}

// fields lists those of the first so many columns that are in use.
func (s *schema) fields(count int) (wanted []Field) {
	for _, in := range s.all()[:count] {
		if !in.Unused {
			wanted = append(wanted, in.Field)
		}
	}
	return wanted
}

// column finds and encodes column c of schema.all().
func (e *encoder) column(t *Table, headings []string, in *Input, c int) ([]float64, error) {
	at, inputs := c, len(e.schema.Inputs)
	if c < len(headings) && headings[c] == in.Name {
		return e.encode(t, &t.Columns[c], in, c)
	}
	if t.inputs == 0 || c > inputs || slices.Contains(headings, in.Name) {
		if at = names.Index(in.Name, headings); at < 0 {
			return nil, fmt.Errorf("%s has no column %q, which the model needs; %s", t.title(), in.Name, names.Hint(in.Name, headings))
		}
	} else if t.inputs != inputs || at >= len(t.Columns) {
		return nil, fmt.Errorf("the matrix has %d columns, and the model needs %d inputs and, to learn or score, a target", t.inputs, inputs)
	}
	return e.encode(t, &t.Columns[at], in, c)
}

// encode learns the column's kind, if that is not known.
func (e *encoder) encode(t *Table, column *Column, in *Input, c int) ([]float64, error) {
	if e.levels[c].grows {
		in.Kind, in.Format = cmp.Or(in.Kind, column.kind()), cmp.Or(in.Format, column.Format)
	}
	return encode(t, column, in.Kind, e.levels[c])
}

// batch returns the columns that rows has, with NaN for missing cells and nil for unused inputs.
func (e *encoder) batch(t *Table) (columns [][]float64, err error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	all, headings, n := e.schema.all(), t.Headings(), t.Len()
	columns = make([][]float64, len(all), len(all)+bookkeeping)
	for c, in := range all {
		if in.Unused {
			continue
		}
		if columns[c], err = e.column(t, headings, in, c); err != nil {
			return nil, err
		}
	}
	lines, positions := make([]float64, n), make([]float64, n)
	for i := range n {
		lines[i], positions[i] = float64(t.line(i)), float64(e.seen+i)
	}
	e.seen += n
	return append(columns, lines, positions), e.checkValues(t, columns)
}

// checkValues refuses cells that their role does not allow.
func (e *encoder) checkValues(t *Table, columns [][]float64) error {
	first := func(c int, bad func(float64) bool, cause string) error {
		if i := slices.IndexFunc(columns[c], bad); i >= 0 {
			return t.errorAt(i, e.schema.all()[c].Name, "%g %s", columns[c][i], cause)
		}
		return nil
	}
	var errs []error
	target := len(e.schema.Inputs)
	if e.spec.logged() && len(columns) > target {
		errs = append(errs, first(target, func(v float64) bool { return v <= 0 }, "has no logarithm; transform: log needs a target above 0"))
	}
	if e.spec.Noise.SDColumn != "" && len(columns) > target {
		errs = append(errs, first(target+1, func(v float64) bool { return v < 0 }, "is negative, so cannot be an sd"))
	}
	if sphere := e.spec.Sphere; sphere != nil {
		latitude := names.Index(sphere.Latitude, e.schema.inputNames())
		errs = append(errs, first(latitude, func(v float64) bool { return math.Abs(v) > 90 }, "is no latitude; are latitude and longitude swapped?"))
	}
	return cmp.Or(errs...)
}

// gaps counts the rows that lack a cell.
type gaps struct {
	count   int
	lines   []int
	columns map[string]int
}

// complete lists the rows that have every cell but perhaps their slopes, and records the others.
func (e *encoder) complete(columns [][]float64, g *gaps) []int {
	all, lines := e.schema.all(), columns[len(columns)-bookkeeping]
	lacking := make([]bool, len(lines))
	for c, in := range all[:len(all)-len(e.spec.Gradients)] {
		for i := 0; !in.Unused && i < len(lacking); i++ {
			if math.IsNaN(columns[c][i]) {
				if g.columns == nil {
					g.columns = map[string]int{}
				}
				lacking[i] = true
				g.columns[in.Name]++
			}
		}
	}
	index := make([]int, 0, len(lacking))
	for i, lacks := range lacking {
		if !lacks {
			index = append(index, i)
		} else if g.count++; len(g.lines) < mostListed {
			g.lines = append(g.lines, int(lines[i]))
		}
	}
	return index
}

// note says which rows were left out, and which columns were to blame.
func (g *gaps) note(unit string) []string {
	if g.count == 0 {
		return nil
	}
	blamed := sortedKeys(g.columns)
	slices.SortStableFunc(blamed, func(a, b string) int { return g.columns[b] - g.columns[a] })
	blamed = blamed[:min(len(blamed), 5)]
	for i, name := range blamed {
		blamed[i] = fmt.Sprintf("%d in %s", g.columns[name], name)
	}
	return []string{fmt.Sprintf("left out %s with blank cells (%s): %s", plural(g.count, "row"), strings.Join(blamed, ", "), listNumbers(unit, g.lines, g.count))}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// each hands the complete rows of each batch to visit, and returns what was left out.
func (e *encoder) each(ctx context.Context, data Data, visit func(rows) error) (g gaps, err error) {
	e.seen = 0
	for t, err := range data.Batches(ctx, e.schema.fields(len(e.levels))) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return g, err
		}
		columns, err := e.batch(t)
		if err != nil {
			return g, err
		}
		if err := visit(gather(e.schema, columns, e.complete(columns, &g))); err != nil {
			return g, err
		}
	}
	return g, nil
}

// load reads up to limit rows into columns. Past that it keeps a uniform sample of
// them, and reports so.
func (e *encoder) load(ctx context.Context, data Data, limit int, seed uint64) (kept [][]float64, sampled bool, err error) {
	rng, all := rand.New(rand.NewPCG(seed, 1)), e.schema.all()
	kept = make([][]float64, len(all)+bookkeeping)
	for t, err := range data.Batches(ctx, e.schema.fields(len(all))) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, false, err
		}
		before := e.seen
		columns, err := e.batch(t)
		if err != nil {
			return nil, false, err
		}
		e.schema.Unit = t.unit()
		room := min(max(limit-before, 0), e.seen-before)
		for c, column := range columns {
			if column == nil {
				continue
			}
			if cap(kept[c]) < len(kept[c])+room {
				kept[c] = slices.Grow(kept[c], min(max(len(kept[c]), room), limit-len(kept[c])))
			}
			kept[c] = append(kept[c], column[:room]...)
		}
		for i := room; i < e.seen-before; i++ {
			for c, at := 0, rng.IntN(before+i+1); at < limit && c < len(columns); c++ {
				if columns[c] != nil {
					kept[c][at] = columns[c][i]
				}
			}
		}
	}
	for c, in := range all {
		in.Kind, in.Levels = cmp.Or(in.Kind, Numeric), e.levels[c].levels
	}
	return kept, e.seen > limit, nil
}
