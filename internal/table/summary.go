package table

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/cell"
)

// A row is known for a total or an average by its numbers. As the center point of a design is
// also the average of the rest, a match counts only so far as it is unlikely to be chance, and
// a row that looks like any other needs a less likely match than one that stands apart.

// roughly is the most by which rounding is taken to change a sum, as a share of it.
const roughly = 0.01

// moments sums up the numbers of a column.
type moments struct {
	count, sum, squares float64
	least, most         float64
}

var noMoments = moments{least: math.Inf(1), most: math.Inf(-1)}

// momentsOf takes four numbers at a time where they are within the range so far, which nearly all are.
// The result's range includes the range so far.
func momentsOf(numbers []float64, soFar moments) moments {
	m := moments{least: soFar.least, most: soFar.most}
	for len(numbers) > 0 {
		sum, squares, least, most, n := 0.0, 0.0, m.least, m.most, 0
		for ; n+4 <= len(numbers); n += 4 {
			a, b, c, d := numbers[n], numbers[n+1], numbers[n+2], numbers[n+3]
			if !(a >= least && a <= most && b >= least && b <= most &&
				c >= least && c <= most && d >= least && d <= most) {
				break
			}
			sum, squares = sum+((a+b)+(c+d)), squares+((a*a+b*b)+(c*c+d*d))
		}
		m.count, m.sum, m.squares = m.count+float64(n), m.sum+sum, m.squares+squares
		end := min(n+4, len(numbers))
		for _, v := range numbers[n:end] {
			if !math.IsNaN(v) {
				m.merge(moments{1, v, v * v, v, v})
			}
		}
		numbers = numbers[end:]
	}
	return m
}

func (m *moments) merge(other moments) {
	m.count, m.sum, m.squares = m.count+other.count, m.sum+other.sum, m.squares+other.squares
	m.least, m.most = min(m.least, other.least), max(m.most, other.most)
}

// summary sums up some rows.
type summary struct {
	rows    int
	columns []moments
}

func newSummary(columns int) summary {
	return summary{columns: slices.Repeat([]moments{noMoments}, columns)}
}

func (s *summary) add(other summary) {
	s.rows += other.rows
	for i, m := range other.columns {
		s.columns[i].merge(m)
	}
}

func (s *summary) reset() {
	s.rows = 0
	for i := range s.columns {
		s.columns[i] = noMoments
	}
}

// lastPlace returns the value of a number's last significant digit: 0.01 for 1.25, and 10 for 250.
func lastPlace(v float64) float64 {
	var buffer [32]byte
	digits, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(v), 'e', 11, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	return math.Pow10(exponent - len(bytes.TrimRight(digits[2:], "0")))
}

// near reports whether a number is another one, as rounded or cut off for show.
func near(shown, exact, place float64) bool { return math.Abs(shown-exact) < min(place, 1) }

// asSum returns the chance that a row of data would be as near to the sum, if v is near it.
func (m *moments) asSum(v, place float64) (chance float64, ok bool) {
	// The rows may be shown rounded too, and their errors add up.
	miss, size := math.Abs(v-m.sum), math.Abs(m.sum)
	if miss > min(place, 1)/2+min(min(place, 1)*math.Sqrt(m.count), roughly*size) {
		return 1, false
	}
	if m.sum >= m.least && m.sum <= m.most || size == 0 {
		return 1, true
	}
	return min(1, max(place, 2*miss)/size*max(m.most, -m.least)/size), true
}

// asMean is asSum for the mean. A match in a symmetric design is no evidence, as a center point would match too.
func (m *moments) asMean(v, place float64) (chance float64, ok bool) {
	mean, span := m.sum/m.count, m.most-m.least
	if !near(v, mean, place) {
		return 1, false
	}
	if math.Abs(mean-(m.least+m.most)/2) <= 1e-6*span || span == 0 {
		return 1, true
	}
	// A mean of 50 is round by chance, unless the data are round too.
	place = min(place, max(1, lastPlace(m.least), lastPlace(m.most)))
	return min(1, 4*max(place, 2*math.Abs(v-mean))/span), true
}

