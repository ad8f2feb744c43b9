package simd

import "math"

// reference is the plain Go path, for a tile of the given number of rows.
func reference(tileRows int) path {
	shape := tileShape{tileRows, 3 * tileRows}
	return path{
		name: "go", tileRows: tileRows,
		tiles: shape.tiles, substitute: shape.substitute, transpose: transposeGo,
		exp: expGo, log: logGo, sqrt: sqrtGo, reciprocal: reciprocalGo,
		affine: affineGo, mulQuadratic: mulQuadraticGo, decay: decayGo, ramps: rampsGo,
		axpy: axpyGo, dot: dotGo, dotAxpy: dotAxpyGo[float64], dotAxpy32: dotAxpyGo[float32], narrow: narrowGo,
		distances: distancesGo, weightedSquares: weightedSquaresGo, mulChebyshev: mulChebyshevGo,
	}
}

type tileShape struct{ rows, cols int }

func (s tileShape) tiles(
	count, depth int, alpha float64, keep bool,
	a []float64, aRow, aColumn int,
	b []float64, bRow, bNext int,
	c []float64, cRow, cNext, _ int,
) {
	for t := range count {
		for i := 0; i < s.rows; i += 2 {
			for j := 0; j < s.cols; j += 4 {
				sums := eightSums(depth, a[i*aRow:], aRow, aColumn, b[t*bNext+j:], bRow)
				for n, sum := range sums {
					at := &c[t*cNext+(i+n/4)*cRow+j+n%4]
					if !keep {
						*at = 0
					}
					*at += alpha * sum
				}
			}
		}
	}
}

// eightSums is a 2 x 4 corner of a tile, small enough to stay in registers.
func eightSums(depth int, a []float64, aRow, aColumn int, b []float64, bRow int) [8]float64 {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for k := range depth {
		u, v, row := a[k*aColumn], a[k*aColumn+aRow], b[k*bRow:k*bRow+4]
		s0, s4 = s0+u*row[0], s4+v*row[0]
		s1, s5 = s1+u*row[1], s5+v*row[1]
		s2, s6 = s2+u*row[2], s6+v*row[2]
		s3, s7 = s3+u*row[3], s7+v*row[3]
	}
	return [8]float64{s0, s1, s2, s3, s4, s5, s6, s7}
}

func (s tileShape) substitute(count int, l []float64, lRow int, x []float64, xNext int) {
	for t := range count {
		for i := range s.rows {
			row := x[t*xNext+i*s.cols:][:s.cols]
			for k := range i {
				axpyGo(row, -l[i*lRow+k], x[t*xNext+k*s.cols:])
			}
			affineGo(row, row, 0, 1/l[i*lRow+i])
		}
	}
}

func transposeGo(count int, dst []float64, dstRow int, src []float64, srcRow int) {
	for j := range 4 * count {
		for i := range 4 {
			dst[j*dstRow+i] = src[i*srcRow+j]
		}
	}
}

func expGo(dst, x []float64, scale float64) {
	for i := range dst {
		dst[i] = math.Exp(scale * x[i])
	}
}

func logGo(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log(max(x[i], 0x1p-1022))
	}
}

func reciprocalGo(dst, x []float64) {
	for i := range dst {
		dst[i] = 1 / x[i]
	}
}

func sqrtGo(dst, x []float64, scale float64) {
	for i := range dst {
		dst[i] = math.Sqrt(max(scale*x[i], 0))
	}
}

func affineGo(dst, x []float64, shift, scale float64) {
	for i := range dst {
		dst[i] = (x[i] + shift) * scale
	}
}

func mulQuadraticGo(dst, x, t []float64, c0, c1, c2 float64) {
	for i := range dst {
		dst[i] = x[i] * (c0 + t[i]*(c1+t[i]*c2))
	}
}

func decayGo(dst, x []float64, shift, scale, c0, c1, c2 float64) {
	for i := range dst {
		t := math.Sqrt(max((x[i]+shift)*scale, 0))
		dst[i] = (c0 + t*(c1+t*c2)) * math.Exp(-t)
	}
}

func rampsGo(dst, x []float64, first float64, pieces []Ramp) {
	for i := range dst {
		sum := first
		for _, p := range pieces {
			t := min(max((x[i]-p[0])*p[1], 0), 1)
			sum += t * (p[2] + t*(p[3]+t*p[4]))
		}
		dst[i] = sum
	}
}

// mulChebyshevGo runs Clenshaw's recurrence, which steps by 2 T_2(y) for either parity.
func mulChebyshevGo(dst, x, t []float64, scale float64, c []float64, odd bool) {
	for i := range dst {
		y := max(-1, min(scale*t[i], 1))
		step, b0, b1 := 4*y*y-2, 0.0, 0.0
		for k := len(c) - 1; k >= 0; k-- {
			b0, b1 = step*b0+(c[k]-b1), b0
		}
		if odd {
			dst[i] = x[i] * y * (b0 - b1)
		} else {
			dst[i] = x[i] * (b0 - step/2*b1)
		}
	}
}

func axpyGo(y []float64, a float64, x []float64) {
	for i, v := range x[:len(y)] {
		y[i] += a * v
	}
}

func dotGo(x, y []float64) (sum float64) {
	for i, v := range y[:len(x)] {
		sum += x[i] * v
	}
	return sum
}

func dotAxpyGo[T float32 | float64](row []T, x, y []float64, a float64) (sum float64) {
	for i, v := range row {
		sum += float64(v) * x[i]
		y[i] += a * float64(v)
	}
	return sum
}

func narrowGo(dst []float32, x []float64) {
	for i := range dst {
		dst[i] = float32(x[i])
	}
}

func distancesGo(dst []float64, axes []Axis, a []float64, aStride int, b []float64, bStride int) {
	clear(dst)
	for _, axis := range axes {
		at := a[axis.Column*aStride]
		for j, v := range b[axis.Column*bStride:][:len(dst)] {
			dst[j] += axis.Weight * min((v-at)*(v-at), axis.Cap)
		}
	}
}

func weightedSquaresGo(weights, b []float64, a, limit float64) (sum float64) {
	for j, v := range b {
		sum += weights[j] * min((v-a)*(v-a), limit)
	}
	return sum
}
