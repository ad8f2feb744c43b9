//go:build !purego

package simd

// Every arm64 CPU has NEON. Only the product tile uses it.
func vectorPaths() []path {
	neon := reference(4)
	neon.name, neon.tiles = "neon", tilesNEON
	return []path{neon}
}

//go:noescape
func tilesNEON(
	count, depth int, alpha float64, keep bool,
	a []float64, aRow, aColumn int,
	b []float64, bRow, bNext int,
	c []float64, cRow, cNext, later int,
)
