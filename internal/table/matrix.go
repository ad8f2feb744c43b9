package table

import (
	"context"
	"errors"
	"fmt"
	"math"
)

var errBlankEntry = errors.New("the cell is blank; a matrix needs every number")

// ReadMatrix reads a square table of numbers that has no header.
func ReadMatrix(path string) ([][]float64, error) {
	f := newFile(path, Options{Hint: func(string) Hint { return Hint{Kind: Number} }})
	f.layout.bare = true
	f, err := f.opened(f.openPath(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	n := len(f.layout.headings)
	var matrix [][]float64
	for b, err := range f.Batches(context.Background()) {
		if err != nil {
			return nil, err
		}
		for i, line := range b.Lines {
			if len(matrix) == n {
				return nil, f.describe(faultAt(line, "the matrix has %d columns but more rows; it must be square", n))
			}
			row := make([]float64, n)
			for j, c := range b.Columns {
				if row[j] = c.Numbers[i]; math.IsNaN(row[j]) {
					return nil, f.describe(&fault{line, c.Name, errBlankEntry})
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
