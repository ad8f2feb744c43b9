//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func vectorPaths() (usable []path) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		usable = append(usable, path{
			name: "avx512", tileRows: 8,
			tiles: tilesAVX512, substitute: substituteAVX512, transpose: transposeAVX2,
			exp: expAVX512, log: logAVX512, sqrt: sqrtAVX512, reciprocal: reciprocalAVX512,
			affine: affineAVX512, mulQuadratic: mulQuadraticAVX512, decay: decayAVX512, ramps: rampsAVX512,
			axpy: axpyAVX512, dot: dotAVX512, dotAxpy: dotAxpyAVX512, dotAxpy32: dotAxpy32AVX512, narrow: narrowAVX512,
			distances: distancesAVX512, weightedSquares: weightedSquaresAVX512, mulChebyshev: mulChebyshevAVX512,
		})
	}
	return append(usable, path{
		name: "avx2", tileRows: 4,
		tiles: tilesAVX2, substitute: substituteAVX2, transpose: transposeAVX2,
		exp: expAVX2, log: logAVX2, sqrt: sqrtAVX2, reciprocal: reciprocalAVX2,
		affine: affineAVX2, mulQuadratic: mulQuadraticAVX2, decay: decayAVX2, ramps: rampsAVX2,
		axpy: axpyAVX2, dot: dotAVX2, dotAxpy: dotAxpyAVX2, dotAxpy32: dotAxpy32AVX2, narrow: narrowAVX2,
		distances: distancesAVX2, weightedSquares: weightedSquaresAVX2, mulChebyshev: mulChebyshevAVX2,
	})
}
