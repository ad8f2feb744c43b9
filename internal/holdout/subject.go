package holdout

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
)

// column is an input's values in the first rows, with the position of each one's first like.
type column struct {
	frame.Input
	values   []float64
	labels   []int
	distinct int
}

// subjectInput finds an input that tells subjects apart, or returns -1. Its values each recur at several
// settings, and either fix a measured input, as a patient's name fixes their age, or are themselves
// measurements that could not recur by chance. It prefers a category, and then the most values.
func subjectInput(schema *dataset.Schema, rows dataset.Rows, settings int) int {
	n, columns := min(rows.Len(), plan.MostGroupedRows), map[int]*column{}
	for _, c := range schema.Used() {
		if in := schema.Inputs[c]; in.Kind != frame.Temporal {
			columns[c] = &column{Input: in, values: rows.Inputs.Column(c)[:n]}
			columns[c].labels, columns[c].distinct = labelsOf(columns[c].values)
		}
	}
	best, bestScore := -1, 0
	for _, c := range schema.Used() {
		own := columns[c]
		if own == nil || 2*own.distinct > min(n, settings) || !own.spreadOut() {
			continue
		}
		score := own.distinct
		if own.Kind == frame.Categorical {
			score += n
		}
		fixes := func(other int) bool { return other != c && columns[other] != nil && own.fixes(columns[other]) }
		if score > bestScore && (own.measuredOnce() || slices.ContainsFunc(schema.Used(), fixes)) {
			best, bestScore = c, score
		}
	}
	return best
}

// spreadOut reports whether no value is in half of the rows, and most rows share theirs.
func (c *column) spreadOut() bool {
	sizes, alone := make([]int, len(c.labels)), 0
	for _, label := range c.labels {
		sizes[label]++
	}
	for _, size := range sizes {
		if size == 1 {
			alone++
		}
	}
	return 2*slices.Max(sizes) < len(sizes) && 5*alone < len(sizes)
}

// fixes reports whether the column's value decides that of another, which has many values and no fixed list of them.
func (c *column) fixes(other *column) bool {
	const fewest, mostInCalendar = 8, 24
	calendar := c.Kind != frame.Categorical && c.distinct <= mostInCalendar && discrete(c.Input, c.values, c.distinct)
	if c.distinct < fewest || calendar || 2*other.distinct < min(c.distinct, 40) ||
		discrete(other.Input, other.values, other.distinct) {
		return false
	}
	for i, first := range c.labels {
		if other.labels[i] != other.labels[first] {
			return false
		}
	}
	return true
}

// measuredOnce reports whether the values look measured and not chosen, being neither round nor evenly spaced,
// and have so many digits that rounding does not explain why they recur.
func (c *column) measuredOnce() bool {
	const leastDigits, sparsest = 3, 0.1
	values := stats.Distinct(slices.DeleteFunc(slices.Clone(c.values), math.IsNaN))
	if c.Kind != frame.Numeric || len(values) < 3 {
		return false
	}
	var digits, steps, logs []float64
	for _, v := range values {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent)
		count := len(strings.Replace(mantissa, ".", "", 1))
		digits, steps = append(digits, float64(count)), append(steps, math.Pow10(power+1-count))
		logs = append(logs, math.Log(v))
	}
	places := (values[len(values)-1] - values[0]) / stats.Median(steps)
	return stats.Median(digits) >= leastDigits && float64(len(values)) < sparsest*places &&
		!onLattice(values) && !onLattice(logs)
}

// onLattice reports whether most of some rising values lie one common step apart, as
// those of a grid do, or readings that were rounded and then converted to other units.
func onLattice(values []float64) bool {
	gaps := make([]float64, len(values)-1)
	for i := range gaps {
		gaps[i] = values[i+1] - values[i]
	}
	step := stats.Median(gaps)
	alike := slices.DeleteFunc(slices.Clone(gaps), func(gap float64) bool { return !(math.Abs(gap-step) <= 0.1*step) })
	return 2*len(alike) > len(gaps)
}