// asOther reports whether v is the count, an extreme, or a measure of the spread.
func (m *moments) asOther(v, place float64) bool {
	spread := max(m.squares-m.sum*m.sum/m.count, 0)
	variance := spread / (m.count - 1)
	measures := [...]float64{variance, math.Sqrt(variance), math.Sqrt(spread / m.count), math.Sqrt(variance / m.count)}
	isNear := func(exact float64) bool { return near(v, exact, place) }
	return v == m.count || v == m.least || v == m.most || slices.ContainsFunc(measures[:], isNear)
}

// match is how a row's numbers compare with a summary.
type match struct {
	hits, misses int // cells that are the sum or the mean of their column, and cells that are not
	sums, means  clues
}

// clues are the hits that would be unlikely in a row of data.
type clues struct {
	columns int
	chance  float64
}

func (c *clues) add(chance float64) {
	if chance < 1 {
		c.columns, c.chance = c.columns+1, c.chance*chance
	}
}

func (s *summary) match(b *Batch, row int) match {
	m := match{sums: clues{chance: 1}, means: clues{chance: 1}}
	for i := 0; i < len(b.Columns) && 3*m.misses <= len(b.Columns); i++ {
		numbers, column := b.Columns[i].Numbers, &s.columns[i]
		if numbers == nil || math.IsNaN(numbers[row]) {
			continue
		}
		v := numbers[row]
		place := lastPlace(v)
		sumChance, isSum := column.asSum(v, place)
		meanChance, isMean := column.asMean(v, place)
		switch {
		case column.count < 2 || !isSum && !isMean && v != column.count:
			m.misses++
			continue
		case isSum:
			m.sums.add(sumChance)
		case isMean:
			m.means.add(meanChance)
		}
		m.hits++
	}
	return m
}

// standing is how a row differs from the data, numbers aside.
type standing struct {
	atEnd     bool // only summaries and notes follow it
	misplaced bool // it starts with a word where the data has values
	apart     bool // it has a gap above, a blank that no data has, or the first other label of its section
	labeled   bool
	hollow    bool // at the end, it lacks a number that all the data have
	oddLabel  bool // at the end, its label is like no other
	excluded  bool // it has a date, a mark or a mistyped value, as only data does
}

func (s *sieve) standing(row int, atEnd bool) standing {
	b := s.batch
	place := standing{atEnd: atEnd, apart: s.endsGroup(row) && s.section.rows > 1}
	place.labeled = b.file.layout.columns[0] == rowNames
	for i := range b.Columns {
		c := &b.Columns[i]
		switch blank := c.isBlank(row); {
		case blank && c.Kind == Number:
			place.hollow = place.hollow || atEnd && int(s.whole.columns[i].count) == s.whole.rows
		case blank:
			place.apart = place.apart || atEnd && row > 0 && !c.isBlank(row-1)
		case c.Kind == Time, c.Marks != nil && c.Marks[row] != frame.Exact:
			place.excluded = true
		case c.Kind == Text:
			place.labeled, place.oddLabel = true, place.oddLabel || atEnd && isOddLabel(c.Labels, row, s.summed)
		case c.Kind == Skip && i == 0:
			place.labeled = true // a first column that is passed over mostly holds the rows' names
		}
	}
	place.apart = place.apart || place.oddLabel || place.hollow
	if flaw, flawed := b.flaws[row]; flawed {
		place.misplaced = s.isMisplaced(row, flaw)
		place.excluded = !place.misplaced
	}
	return place
}

// isOddLabel reports whether a label is used once, where those of the last rows of data
// repeat, or has no digit, where they all do.
func isOddLabel(labels []string, row, dataEnd int) bool {
	const least = 4
	start := max(dataEnd-footerRows, 0)
	data, label := labels[start:dataEnd], labels[row]
	if len(data) < least || slices.Contains(labels[start:row], label) || slices.Contains(labels[row+1:], label) {
		return false
	}
	if !hasDigit(label) && !slices.ContainsFunc(data, func(other string) bool { return !hasDigit(other) }) {
		return true
	}
	return 3*len(slices.Compact(slices.Sorted(slices.Values(data)))) <= len(data)
}

