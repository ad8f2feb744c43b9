package dense

import (
	"context"

	"github.com/kernfit/kernfit/internal/simd"
)

// Wide is the number of columns that a Bulk solves at a time, and the side of its blocks.
const Wide = 4 * Strip

// Bulk solves with one factor for very many right sides, in a fifth fewer
// operations. It multiplies each block of 4 x 4 parts by Strassen's method, applied
// twice: 49 products in place of 64. The sums of parts that those need are made once
// for the factor, and once for each solved block. Its rounding errors are some ten
// times larger, and are relative to the norm, so the rows of the factor should be of one size.
type Bulk struct {
	t    *Triangle
	sums [][]Matrix // for each row of blocks and each product, the left operand
}

// piece is a part of a block, with a sign.
type piece struct {
	row, col int
	sign     float64
}

// scheme says which parts of A and of B each product adds up, and which parts of C it goes to.
var scheme = twice([][3][]piece{
	{{{0, 0, 1}, {1, 1, 1}}, {{0, 0, 1}, {1, 1, 1}}, {{0, 0, 1}, {1, 1, 1}}},
	{{{1, 0, 1}, {1, 1, 1}}, {{0, 0, 1}}, {{1, 0, 1}, {1, 1, -1}}},
	{{{0, 0, 1}}, {{0, 1, 1}, {1, 1, -1}}, {{0, 1, 1}, {1, 1, 1}}},
	{{{1, 1, 1}}, {{1, 0, 1}, {0, 0, -1}}, {{0, 0, 1}, {1, 0, 1}}},
	{{{0, 0, 1}, {0, 1, 1}}, {{1, 1, 1}}, {{0, 0, -1}, {0, 1, 1}}},
	{{{1, 0, 1}, {0, 0, -1}}, {{0, 0, 1}, {0, 1, 1}}, {{1, 1, 1}}},
	{{{0, 1, 1}, {1, 1, -1}}, {{1, 0, 1}, {1, 1, 1}}, {{0, 0, 1}}},
})

// twice applies a scheme to the parts of its own parts.
func twice(once [][3][]piece) (nested [][3][]piece) {
	for _, outer := range once {
		for _, inner := range once {
			var product [3][]piece
			for side := range product {
				for _, a := range outer[side] {
					for _, b := range inner[side] {
						product[side] = append(product[side], piece{2*a.row + b.row, 2*a.col + b.col, a.sign * b.sign})
					}
				}
			}
			nested = append(nested, product)
		}
	}
	return nested
}

// Bulk prepares the factor, which takes three times its memory. It returns nil for one too small to gain.
func (t *Triangle) Bulk(ctx context.Context) (*Bulk, error) {
	if t.height != Strip || t.Padded() < 5*Wide {
		return nil, nil
	}
	b := &Bulk{t, make([][]Matrix, t.Padded()/Wide)}
	return b, t.eachBlock(ctx, len(b.sums), func(i int) {
		all := New(len(scheme)*Strip, i*Strip|8)
		for p, product := range scheme {
			sum := all.View(p*Strip, 0, Strip, i*Strip)
			for _, part := range product[0] {
				for r := range Strip {
					from, to := t.blocks[4*i+part.row].Row(r), sum.Row(r)
					for j := range i {
						simd.Axpy(to[j*Strip:][:Strip], part.sign, from[j*Wide+part.col*Strip:])
					}
				}
			}
			b.sums[i] = append(b.sums[i], sum)
		}
	})
}

// Solve is Triangle.Solve for Wide columns.
func (b *Bulk) Solve(x Panels) {
	solved, buffer := BorrowPanels(len(b.sums)*Strip, len(scheme)*Strip) // for each product, the right operand
	defer buffer.Release()
	result, resultBuffer := BorrowPanels(Strip, Strip)
	defer resultBuffer.Release()
	for i, sums := range b.sums {
		part := func(at piece) Panels { return x.View(i*Wide+at.row*Strip, at.col*Strip, Strip, Strip) }
		if i > 0 {
			for p := range scheme {
				Mul(result, 1, sums[p].N(), solved.View(0, p*Strip, i*Strip, Strip))
				for j := 0; j < Strip; j += simd.TileCols {
					for _, at := range scheme[p][2] {
						simd.Axpy(part(at).run(j), -at.sign, result.run(j))
					}
				}
			}
		}
		for k := range 4 {
			b.t.solveBlock(x.Band(i*Wide, x.Rows), 4*i+k, i*Wide)
		}
		if i == len(b.sums)-1 {
			break // No later block needs the sums of this one.
		}
		for j := 0; j < Strip; j += simd.TileCols { // a panel of every part fits in cache
			for p, product := range scheme {
				sum, first := solved.View(i*Strip, p*Strip, Strip, Strip).run(j), product[1][0]
				simd.Affine(sum, part(first).run(j), 0, first.sign)
				for _, at := range product[1][1:] {
					simd.Axpy(sum, at.sign, part(at).run(j))
				}
			}
		}
	}
	for k := 4 * len(b.sums); k < len(b.t.blocks); k++ {
		b.t.solveBlock(x, k, 0)
	}
}
