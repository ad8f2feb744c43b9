package table

import (
	"bytes"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/parquetfile"
)

// layout says where a table's rows and columns are.
type layout struct {
	delimiter  byte // a comma in formats that have none
	typed      bool // the format gives cells their types
	bare       bool // there are no headings, and every row is data
	byPosition bool // rows have numbers and no lines, and every row is data
	line       int  // the first below the headings

	headings []string
	units    []string            // for each heading, if a row of units gives them
	declared []parquetfile.Field // for each heading, if the format gives a column one type
	columns  []int               // for each cell of a row: its index in headings, rowNames or unnamed
	repeats  []string            // the rows of headings, as rowKey gives them
	notes    []string
}

const (
	rowNames = -1 // a cell left of the first heading, which is ignored
	unnamed  = -2 // any other cell without a heading, which must be empty
)

func (l *layout) column(position int) int {
	if position >= len(l.columns) {
		return unnamed
	}
	return l.columns[position]
}

func (l *layout) keepsEveryRow() bool { return l.bare || l.byPosition }

const (
	sampleRows = 100
	widestRow  = 4 * maxColumns // cells, counting empty ones
)

// sampleRow is one of the first rows that are not empty.
type sampleRow struct {
	cells          []cell.Value // up to the last that is not empty
	filled, values int          // cells that are not empty; those that are no words
	measures       int          // values, and also numbers with units or marks
	line, nextLine int
	afterGap       bool // an empty row is above it
	start, end     int  // in text
	split          bool // it has a delimiter
}

func newSampleRow(cells []cell.Value) sampleRow {
	r := sampleRow{cells: cells}
	for i := range cells {
		if cells[i].IsEmpty() {
			continue
		}
		if r.filled++; isValue(&cells[i]) || cell.IsMissing(cells[i].Text) {
			r.values++
			r.measures++
		} else if isMeasure(&cells[i]) {
			r.measures++
		}
	}
	return r
}

func (r sampleRow) hasMeasures() bool { return r.measures > 0 }

// cellAt returns an empty cell beyond the end of a row.
func cellAt(cells []cell.Value, position int) *cell.Value {
	if position >= len(cells) {
		return &cell.Value{}
	}
	return &cells[position]
}

// isValue reports whether a cell is a number, a time or the like, which no row of headings is made of.
func isValue(v *cell.Value) bool {
	return v.Type != cell.Text || cell.Classify(v.Text).Type != cell.Text
}

// isMeasure also takes a number with a unit, and a target's marks.
func isMeasure(v *cell.Value) bool {
	if isValue(v) || cell.IsFailed(v.Text) {
		return true
	}
	text, side := cell.CutBound(v.Text)
	_, unit := cutQuantity(text)
	return unit != nil || side != 0 && cell.Classify(text).Type == cell.Number
}

// isRuler reports whether a row is a line drawn with dashes or the like.
func isRuler(cells []cell.Value) bool {
	isLong := func(v cell.Value) bool { return len(v.Text) > 2 }
	isOther := func(v cell.Value) bool { return v.Type != cell.Text || len(bytes.Trim(v.Text, "-=_+:| ")) > 0 }
	return !slices.ContainsFunc(cells, isOther) && slices.ContainsFunc(cells, isLong)
}

// findHeadings returns the rows of headings and units, and the rows below them.
func findHeadings(rows []sampleRow) (top, body []sampleRow, err error) {
	const mostRows = 3
	if len(rows) == 0 {
		return nil, nil, errors.New("the table is empty; it needs a row of headings and rows of data")
	}
	first := findHeader(rows)
	if rows[first].values == rows[first].filled {
		return nil, nil, faultAt(rows[first].line, "the table starts with data; add a row of headings above it")
	}
	top, body = rows[first:first+1:first+1], rows[first+1:]
	for ; len(body) > 0; body = body[1:] {
		if isRuler(body[0].cells) {
			top[len(top)-1].nextLine = body[0].nextLine
			continue
		}
		if len(top) == mostRows || !continuesHeadings(top[0], body[0], body[1:]) {
			break
		}
		top = append(top, body[0])
	}
	if first > 0 && !rows[first].afterGap && completes(rows[first-1], rows[first], body) {
		top = slices.Insert(top, 0, rows[first-1])
	}
	return top, body, nil
}

