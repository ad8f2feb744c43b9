package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/names"
)

const timesWithoutHeading = "left out the row names, which are times; to use them, give their column a heading"

// naming is one way to read the rows at the top of a table.
type naming struct {
	headings, units []string // by position
	note            string
}

// name settles the headings.
func (l *layout) name(top, body []sampleRow, expect []string) error {
	last := top[len(top)-1]
	if err := checkWidth(last.filled, len(last.cells)); err != nil {
		return &fault{line: last.line, cause: err}
	}
	n := choose(namings(top), expect)
	if err := l.place(n.headings, unnamed); err != nil {
		return &fault{line: top[0].line, cause: err}
	}
	for position, unit := range n.units {
		if l.column(position) >= 0 {
			l.units = append(l.units, unit)
		}
	}
	for _, r := range top {
		l.repeats = append(l.repeats, rowKey(r.cells))
	}
	if l.line = last.nextLine; n.note != "" {
		l.notes = append(l.notes, n.note)
	}
	if len(body) > 0 && l.columns[0] == rowNames && isTime(&body[0].cells[0]) {
		l.notes = append(l.notes, timesWithoutHeading)
	}
	return nil
}

// choose returns the first naming with the most expected headings, of those that repeat none.
func choose(ways []naming, expect []string) naming {
	best, most := ways[0], -1
	if len(ways) == 1 {
		return best
	}
	for _, n := range ways {
		found := 0
		for _, name := range expect {
			if name != "" && names.Index(name, n.headings) >= 0 {
				found++
			}
		}
		if found > most && firstRepeat(n.headings) == nil {
			best, most = n, found
		}
	}
	return best
}

func isTime(v *cell.Value) bool { return v.Type.IsTime() || cell.Classify(v.Text).Type.IsTime() }

// nameFields takes the headings of a format that declares them. Columns without one are row names.
func (l *layout) nameFields(headings []string) error {
	if err := checkWidth(len(headings), len(headings)); err != nil {
		return err
	}
	for i := range headings {
		headings[i] = tidy(headings[i])
	}
	return l.place(headings, rowNames)
}

// number lays out a bare table, whose columns go by their positions.
func (l *layout) number(rows []sampleRow) error {
	if len(rows) == 0 {
		return errors.New("the matrix is empty")
	}
	first := rows[0]
	if first.values < first.filled {
		return faultAt(first.line, "a matrix holds only numbers, and has no headings")
	}
	headings := make([]string, len(first.cells))
	for i := range headings {
		headings[i] = strconv.Itoa(i + 1)
	}
	l.line = 1
	return l.nameFields(headings)
}

func checkWidth(filled, all int) error {
	if filled > maxColumns || all >= widestRow {
		return fmt.Errorf("the table has more than the limit of %d columns; remove some", maxColumns)
	}
	return nil
}

// place gives each position its column. A blank heading that follows the first is of the given sort.
func (l *layout) place(headings []string, blank int) error {
	if err := firstRepeat(headings); err != nil {
		return err
	}
	for _, heading := range headings {
		switch {
		case heading == "" && len(l.headings) == 0:
			l.columns = append(l.columns, rowNames)
		case heading == "":
			l.columns = append(l.columns, blank)
		default:
			l.columns = append(l.columns, len(l.headings))
			l.headings = append(l.headings, heading)
		}
	}
	if len(l.headings) == 0 {
		return errors.New("the headings are blank; name the columns")
	}
	return checkWidth(len(l.headings), 0)
}

func firstRepeat(headings []string) error {
	seen := make(map[string]int, len(headings))
	for i, heading := range headings {
		if first := seen[heading]; first > 0 && heading != "" {
			return fmt.Errorf("columns %d and %d are both headed %s; rename one", first, i+1, quote(heading))
		}
		seen[heading] = i + 1
	}
	return nil
}

func tidy(heading string) string { return strings.Join(strings.Fields(heading), " ") }

