// Package simd holds the micro-kernels under all of kernfit's numerics. Each has
// a plain Go reference, and generated assembly where the CPU allows.
//
// The first slice of a call sets its length. A destination may be the same
// slice as a source, but must not overlap it otherwise. The build tag purego
// turns the assembly off.
package simd

//go:generate go -C gen run . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd

// path is one implementation of every micro-kernel.
type path struct {
	name     string
	tileRows int
	tiles    func(
		count, depth int, alpha float64, keep bool,
		a []float64, aRow, aColumn int,
		b []float64, bRow, bNext int,
		c []float64, cRow, cNext, later int,
	)
	substitute      func(count int, l []float64, lRow int, x []float64, xNext int)
	transpose       func(count int, dst []float64, dstRow int, src []float64, srcRow int)
	exp, sqrt       func(dst, x []float64, scale float64)
	log, reciprocal func(dst, x []float64)
	affine          func(dst, x []float64, shift, scale float64)
	mulQuadratic    func(dst, x, t []float64, c0, c1, c2 float64)
	decay           func(dst, x []float64, shift, scale, c0, c1, c2 float64)
	ramps           func(dst, x []float64, first float64, pieces []Ramp)
	mulChebyshev    func(dst, x, t []float64, scale float64, c []float64, odd bool)
	axpy            func(y []float64, a float64, x []float64)
	dot             func(x, y []float64) float64
	dotAxpy         func(row, x, y []float64, a float64) float64
	dotAxpy32       func(row []float32, x, y []float64, a float64) float64
	narrow          func(dst []float32, x []float64)
	distances       func(dst []float64, axes []Axis, a []float64, aStride int, b []float64, bStride int)
	weightedSquares func(weights, b []float64, a, limit float64) float64
}

// paths lists what this CPU can run, fastest first.
var paths = append(vectorPaths(), reference(4))

var best = paths[0]

// The shape of the product tile. Both sides divide 24 on every CPU.
var (
	TileRows = best.tileRows
	TileCols = 3 * best.tileRows
)

// Path names the instruction set in use.
func Path() string { return best.name }

// Tiles computes count tiles C_t = alpha A B_t, adding the old C_t if keep is
// set. A is TileRows x depth with the given strides, each B_t is depth x
// TileCols, and bNext and cNext lead from one tile to the next. Each tile
// may prefetch a little from later elements past its B_t, which need not exist.
func Tiles(
	count, depth int, alpha float64, keep bool,
	a []float64, aRow, aColumn int,
	b []float64, bRow, bNext int,
	c []float64, cRow, cNext, later int,
) {
	_ = a[(TileRows-1)*aRow+(depth-1)*aColumn]
	_ = b[(count-1)*bNext+(depth-1)*bRow+TileCols-1]
	_ = c[(count-1)*cNext+(TileRows-1)*cRow+TileCols-1]
	best.tiles(count, depth, alpha, keep, a, aRow, aColumn, b, bRow, bNext, c, cRow, cNext, later)
}

// Substitute replaces count contiguous tiles X_t, xNext apart, by L^-1 X_t, for
// a lower triangular L of TileRows rows.
func Substitute(count int, l []float64, lRow int, x []float64, xNext int) {
	_ = l[(TileRows-1)*(lRow+1)]
	_ = x[(count-1)*xNext+TileRows*TileCols-1]
	best.substitute(count, l, lRow, x, xNext)
}

// Transpose turns 4 rows of 4*count elements into 4*count rows of 4.
func Transpose(count int, dst []float64, dstRow int, src []float64, srcRow int) {
	_, _ = dst[(4*count-1)*dstRow+3], src[3*srcRow+4*count-1]
	best.transpose(count, dst, dstRow, src, srcRow)
}

// Exp sets dst = exp(scale x), within 2 ulp for exponents from -708 to 709.
// Results beyond that range may be 0 or +Inf.
func Exp(dst, x []float64, scale float64) { best.exp(dst, x[:len(dst)], scale) }

// Log sets dst = log(x), within 2 ulp for positive normal numbers. Zero gives a
// finite result near -709.
func Log(dst, x []float64) { best.log(dst, x[:len(dst)]) }

