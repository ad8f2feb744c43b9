package cli

import (
	"errors"
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// size is a flag that counts bytes.
type size int64

func (s *size) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1e6 || bytes > math.MaxInt64/2 {
		return errors.New("write a size of 1MB or more, such as 500MB or 4GB")
	}
	*s = size(bytes)
	return nil
}

func (s *size) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.Bytes(uint64(*s))
}

func (*size) Type() string { return "size" }

// availableMemory is the least of the machine's memory, the container's and the process's own limit.
func availableMemory() size {
	least := addressLimit()
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			least = min(least, limit)
		}
	}
	if least >= math.MaxInt64 {
		return 8e9
	}
	return size(least)
}