func texts(cells []cell.Value, width int) []string {
	row := make([]string, width)
	for i := range cells {
		row[i] = tidy(string(unguard(cells[i].Append(nil))))
	}
	return row
}

func rowKey(cells []cell.Value) string { return strings.Join(texts(cells, len(cells)), "\n") }

// namings lists the ways to read the rows at the top, the likeliest first.
func namings(top []sampleRow) []naming {
	width := 0
	for _, r := range top {
		width = max(width, len(r.cells))
	}
	last := top[len(top)-1]
	if len(top) == 1 {
		return []naming{{headings: texts(last.cells, width)}}
	}
	above := top[:len(top)-1]
	var withUnits []naming
	for _, n := range stacked(above, width) {
		n.units = unitsIn(last.cells, width)
		if n.note != "" {
			n.note += ", and "
		}
		n.note += fmt.Sprintf("took line %d for units", last.line)
		withUnits = append(withUnits, n)
	}
	if hasUnits(last.cells) && (len(above) > 1 || !hasGapsOver(above[0], last)) {
		return slices.Concat(withUnits, stacked(top, width))
	}
	return slices.Concat(stacked(top, width), withUnits)
}

// stacked lists the ways to read rows that all name the columns.
func stacked(rows []sampleRow, width int) []naming {
	first, last := rows[0], rows[len(rows)-1]
	upper := texts(first.cells, width)
	if len(rows) == 1 {
		return []naming{{headings: upper}}
	}
	lower, joined := make([]string, width), make([]string, width)
	for i, r := range rows {
		group := ""
		for position, text := range texts(r.cells, width) {
			if text != "" {
				lower[position], group = text, text
			}
			// A heading over several columns is written in the first of them.
			if i < len(rows)-1 && !cellAt(last.cells, position).IsEmpty() {
				text = group
			}
			if text != joined[position] {
				joined[position] = tidy(joined[position] + " " + text)
			}
		}
	}
	counts := map[string]int{}
	for _, heading := range lower {
		counts[heading]++
	}
	for position, heading := range lower {
		if counts[heading] > 1 {
			lower[position] = joined[position]
		}
	}
	took := func(headings []string, how string) naming {
		return naming{headings: headings, note: fmt.Sprintf("found headings on lines %d to %d, and %s",
			first.line, last.line, how)}
	}
	ways := []naming{took(lower, "named each column by its lowest"), took(joined, "joined them")}
	if hasGapsOver(first, last) || upper[0] == "" && lower[0] != "" {
		return ways
	}
	return slices.Insert(ways, 0, took(upper, "named each column by its highest"))
}

// bareUnit removes the brackets around a unit. It returns "" for a cell that says there is none.
func bareUnit(text string) (unit string, bracketed bool) {
	if n := len(text); n >= 2 && (text[0] == '(' && text[n-1] == ')' || text[0] == '[' && text[n-1] == ']') {
		text, bracketed = strings.TrimSpace(text[1:n-1]), true
	}
	if text == "1" || cell.IsPlaceholder([]byte(text)) || slices.Contains([]string{"unit", "units"}, names.Fold(text)) {
		return "", bracketed
	}
	return text, bracketed
}

func unitsIn(cells []cell.Value, width int) []string {
	units := texts(cells, width)
	for i := range units {
		units[i], _ = bareUnit(units[i])
	}
	return units
}

// hasUnits reports whether at least half of a row's words are in brackets or are common units.
func hasUnits(cells []cell.Value) bool {
	words, units := 0, 0
	for i := range cells {
		if cells[i].IsEmpty() || cells[i].String() == "1" {
			continue
		}
		if isValue(&cells[i]) {
			return false
		}
		unit, bracketed := bareUnit(string(cells[i].Text))
		if _, common := cell.CanonicalUnit(unit); common || bracketed {
			units++
		}
		if unit != "" || bracketed {
			words++
		}
	}
	return units > 0 && 2*units >= words
}