// Sqrt sets dst = sqrt(max(scale x, 0)), correctly rounded.
func Sqrt(dst, x []float64, scale float64) { best.sqrt(dst, x[:len(dst)], scale) }

// Reciprocal sets dst = 1/x, correctly rounded.
func Reciprocal(dst, x []float64) { best.reciprocal(dst, x[:len(dst)]) }

// Affine sets dst = (x + shift) scale.
func Affine(dst, x []float64, shift, scale float64) { best.affine(dst, x[:len(dst)], shift, scale) }

// Scale multiplies x by a.
func Scale(x []float64, a float64) { best.affine(x, x, 0, a) }

// MulQuadratic sets dst = x (c0 + c1 t + c2 t^2).
func MulQuadratic(dst, x, t []float64, c0, c1, c2 float64) {
	best.mulQuadratic(dst, x[:len(dst)], t[:len(dst)], c0, c1, c2)
}

// Decay sets dst = (c0 + c1 t + c2 t^2) exp(-t), where t = sqrt(max((x + shift) scale, 0)).
func Decay(dst, x []float64, shift, scale, c0, c1, c2 float64) {
	best.decay(dst, x[:len(dst)], shift, scale, c0, c1, c2)
}

// Ramp holds a start, a rate, and c1 to c3. It is c1 t + c2 t^2 + c3 t^3, where t is (x - start) rate
// clamped to [0, 1].
type Ramp = [5]float64

// Ramps sets dst to first plus the sum of one or more ramps at x, which makes any continuous piecewise cubic.
func Ramps(dst, x []float64, first float64, pieces []Ramp) {
	_ = pieces[0]
	best.ramps(dst, x[:len(dst)], first, pieces)
}

// MulChebyshev sets dst = x sum_k c_k T_2k(y), where y is scale t clamped to
// [-1, 1]. If odd is set, the polynomials are T_(2k+1). c is not empty.
func MulChebyshev(dst, x, t []float64, scale float64, c []float64, odd bool) {
	_ = c[0]
	best.mulChebyshev(dst, x[:len(dst)], t[:len(dst)], scale, c, odd)
}

// Mul sets dst = x y, element by element.
func Mul(dst, x, y []float64) { MulQuadratic(dst, x, y, 0, 1, 0) }

// Axpy adds a x to y.
func Axpy(y []float64, a float64, x []float64) { best.axpy(y, a, x[:len(y)]) }

// Dot returns x'y.
func Dot(x, y []float64) float64 { return best.dot(x, y[:len(x)]) }

// DotAxpy returns row'x and adds a row to y, in one pass over row.
func DotAxpy(row, x, y []float64, a float64) float64 {
	return best.dotAxpy(row, x[:len(row)], y[:len(row)], a)
}

// Singles divides the length of every slice of float32 that is passed here.
const Singles = 8

// DotAxpy32 is DotAxpy for a row that is stored in single precision.
func DotAxpy32(row []float32, x, y []float64, a float64) float64 {
	return best.dotAxpy32(row[:len(row)/Singles*Singles], x[:len(row)], y[:len(row)], a)
}

// Narrow sets dst to x, rounded to single precision.
func Narrow(dst []float32, x []float64) { best.narrow(dst[:len(dst)/Singles*Singles], x[:len(dst)]) }

// Axis is one term of a squared distance: Weight min(difference^2, Cap). A cap
// of 1 makes all category codes equally far apart.
type Axis = struct {
	Column      int
	Weight, Cap float64
}

// Distances sets dst[j] to the squared distance from the point a to point j of
// b. Both are stored by column, with the given strides. The axes are in order of
// column, and there is at least one.
func Distances(dst []float64, axes []Axis, a []float64, aStride int, b []float64, bStride int) {
	last := axes[len(axes)-1].Column
	_, _ = a[last*aStride], b[last*bStride:last*bStride+len(dst)]
	best.distances(dst, axes, a, aStride, b, bStride)
}

// WeightedSquares returns the sum of weights[j] min((b[j] - a)^2, limit).
func WeightedSquares(weights, b []float64, a, limit float64) float64 {
	return best.weightedSquares(weights, b[:len(weights)], a, limit)
}
