package scratch

import (
	"syscall"
	"unsafe"
)

func adviseHugePages(data []float64) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), 8*len(data))
	_ = syscall.Madvise(bytes, syscall.MADV_HUGEPAGE) // it is only advice
}
