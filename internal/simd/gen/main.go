// Command gen writes the amd64 micro-kernels of package simd. Each is described
// once, over a vector width, and emitted for AVX2 and for AVX-512.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("!purego")
	for _, w := range []width{avx2, avx512} {
		w.tiles()
		w.substitute()
		w.exp()
		w.decay()
		w.log()
		w.sqrt()
		w.reciprocal()
		w.affine()
		w.mulQuadratic()
		w.ramps()
		w.mulChebyshev()
		w.axpy()
		w.dot()
		w.dotAxpy("dotAxpy", "float64", span.load)
		w.dotAxpy("dotAxpy32", "float32", span.widen)
		w.narrow()
		w.distances()
		w.weightedSquares()
	}
	transpose()
	build.Generate()
}
