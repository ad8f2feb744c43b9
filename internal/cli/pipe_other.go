//go:build !windows

package cli

import (
	"errors"
	"syscall"
)

// closedPipe reports whether a write failed because its reader has gone, as head does once it has its lines.
func closedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
