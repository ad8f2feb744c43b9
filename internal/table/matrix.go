package table

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// ReadMatrix reads a square table of numbers that has no header.
func ReadMatrix(path string) ([][]float64, error) {
	s, err := openPath(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &File{name: path, source: s}
	defer func() { _ = f.Close() }()
	if err := f.startBare(); err != nil {
		return nil, f.describe(err)
	}
	n := len(f.layout.headings)
	var matrix [][]float64
	for b, err := range f.Batches(context.Background()) {
		if err != nil {
			return nil, err
		}
		for i, line := range b.Lines {
			if len(matrix) == n {
				return nil, f.describe(faultAt(line, "the matrix has %d columns but more rows; it must be square, with no headings", n))
			}
			row := make([]float64, n)
			for j, c := range b.Columns {
				if row[j] = c.Numbers[i]; math.IsNaN(row[j]) {
					return nil, f.describe(&fault{line, c.Name, errors.New("the cell is blank; a matrix needs every number")})
				}
			}
			matrix = append(matrix, row)
		}
	}
	if len(matrix) != n {
		return nil, fmt.Errorf("%s: the matrix has %d rows and %d columns; it must be square", path, len(matrix), n)
	}
	return matrix, nil
}

// startBare lays out a table of numbers whose columns go by their positions.
func (f *File) startBare() error {
	if err := f.source.unpack(""); err != nil {
		return err
	}
	head, err := f.source.head()
	if err != nil {
		return err
	}
	l := layout{origin: f.source.origin, line: 1}
	var rows []sampleRow
	if l.delimiter, rows = findDelimiter(head); len(rows) == 0 {
		return errors.New("the matrix is empty")
	}
	first := rows[0]
	if first.values < first.filled {
		return faultAt(first.line, "a matrix holds only numbers, parted by commas, semicolons or tabs, and has no headings")
	}
	if len(first.cells) > maxColumns {
		return faultAt(first.line, "the matrix has more than the limit of %d columns", maxColumns)
	}
	for i := range first.cells {
		l.headings, l.columns = append(l.headings, strconv.Itoa(i+1)), append(l.columns, i)
	}
	f.layout, f.options.Hint = l, func(string) Hint { return Hint{Kind: Number} }
	return nil
}