// isMisplaced reports whether a flaw is a word that has no value before it, or that lies beyond the columns.
func (s *sieve) isMisplaced(row int, f flaw) bool {
	cells := s.cellsOf(row)
	if v := cellAt(cells, f.position); v.IsEmpty() || !isWording(v) {
		return false
	}
	return f.position >= len(s.file.layout.columns) ||
		!slices.ContainsFunc(cells[:f.position], func(v cell.Value) bool { return isMeasure(&v) })
}

// summarizes reports whether a row is beyond doubt the total or the average of its section or of all the data.
func (s *sieve) summarizes(row int, place standing) bool {
	if place.excluded {
		return false
	}
	if s.section.rows < s.whole.rows && s.convinces(s.section.match(s.batch, row), s.section.rows, place) {
		return true
	}
	return s.convinces(s.whole.match(s.batch, row), s.whole.rows, place)
}

func (s *sieve) convinces(m match, rows int, place standing) bool {
	// A total may hold a ratio or a weighted mean beside its sums.
	if m.hits == 0 || m.misses > 0 && (2*m.misses > m.hits || m.sums.columns < 2) {
		return false
	}
	chance, columns := m.sums.chance*m.means.chance, m.sums.columns+m.means.columns
	if place.misplaced {
		return place.atEnd || m.sums.columns > 0 || chance <= 0.01
	}
	if place.hollow && place.oddLabel {
		return chance <= 0.2
	}
	if place.apart {
		if m.sums.columns == 0 && columns < min(2, m.hits) {
			return chance <= 1e-4 // the center of a design, whose result is near the mean by nature
		}
		return chance <= 1e-3 || place.atEnd && rows > 2 && (m.sums.chance <= 0.05 || chance <= 0.01)
	}
	if rows < 3 || !place.labeled && (columns < 2 || rows < 4) {
		return false
	}
	if m.sums.columns > 0 {
		return chance <= 1e-6 || place.atEnd && chance <= 1e-3
	}
	// A bare average among points to predict at may well be meant.
	hasTarget := s.pivot >= 0 && s.file.rules[s.pivot].hint.Target
	return place.labeled && chance <= 1e-9 || place.atEnd && (place.labeled || hasTarget) && chance <= 1e-4
}

// describes reports whether a row at the end holds some other statistic of the data, such as the least or the sd.
func (s *sieve) describes(row int, place standing, belowSummary bool) bool {
	if place.excluded || !place.misplaced && !place.labeled && !belowSummary {
		return false
	}
	hits := 0
	for i, c := range s.batch.Columns {
		if c.Kind != Number || math.IsNaN(c.Numbers[row]) {
			continue
		}
		v, m := c.Numbers[row], &s.whole.columns[i]
		last := lastPlace(v)
		fits := m.count > 1 && m.asOther(v, last)
		if !fits && (belowSummary || place.misplaced) {
			fits = near(v, m.sum/m.count, last) || slices.ContainsFunc(s.quartiles(c.Numbers), func(q float64) bool {
				return near(v, q, last)
			})
		}
		if !fits {
			return false
		}
		hits++
	}
	return hits > 1 && place.labeled || hits > 0 && (belowSummary || place.misplaced)
}

// quartiles returns those of a column's data, if the batch holds just those rows.
func (s *sieve) quartiles(numbers []float64) (quartiles []float64) {
	sorted := slices.DeleteFunc(slices.Clone(numbers[:s.summed]), math.IsNaN)
	if s.summed != s.whole.rows || len(sorted) < 2 {
		return nil
	}
	slices.Sort(sorted)
	for _, share := range []float64{0.25, 0.5, 0.75} {
		at, fraction := math.Modf(share * float64(len(sorted)-1))
		quartiles = append(quartiles, (1-fraction)*sorted[int(at)]+fraction*sorted[int(at)+1])
	}
	return quartiles
}
