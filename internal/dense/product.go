package dense

import (
	"github.com/kernfit/kernfit/internal/scratch"
	"github.com/kernfit/kernfit/internal/simd"
)

const (
	// Unit is a multiple of both sides of the tile on every CPU.
	Unit = 24
	// Strip is the number of columns that one core solves at a time.
	Strip = 4 * Unit
	// maxDepth x Strip numbers of a right operand stay in the second-level cache.
	maxDepth = 256
)

// Panels is a matrix cut into panels of simd.TileCols columns.
type Panels struct {
	data         []float64
	Rows, Cols   int
	stride, next int // from row to row, and from panel to panel
}

// BorrowPanels returns packed panels of arbitrary contents, with cols rounded up
// to whole panels.
func BorrowPanels(rows, cols int) (Panels, *scratch.Buffer) {
	cols = RoundUp(cols, simd.TileCols)
	next := rows*simd.TileCols + 8 // the gap spreads panels over the cache's sets
	b := scratch.Get(next * cols / simd.TileCols)
	return Panels{b.Data, rows, cols, simd.TileCols, next}, b
}

// Panels views m as the destination of a product.
func (m Matrix) Panels() Panels { return Panels{m.Data, m.Rows, m.Cols, m.Stride, simd.TileCols} }

// View returns a block. Its first column j must begin a panel.
func (p Panels) View(i, j, rows, cols int) Panels {
	return Panels{p.data[min(len(p.data), j/simd.TileCols*p.next+i*p.stride):], rows, cols, p.stride, p.next}
}

// Band returns some of the rows.
func (p Panels) Band(from, to int) Panels { return p.View(from, 0, to-from, p.Cols) }

// panel returns the panel that begins at column j.
func (p Panels) panel(j int) Matrix {
	return Matrix{p.data[j/simd.TileCols*p.next:], p.Rows, min(simd.TileCols, p.Cols-j), p.stride}
}

// run returns the panel at column j of packed panels, as one run of memory.
func (p Panels) run(j int) []float64 { return p.panel(j).Data[:p.Rows*p.stride] }

// Clear sets every element of packed panels to zero.
func (p Panels) Clear() {
	for j := 0; j < p.Cols; j += simd.TileCols {
		clear(p.run(j))
	}
}

// Copy sets packed panels to others of their size.
func (p Panels) Copy(src Panels) {
	for j := 0; j < p.Cols; j += simd.TileCols {
		copy(p.run(j), src.panel(j).Data)
	}
}

// Set changes one element.
func (p Panels) Set(i, j int, value float64) { p.panel(j).Data[i*p.stride+j%simd.TileCols] = value }

// Pack copies src into p, and zeros what it does not reach.
func (p Panels) Pack(src Matrix) {
	p.Band(src.Rows, p.Rows).Clear()
	for j := 0; j < p.Cols; j += simd.TileCols {
		panel := p.panel(j)
		if j+simd.TileCols > src.Cols {
			clear(panel.Data[:src.Rows*p.stride])
		}
		if j < src.Cols {
			src.Fill(panel.View(0, 0, src.Rows, min(simd.TileCols, src.Cols-j)), 0, j)
		}
	}
}

// PackTransposed copies src' into p, and zeros what it does not reach.
func (p Panels) PackTransposed(src Matrix) {
	p.Band(src.Cols, p.Rows).Clear()
	for j := 0; j < p.Cols; j += simd.TileCols {
		panel := p.panel(j)
		if j+simd.TileCols > src.Rows {
			clear(panel.Data[:src.Cols*p.stride])
		}
		if j < src.Rows {
			Transpose(panel, src.View(j, 0, min(simd.TileCols, src.Rows-j), src.Cols))
		}
	}
}

// Unpack sets dst to the corner of p that fits it.
func (p Panels) Unpack(dst Matrix) {
	for j := 0; j < dst.Cols; j += simd.TileCols {
		p.panel(j).Fill(dst.View(0, j, dst.Rows, min(simd.TileCols, dst.Cols-j)), 0, 0)
	}
}

// UnpackTransposed sets dst to the corner of p' that fits it.
func (p Panels) UnpackTransposed(dst Matrix) {
	for j := 0; j < dst.Rows; j += simd.TileCols {
		width := min(simd.TileCols, dst.Rows-j)
		Transpose(dst.View(j, 0, width, dst.Cols), p.panel(j).View(0, 0, dst.Cols, width))
	}
}

// AddColumnSquares adds the squared norm of each column to sums.
func (p Panels) AddColumnSquares(sums []float64) {
	const rows = 32
	width := simd.TileCols
	b := scratch.Get(2 * rows * width)
	defer b.Release()
	totals, squares := b.Data[:rows*width], b.Data[rows*width:]
	for j := 0; j < len(sums); j += width {
		clear(totals)
		for rest := p.run(j); len(rest) > 0; {
			n := min(len(rest), len(squares))
			simd.Mul(squares[:n], rest, rest)
			simd.Axpy(totals[:n], 1, squares)
			rest = rest[n:]
		}
		for i := range rows {
			simd.Axpy(sums[j:min(j+width, len(sums))], 1, totals[i*width:])
		}
	}
}

