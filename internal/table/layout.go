package table

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// layout says where a table's rows and columns are.
type layout struct {
	origin    origin
	delimiter byte
	offset    int // of the first byte below the header
	line      int // of that byte
	headings  []string
	columns   []int // for each cell of a row: its index in headings, rowNames or unnamed
}

const (
	rowNames = -1 // a cell left of the first heading, which is ignored
	unnamed  = -2 // any other cell without a heading, which must be empty
)

// sampleRow is one of the first rows that are not empty.
type sampleRow struct {
	cells          [][]byte // up to the last that is not empty
	filled, values int      // cells that are not empty; those that are numbers, times or NA
	line, nextLine int
	start, end     int
	split          bool // it has a delimiter
	afterGap       bool // an empty row is above it
}

func findLayout(head []byte, from origin) (layout, error) {
	l := layout{origin: from, delimiter: ','}
	var rows []sampleRow
	if from == fromText {
		l.delimiter, rows = findDelimiter(head)
	} else {
		rows = l.sample(head)
	}
	if len(rows) == 0 {
		if _, err := toUTF8(head, 1); err != nil {
			return l, err
		}
		if bytes.Count(head, []byte(`"`))%2 == 1 {
			return l, errOpenQuote
		}
		return l, errors.New("the table is empty; it needs a row of headings and rows of data")
	}
	at := 0
	if from != fromParquet {
		at = findHeader(rows)
	}
	header, body := rows[at], rows[at+1:]
	if from != fromParquet && header.values == header.filled {
		return l, faultAt(header.line, "the table starts with data; add a row of headings above it")
	}
	if header.end-header.start > maxLine {
		return l, lineTooLong(header.line)
	}
	l.offset, l.line = header.end, header.nextLine
	switch {
	case from != fromText:
	case !header.split && l.delimiter == ',' && commasAreInNumbers(head, body):
		l.delimiter = noDelimiter
	case lacksCorner(head, header, body):
		header.cells = slices.Insert(header.cells, 0, nil)
	}
	return l, l.name(header)
}

// findDelimiter picks the delimiter that splits the most rows and yields the most values.
func findDelimiter(head []byte) (byte, []sampleRow) {
	best, bestScore := byte(noDelimiter), 0
	var bestRows []sampleRow
	for _, delimiter := range []byte("\t;,|") {
		if bytes.IndexByte(head, delimiter) < 0 {
			continue
		}
		rows, score := (&layout{delimiter: delimiter}).sample(head), 0
		for _, r := range rows {
			if r.split {
				score += 1 + r.values
			}
		}
		if score > bestScore {
			best, bestScore, bestRows = delimiter, score, rows
		}
	}
	if bestScore == 0 {
		bestRows = (&layout{delimiter: best}).sample(head)
	}
	return best, bestRows
}

func (l *layout) sample(head []byte) (rows []sampleRow) {
	const enough, widest = 100, 4 * maxColumns
	s := scanner{text: head, delimiter: l.delimiter}
	var cells [][]byte
	for line, gap := 1, false; !s.done() && len(rows) < enough; {
		r := sampleRow{line: line, start: s.pos, afterGap: gap}
		first := s
		_, r.split = first.next()
		cells = s.row(cells[:0], widest)
		line += l.linesPassed(&s)
		r.cells, r.nextLine, r.end = slices.Clone(cells), line, s.pos
		for _, cell := range cells {
			if len(cell) > 0 {
				r.filled++
				if isMissing(cell) || classify(cell).kind != Text {
					r.values++
				}
			}
		}
		if gap = r.filled == 0 || len(cells) == 1 && string(cells[0]) == "sep="; !gap {
			rows = append(rows, r)
		}
	}
	return rows
}

// linesPassed returns the lines taken by the row just scanned. In a workbook a line is a row.
func (l *layout) linesPassed(s *scanner) int {
	breaks := s.breaks
	if s.breaks = 0; l.origin != fromText {
		return 1
	}
	return 1 + breaks
}

// findHeader returns the first row that spans the data and is no title.
func findHeader(rows []sampleRow) int {
	var widths, fills []int
	for _, r := range rows[len(rows)/2:] {
		widths, fills = append(widths, len(r.cells)), append(fills, r.filled)
	}
	width, filled := median(widths), median(fills)
	for i, r := range rows {
		if len(r.cells) < width || 2*r.filled < filled || isTitle(rows[i:]) {
			continue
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
		above, r := rows[i-1], rows[i]
		apart := r.afterGap || bytes.HasPrefix(above.cells[0], []byte("#"))
		if apart && r.values == 0 && r.filled >= rows[i+1].filled && rows[i+1].values > 0 {
			return true
		}
		if r.values > 0 && (r.values == r.filled || r.filled > 2) {
			break // data has begun: a title block holds at most pairs of name and value
		}
	}
	return false
}

func median(values []int) int {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// commasAreInNumbers reports whether the rows are single numbers such as 1,5.
func commasAreInNumbers(head []byte, body []sampleRow) bool {
	return !slices.ContainsFunc(body, func(r sampleRow) bool {
		return r.split && classify(bytes.TrimSpace(head[r.start:r.end])).kind != Number
	})
}

// lacksCorner reports whether the header has no cell above the row names, as R
// writes it. Row names are distinct, and are words, quoted or the row's number.
func lacksCorner(head []byte, header sampleRow, body []sampleRow) bool {
	seen := map[string]bool{}
	for i, r := range body {
		name := string(r.cells[0])
		isName := head[r.start] == '"' || name == strconv.Itoa(i+1) && len(body) > 2 || classify(r.cells[0]).kind == Text
		if !isName || seen[name] || len(r.cells) != len(header.cells)+1 {
			return false
		}
		seen[name] = true
	}
	return len(body) > 0 && len(header.cells[0]) > 0
}

func (l *layout) name(header sampleRow) error {
	if header.filled > maxColumns || len(header.cells) >= 4*maxColumns {
		return faultAt(header.line, "the table has more than the limit of %d columns; remove some", maxColumns)
	}
	seen := make(map[string]int, len(header.cells))
	for i, cell := range header.cells {
		cell, err := toUTF8(cell, header.line)
		if err != nil {
			return err
		}
		heading := strings.Join(strings.Fields(string(unguard(cell))), " ")
		switch {
		case heading == "" && len(l.headings) == 0:
			l.columns = append(l.columns, rowNames)
		case heading == "":
			l.columns = append(l.columns, unnamed)
		case seen[heading] > 0:
			return faultAt(header.line, "columns %d and %d are both headed %s; rename one", seen[heading], i+1, quote(heading))
		default:
			seen[heading] = i + 1
			l.columns = append(l.columns, len(l.headings))
			l.headings = append(l.headings, heading)
		}
	}
	if len(l.headings) == 0 {
		return faultAt(header.line, "the headings are blank; name the columns")
	}
	return nil
}
