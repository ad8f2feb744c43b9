// Package scratch lends working memory, so that hot paths do not allocate.
package scratch

import (
	"math/bits"
	"sync"
	"unsafe"
)

// Buffer is borrowed memory, with arbitrary contents.
type Buffer struct {
	Data []float64
	pool *sync.Pool
}

// Capacities are powers of two, which keeps buffers on cache-line boundaries.
// Anything larger than the last pool is allocated at its exact size.
var pools [24]sync.Pool

// Get borrows n numbers.
func Get(n int) *Buffer {
	class := bits.Len(uint(max(n, 8) - 1))
	if class >= len(pools) {
		return &Buffer{Data: Zeros(n)}
	}
	b, ok := pools[class].Get().(*Buffer)
	if !ok {
		b = &Buffer{Zeros(1 << class), &pools[class]}
	}
	b.Data = b.Data[:n]
	return b
}

// Release gives the memory back. A nil buffer holds none.
func (b *Buffer) Release() {
	if b != nil && b.pool != nil {
		b.pool.Put(b)
	}
}

// Zeros allocates n numbers. Where they are many, it asks for huge pages, which
// spare the faults of first use and the misses of every later pass.
func Zeros(n int) []float64 {
	data := make([]float64, n)
	if n >= 1<<18 {
		adviseHugePages(data)
	}
	return data
}

// Halves returns the same memory as twice as many numbers of single precision.
func Halves(data []float64) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(data))), 2*len(data))
}
