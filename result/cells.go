package result

import "github.com/kernfit/kernfit/frame"

// Cells is a region cut into cells of one size.
type Cells struct {
	// Centers has a row for each cell and each level of the categories that are not held. The first side changes
	// fastest. The second runs downward, so that two make the rows of a picture.
	Centers *frame.Table
	// Sides has an element for each input that ranges. Of two, the first is the one whose name points east.
	Sides []Side
	Size  float64
}

// Side is the cells along one input.
type Side struct {
	Input string
	// Low is the outer edge of the lowest cell.
	Low   float64
	Count int
}

// Sizes returns the size of a cell along each input, for the option OverCell.
func (c *Cells) Sizes() map[string]float64 {
	sizes := map[string]float64{}
	for _, side := range c.Sides {
		sizes[side.Input] = c.Size
	}
	return sizes
}
