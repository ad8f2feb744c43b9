package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/prose"
)

// Gaps counts the rows that were left out for a blank cell.
type Gaps struct {
	count   int
	lines   []int
	columns map[string]int
	// failed counts the runs that gave no result, which are no gaps.
	failed      int
	failedLines []int
}

// usable lists the rows that have every cell that they need, and records the others.
func (g *Gaps) usable(s *Schema, c cells) []int {
	lacking := make([]bool, c.len())
	failed := func(i int) bool { return c.others[Marks] != nil && frame.Mark(c.others[Marks][i]) == frame.Failed }
	require := func(name string, values []float64) {
		for i, v := range values {
			if !math.IsNaN(v) || failed(i) {
				continue
			}
			if g.columns == nil {
				g.columns = map[string]int{}
			}
			lacking[i] = true
			g.columns[name]++
		}
	}
	for _, column := range s.Columns {
		if !column.Optional {
			require(column.Name, c.others[column.Role])
		}
	}
	index := make([]int, 0, len(lacking))
	for i, lacks := range lacking {
		if failed(i) {
			if g.failed++; len(g.failedLines) < prose.MostListed {
				g.failedLines = append(g.failedLines, int(c.others[Line][i]))
			}
		} else if !lacks {
			index = append(index, i)
		} else if g.count++; len(g.lines) < prose.MostListed {
			g.lines = append(g.lines, int(c.others[Line][i]))
		}
	}
	return index
}

// Notes says which rows were left out, and which columns were to blame. unit is the schema's LineUnit.
func (g *Gaps) Notes(unit string) (notes []string) {
	if g.failed > 0 {
		notes = append(notes, fmt.Sprintf("%s failed, which suggestions will steer away from: %s",
			prose.Plural(g.failed, "run"), prose.Numbered(unit, g.failedLines, g.failed)))
	}
	if g.count == 0 {
		return notes
	}
	blamed := sortedKeys(g.columns)
	slices.SortStableFunc(blamed, func(a, b string) int { return g.columns[b] - g.columns[a] })
	blamed = blamed[:min(len(blamed), 5)]
	for i, name := range blamed {
		blamed[i] = fmt.Sprintf("%d in %s", g.columns[name], name)
	}
	return append(notes, fmt.Sprintf("left out %s with blank cells (%s): %s",
		prose.Plural(g.count, "row"), strings.Join(blamed, ", "), prose.Numbered(unit, g.lines, g.count)))
}

// unmeasured lists the rows that have all their inputs but no target: runs that are pending, or that failed.
func (c cells) unmeasured(s *Schema) (index []int) {
	used := s.Used()
	for i, y := range c.others[Target] {
		if math.IsNaN(y) && !slices.ContainsFunc(used, func(k int) bool { return math.IsNaN(c.inputs[k][i]) }) {
			index = append(index, i)
		}
	}
	return index
}

// BlankLevel is the level of a category's blank cells.
const BlankLevel = "(blank)"

// levelBlanks makes the blank cells of each category in use a level.
func (e *Encoder) levelBlanks(c cells) {
	for _, column := range e.schema.Used() {
		in := e.columns[column]
		if in.Kind != frame.Categorical {
			continue
		}
		for i, code := range c.inputs[column] {
			if math.IsNaN(code) {
				c.inputs[column][i] = in.levels.Code(BlankLevel)
			}
		}
		if e.grows {
			in.Levels = in.levels.Levels
		}
	}
}
