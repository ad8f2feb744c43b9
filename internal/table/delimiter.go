package table

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/internal/cell"
)

// findDelimiter picks the delimiter that splits the most rows and yields the most values, and returns those rows.
func (g *textGrid) findDelimiter(head []byte) []sampleRow {
	best, bestScore := byte(noDelimiter), 0
	var rows []sampleRow
	for _, delimiter := range []byte("\t;,|") {
		if bytes.IndexByte(head, delimiter) < 0 {
			continue
		}
		sample := sampleText(head, delimiter)
		if score := scoreSplits(sample); score > bestScore {
			best, bestScore, rows = delimiter, score, sample
		}
	}
	if bestScore == 0 {
		rows = sampleText(head, best)
	}
	g.layout.delimiter = best
	if len(rows) == 0 {
		return nil
	}
	// A comma in a title or in numbers leaves the question open, as one in both the headings and the data does not.
	open := !rows[findHeader(rows)].split || !rows[len(rows)/2].split || startsWithData(rows)
	if !open && !bytes.Contains(head[:rows[len(rows)/2].end], []byte("  ")) {
		return rows
	}
	if spacing, spaced := findSpacing(head, g.layout.bare, open, measuredBytes(rows)); spacing != nil {
		g.spacing, g.layout.delimiter = spacing, '\t'
		return spaced
	}
	return rows
}

// startsWithData reports whether the row that would be the header has values, below a row that is not split.
func startsWithData(rows []sampleRow) bool {
	at := findHeader(rows)
	return at > 0 && rows[at].values > 0 && !rows[at-1].split && !rows[at].afterGap
}

func scoreSplits(rows []sampleRow) (score int) {
	for _, r := range rows {
		if r.split {
			score += 1 + r.measures
		}
	}
	return score + measuredBytes(rows)
}

func sampleText(head []byte, delimiter byte) (rows []sampleRow) {
	s := scanner{text: head, delimiter: delimiter}
	var cells []cell.Value
	for line, gap := 1, false; !s.done() && len(rows) < sampleRows; {
		first := s
		cells = s.row(cells[:0], widestRow)
		r := newSampleRow(slices.Clone(cells))
		r.line, r.start, r.end, r.afterGap = line, first.pos, s.pos, gap
		_, r.split = first.next()
		line += s.linesPassed()
		r.nextLine = line
		if gap = r.filled == 0 || len(cells) == 1 && string(cells[0].Text) == "sep="; !gap {
			rows = append(rows, r)
		}
	}
	return rows
}

// adjust corrects a header that is narrower than the rows below it.
func (g *textGrid) adjust(head []byte, top, body []sampleRow) {
	header := &top[0]
	switch {
	case g.spacing != nil:
	case !header.split && g.layout.delimiter == ',' && commasAreInNumbers(head, body):
		g.layout.delimiter = noDelimiter
	case len(top) == 1 && lacksCorner(head, *header, body):
		header.cells = slices.Insert(header.cells, 0, cell.Value{})
	}
}

// commasAreInNumbers reports whether the rows are single numbers such as 1,5.
func commasAreInNumbers(head []byte, body []sampleRow) bool {
	return !slices.ContainsFunc(body, func(r sampleRow) bool {
		return r.split && !isMeasure(&cell.Value{Text: bytes.TrimSpace(head[r.start:r.end])})
	})
}

// lacksCorner reports whether the header has no cell above the row names, as R
// writes it. Row names are distinct, and are words, quoted or the row's number.
func lacksCorner(head []byte, header sampleRow, body []sampleRow) bool {
	seen := map[string]bool{}
	for i, r := range body {
		name := string(r.cells[0].Text)
		isName := head[r.start] == '"' || name == strconv.Itoa(i+1) && len(body) > 2 || !isValue(&r.cells[0])
		if !isName || seen[name] || len(r.cells) != len(header.cells)+1 {
			return false
		}
		seen[name] = true
	}
	return len(body) > 0 && !header.cells[0].IsEmpty()
}