// findHeader returns the first row that spans the data and is no title.
func findHeader(rows []sampleRow) int {
	data := slices.DeleteFunc(slices.Clone(rows), func(r sampleRow) bool { return r.measures == 0 })
	if len(data) == 0 || 4*len(data) < len(rows) {
		data = rows
	}
	var widths, fills []int
	for _, r := range data[len(data)/2:] {
		widths, fills = append(widths, len(r.cells)), append(fills, r.filled)
	}
	width, filled := median(widths), median(fills)
	widest := len(slices.MaxFunc(data, func(a, b sampleRow) int { return len(a.cells) - len(b.cells) }).cells)
	for i, r := range rows {
		if len(r.cells) < width || 2*r.filled < filled || isTitle(rows[i:]) || isRuler(r.cells) {
			continue
		}
		// Blanks can make most rows as narrow as a title.
		next := rows[min(i+1, len(rows)-1)]
		if r.filled == 1 && next.measures == 0 && next.filled == widest && widest > 1 {
			continue
		}
		if r.values == r.filled && next.measures == 0 && next.filled >= max(filled, 2) {
			continue // totals above the headings
		}
		// A row with values is data if words that are only a little narrower stand above it.
		for j := i - 1; j >= 0 && r.values > 0; j-- {
			if rows[j].values == 0 && 2*rows[j].filled >= filled {
				return j
			}
		}
		return i
	}
	return 0
}

// isTitle reports whether rows[0], though as wide as the data, is a comment or
// belongs to a block above a gap, with a row of words and then values below it.
func isTitle(rows []sampleRow) bool {
	const longestBlock = 10
	for i := 1; i+1 < len(rows) && i <= longestBlock; i++ {
		above, r, below := rows[i-1], rows[i], rows[i+1]
		if hasUnits(below.cells) && i+2 < len(rows) {
			below = rows[i+2]
		}
		apart := r.afterGap || bytes.HasPrefix(above.cells[0].Text, []byte("#"))
		isUnits := i == 1 && above.values == 0 && len(above.cells) >= len(below.cells) && below.afterGap &&
			hasUnits(r.cells)
		if apart && r.measures == 0 && r.filled >= below.filled && below.measures > 0 && !isUnits {
			return true
		}
		if r.measures > 0 && (r.measures == r.filled || r.filled > 2) {
			break // data has begun: a title block holds at most pairs of name and value
		}
	}
	return false
}

func median(values []int) int {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// continuesHeadings reports whether a row has words where the rows below have values, and so is no data.
func continuesHeadings(header, r sampleRow, below []sampleRow) bool {
	misplaced := 0
	for position := range r.cells {
		v := &r.cells[position]
		if v.IsEmpty() || cell.IsPlaceholder(v.Text) && v.Type == cell.Text || v.String() == "1" && hasUnits(r.cells) {
			continue
		}
		if isMeasure(v) {
			return false
		}
		filled, measures := 0, 0
		for _, row := range below[:min(len(below), 20)] {
			switch other := cellAt(row.cells, position); {
			case bytes.Equal(other.Text, v.Text) && row.measures > 0:
				return false // it is a label that data has too
			case other.IsEmpty() || cell.IsPlaceholder(other.Text) && other.Type == cell.Text:
			case isMeasure(other):
				measures++
				fallthrough
			default:
				filled++
			}
		}
		if measures > 0 && 2*measures >= filled {
			misplaced++
		}
	}
	switch {
	case misplaced == 0:
		return false
	case hasUnits(r.cells), hasGapsOver(header, r), hasDuplicates(header):
		return true
	}
	return misplaced > 1 && !hasDuplicates(r)
}

// completes reports whether a row that is too sparse for headings of its own is needed by those below it.
func completes(above, header sampleRow, body []sampleRow) bool {
	if above.values == above.filled || bytes.HasPrefix(above.cells[0].Text, []byte("#")) {
		return false
	}
	namesCorner := header.cells[0].IsEmpty() && !above.cells[0].IsEmpty() && !hasRowNames(body)
	return above.filled > 1 && (hasDuplicates(header) || hasGapsOver(header, above) || namesCorner)
}

// hasGapsOver reports whether a row is empty where another is not. The corner, above any row names, does not count.
func hasGapsOver(r, other sampleRow) bool {
	for position := 1; position < len(other.cells); position++ {
		if !other.cells[position].IsEmpty() && cellAt(r.cells, position).IsEmpty() {
			return true
		}
	}
	return false
}

func hasDuplicates(r sampleRow) bool {
	seen := make(map[string]bool, len(r.cells))
	for i := range r.cells {
		if text := r.cells[i].String(); text != "" {
			seen[text] = true
		}
	}
	return len(seen) < r.filled
}
