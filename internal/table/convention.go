package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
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
// workbook, stored numbers arrive with points, beside any that were typed as text.
func (f *File) mixesMarks(r *rule) bool { return r.kind == Number && f.layout.origin != fromText }

// hasStoredPoints reports whether nothing suggests that a point in such a column parts thousands.
func (r *rule) hasStoredPoints() bool {
	return r.seen.votes[comma] == 0 && (r.seen.votes[point] > 0 || !r.neighbors[comma])
}

// convention weighs the flag, then the column's own cells, then what breaks
// ties. The cell, if not empty, is one that has two meanings.
func (f *File) convention(r *rule, cell string) (int, error) {
	asked, winner := f.options.convention(r.kind), winner(r.seen.votes)
	if f.mixesMarks(r) && cell != "" {
		hasComma := strings.Contains(cell, ",")
		if !hasComma && r.hasStoredPoints() {
			return point, nil
		}
		if !hasComma || winner == point && !r.seen.clearlyGrouped {
			winner = unsettled
		}
	}
	switch {
	case asked != unsettled:
		return asked, nil
	case winner != unsettled || cell == "":
		return winner, nil
	case r.kind == Number:
		return f.breakDecimalTie(r, cell)
	case slices.Contains(dateOrders[:], r.hint.Format):
		return slices.Index(dateOrders[:], r.hint.Format), nil
	}
	return unsettled, fmt.Errorf("%s could have the day or the month first; give --dates dmy or --dates mdy", quote(cell))
}

// breakDecimalTie settles a cell like 1,234 or 1.234. Thousands are never a
// guess: only a model that was trained on them reads them here.
func (f *File) breakDecimalTie(r *rule, cell string) (int, error) {
	mark, other := point, comma
	if strings.Contains(cell, ",") {
		mark, other = comma, point
	}
	trained, grouped := strings.CutSuffix(r.hint.Format, groupedSuffix)
	plain := mark == point && f.layout.pointsArePlain()
	switch {
	case r.seen.votes[other] > 0: // a column of mixed marks
	case r.neighbors[mark] && !r.neighbors[other]:
		return mark, nil
	case grouped && trained == decimalMarks[other] && !plain:
		return other, nil
	case trained == decimalMarks[mark] && !r.neighbors[other]:
		return mark, nil
	case mark == point && !r.neighbors[comma] && (plain || trained == "" && f.layout.delimiter != ';'):
		return point, nil
	}
	return unsettled, fmt.Errorf("%s could have a decimal %s or a thousands separator; give --decimal point or --decimal comma",
		quote(cell), decimalMarks[mark])
}

// conventionFor returns the convention for one cell. Where the column has no
// single one, the cell speaks for itself.
func (f *File) conventionFor(r *rule, cell []byte) (int, error) {
	if r.convention != unsettled && !f.mixesMarks(r) {
		return r.convention, nil
	}
	reading := classify(cell)
	if reading.kind == r.kind && reading.ambiguous {
		return f.convention(r, string(cell))
	}
	return max(reading.only, 0), nil
}

// plainMark returns the decimal mark under which a plain number needs no further thought, or 0.
func (f *File) plainMark(r *rule) byte {
	const integersOnly = 0xff // UTF-8 never holds it
	switch l := &f.layout; {
	case r.kind != Number && r.kind != Skip:
		return 0
	case f.mixesMarks(r):
		if r.hasStoredPoints() {
			return '.'
		}
	case r.convention == comma && l.delimiter != ',':
		return ','
	case r.convention == point, r.convention == unsettled && l.pointsArePlain() && !r.neighbors[comma]:
		return '.'
	}
	return integersOnly
}

// misfit explains a cell that its column's rule cannot read.
func (r *rule) misfit(cell []byte) error {
	value, _, _ := readNumber(bytes.ReplaceAll(cell, []byte(","), []byte(".")), point)
	sameKind := classify(cell).kind == r.kind
	switch {
	case math.IsInf(value, 0):
		return fmt.Errorf("%s is infinite; give a finite value or leave the cell blank", quote(cell))
	case sameKind && r.kind == Number:
		return fmt.Errorf("%s does not have the column's decimal %s; correct it, or check --decimal", quote(cell), decimalMarks[max(r.convention, 0)])
	case sameKind:
		return fmt.Errorf("%s is not in the column's order, %s; correct it, or check --dates", quote(cell), dateOrders[max(r.convention, 0)])
	}
	noun, advice := "a number", "correct it or leave it blank"
	if r.kind == Time {
		noun = "a date or time"
	}
	if r.hint.Kind == Unknown {
		advice = "correct it, leave it blank, or list the column under categorical in a spec"
	}
	return fmt.Errorf("%s is not %s; %s", quote(cell), noun, advice)
}