// Operand is the left side of a product: any matrix or its transpose, in place.
type Operand struct {
	data              []float64
	depth             int
	row, column, next int // next leads from one simd.TileCols rows to the following ones
}

// N is m as a left operand.
func (m Matrix) N() Operand { return Operand{m.Data, m.Cols, m.Stride, 1, simd.TileCols * m.Stride} }

// T is m' as a left operand.
func (m Matrix) T() Operand { return m.Panels().T() }

// T is p' as a left operand.
func (p Panels) T() Operand { return Operand{p.data, p.Rows, 1, p.stride, p.next} }

// Mul sets c = alpha a b. The panels of b are whole.
func Mul(c Panels, alpha float64, a Operand, b Panels) {
	if a.depth == 0 {
		for j := 0; j < c.Cols; j += simd.TileCols {
			c.panel(j).Clear()
		}
	}
	multiply(c, alpha, a, b, false)
}

// MulAdd adds alpha a b to c. The panels of b are whole.
func MulAdd(c Panels, alpha float64, a Operand, b Panels) { multiply(c, alpha, a, b, true) }

func multiply(c Panels, alpha float64, a Operand, b Panels, keep bool) {
	if a.depth == 0 {
		return
	}
	height, width := simd.TileRows, simd.TileCols
	passes := (a.depth + maxDepth - 1) / maxDepth
	step := RoundUp((a.depth+passes-1)/passes, 8)
	group := maxDepth / step * Strip
	for k := 0; k < a.depth; k += step {
		depth := min(step, a.depth-k)
		for j := 0; j < c.Cols; j += group {
			cols := min(group, c.Cols-j)
			whole := cols / width
			right, target := b.View(k, j, depth, cols), c.View(0, j, c.Rows, cols)
			// Row by row, the tiles fetch the part of b that is likely to come next.
			later := depth * b.stride
			if k+depth == a.depth {
				later = whole*b.next - k*b.stride
			}
			for i, panel, within := 0, k*a.column, 0; i < c.Rows; i += height {
				left := Operand{a.data[panel+within*a.row:], depth, a.row, a.column, 0}
				if within += height; within == width {
					panel, within = panel+a.next, 0
				}
				rows, done := min(height, c.Rows-i), 0
				if rows == height && whole > 0 {
					simd.Tiles(whole, depth, alpha, keep,
						left.data, a.row, a.column,
						right.data, b.stride, b.next,
						target.data[i*c.stride:], c.stride, c.next,
						later+i%Strip*depth*b.stride/Strip)
					done = whole * width
				}
				if done < cols {
					multiplyEdge(target.View(i, done, rows, cols-done), alpha,
						left, right.View(0, done, depth, cols-done), keep)
				}
			}
		}
		keep = true
	}
}

// multiplyEdge handles one row of partial tiles, through a whole one.
func multiplyEdge(c Panels, alpha float64, a Operand, b Panels, keep bool) {
	height, width := simd.TileRows, simd.TileCols
	buffer := scratch.Get(height * (width + a.depth))
	defer buffer.Release()
	tile := buffer.Data[:height*width]
	if c.Rows < height {
		padded := buffer.Data[height*width:]
		clear(padded)
		for i := range c.Rows {
			for k := range a.depth {
				padded[i*a.depth+k] = a.data[i*a.row+k*a.column]
			}
		}
		a = Operand{padded, a.depth, a.depth, 1, 0}
	}
	for j := 0; j < c.Cols; j += width {
		simd.Tiles(1, a.depth, alpha, false, a.data, a.row, a.column, b.panel(j).Data, b.stride, 0, tile, width, 0, 0)
		for i, target := 0, c.panel(j); i < c.Rows; i++ {
			if keep {
				simd.Axpy(target.Row(i), 1, tile[i*width:])
			} else {
				copy(target.Row(i), tile[i*width:])
			}
		}
	}
}

// AddOuter adds alpha a b' to c.
func AddOuter(c Matrix, alpha float64, a, b Matrix) {
	for j := 0; j < b.Rows; j += Strip {
		rows := min(Strip, b.Rows-j)
		right, buffer := BorrowPanels(b.Cols, rows)
		right.PackTransposed(b.View(j, 0, rows, b.Cols))
		MulAdd(c.View(0, j, c.Rows, rows).Panels(), alpha, a.N(), right)
		buffer.Release()
	}
}

// AddProduct adds alpha a b to c.
func AddProduct(c Matrix, alpha float64, a Operand, b Matrix) {
	inPlace := 0
	if b.Rows <= Strip && c.Rows <= Strip { // too little work to repay packing
		inPlace = b.Cols / simd.TileCols * simd.TileCols
		MulAdd(c.View(0, 0, c.Rows, inPlace).Panels(), alpha, a, b.Panels())
	}
	for j := inPlace; j < b.Cols; j += 2 * Strip {
		cols := min(2*Strip, b.Cols-j)
		right, buffer := BorrowPanels(b.Rows, cols)
		right.Pack(b.View(0, j, b.Rows, cols))
		MulAdd(c.View(0, j, c.Rows, cols).Panels(), alpha, a, right)
		buffer.Release()
	}
}
