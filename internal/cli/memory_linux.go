package cli

import (
	"math"
	"syscall"
)

// addressLimit is what ulimit -v leaves, once the runtime has reserved its share.
func addressLimit() uint64 {
	const reserved = 1 << 30
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur == math.MaxUint64 {
		return math.MaxUint64
	}
	return max(limit.Cur, reserved+100e6) - reserved
}
