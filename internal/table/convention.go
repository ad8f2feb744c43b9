package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/cell"
)

// The names of the conventions.
var (
	decimalMarks = [2]string{"point", "comma"}
	dateOrders   = [2]string{"dmy", "mdy"}
)

// convention returns what the flags ask of a kind of column, or unsettled.
func (o *Options) convention(kind Kind) int {
	if kind == Time {
		return slices.Index(dateOrders[:], o.Dates)
	}
	return slices.Index(decimalMarks[:], o.Decimal)
}

// pointsArePlain reports whether the format itself suggests that 1.234 is near one.
func (l *layout) pointsArePlain() bool { return l.delimiter == ',' }

// mixesMarks reports whether a column may rightly hold both decimal marks. In a
// workbook, the numbers that are left as text are often those typed with the wrong one.
func (f *File) mixesMarks(r *rule) bool { return r.kind == Number && f.layout.typed }

// hasPlainPoints reports whether nothing suggests that a point in such a column parts thousands.
func (r *rule) hasPlainPoints() bool {
	return r.seen.votes[cell.Comma] == 0 && (r.seen.votes[cell.Point] > 0 || !r.neighbors[cell.Comma])
}

// convention weighs the flag, then the column's own cells, then what breaks
// ties. The cell, if not empty, is one that has two meanings.
func (f *File) convention(r *rule, text string) (int, error) {
	asked, winner := f.options.convention(r.kind), winner(r.seen.votes)
	if f.mixesMarks(r) && text != "" {
		hasComma := strings.Contains(text, ",")
		if !hasComma && asked == cell.Unsettled && r.hasPlainPoints() {
			return cell.Point, nil
		}
		if !hasComma || winner == cell.Point && !r.seen.clearlyGrouped {
			winner = cell.Unsettled
		}
	}
	switch {
	case asked != cell.Unsettled:
		return asked, nil
	case winner != cell.Unsettled || text == "":
		return winner, nil
	case r.kind == Number:
		return f.breakDecimalTie(r, text)
	case slices.Contains(dateOrders[:], r.hint.Format):
		return slices.Index(dateOrders[:], r.hint.Format), nil
	}
	return cell.Unsettled, fmt.Errorf("%s could have the day or the month first; give --dates dmy or --dates mdy",
		quote(text))
}

// breakDecimalTie settles a cell like 1,234 or 1.234. Thousands are never a
// guess: only a model that was trained on them reads them here.
func (f *File) breakDecimalTie(r *rule, text string) (int, error) {
	mark, other := cell.Point, cell.Comma
	if strings.Contains(text, ",") {
		mark, other = cell.Comma, cell.Point
	}
	trained, grouped := strings.CutSuffix(r.hint.Format, groupedSuffix)
	plain := mark == cell.Point && f.layout.pointsArePlain()
	switch {
	case r.seen.votes[other] > 0: // a column of mixed marks
	case r.neighbors[mark] && !r.neighbors[other]:
		return mark, nil
	case grouped && trained == decimalMarks[other] && !plain:
		return other, nil
	case trained == decimalMarks[mark] && !r.neighbors[other]:
		return mark, nil
	case mark == cell.Point && !r.neighbors[cell.Comma] && (plain || trained == "" && f.layout.delimiter != ';'):
		return cell.Point, nil
	}
	return cell.Unsettled, fmt.Errorf("%s could have a decimal %s or a thousands separator; "+
		"give --decimal point or --decimal comma", quote(text), decimalMarks[mark])
}

// conventionFor returns the convention for one cell. Where the column has no
// single one, the cell speaks for itself.
func (f *File) conventionFor(r *rule, text []byte) (int, error) {
	if r.convention != cell.Unsettled && !f.mixesMarks(r) {
		return r.convention, nil
	}
	reading := cell.Classify(text)
	if reading.Type.IsTime() == (r.kind == Time) && reading.Ambiguous {
		return f.convention(r, string(text))
	}
	return max(reading.Only, 0), nil
}

// plainMark returns the decimal mark under which a plain number can take the fast path, or 0.
func (f *File) plainMark(r *rule) byte {
	const integersOnly = 0xff // UTF-8 never holds it
	switch l := &f.layout; {
	case r.kind != Number && r.kind != Skip:
		return 0
	case r.convention == cell.Comma && l.delimiter != ',':
		return ','
	case r.convention == cell.Point, r.convention == cell.Unsettled && l.pointsArePlain() && !r.neighbors[cell.Comma]:
		return '.'
	}
	return integersOnly
}
