package kernfit

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/kernfit/kernfit/internal/progress"
)

// Option adjusts one call. A call passes over the options that do not concern it.
type Option func(*settings)

type settings struct {
	memory       int64
	seed         uint64
	progress     func(stage string, done float64)
	level        float64
	mostRows     int
	meanOnly     bool
	withoutNoise bool
}

// Memory limits the bytes that fitting, and later the model's own work, may take.
// The default is three quarters of GOMEMLIMIT, or 8 GB where that is not set.
func Memory(bytes int64) Option { return func(s *settings) { s.memory = bytes } }

// Seed sets what is random: samples of rows, pivots and draws. The default is 0.
func Seed(seed uint64) Option { return func(s *settings) { s.seed = seed } }

// Progress has long work report its stage, and the share of that which is done. Calls come one at a time.
func Progress(report func(stage string, done float64)) Option {
	return func(s *settings) { s.progress = report }
}

// Level sets the probability that an interval holds. The default is 0.95.
func Level(probability float64) Option { return func(s *settings) { s.level = probability } }

// MeanOnly skips the sds and intervals, which cost far more than the means.
func MeanOnly() Option { return func(s *settings) { s.meanOnly = true } }

// WithoutNoise makes sds and intervals describe the function itself, where by default they describe a new measurement.
func WithoutNoise() Option { return func(s *settings) { s.withoutNoise = true } }

func defaultMemory() int64 {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return limit / 4 * 3
	}
	return 8e9
}

// settle applies options, with the given memory unless they set it.
func settle(ctx context.Context, memory int64, options []Option) (context.Context, settings, error) {
	s := settings{memory: memory, level: 0.95}
	for _, option := range options {
		if option != nil {
			option(&s)
		}
	}
	if s.progress != nil {
		ctx = progress.With(ctx, s.progress)
	}
	if !(s.level > 0 && s.level < 1) {
		return ctx, s, fmt.Errorf("the level of an interval is between 0 and 1, such as 0.95, and not %g", s.level)
	}
	return ctx, s, refuse(s.memory <= 0, "the limit on memory must be positive")
}

// recovered turns a panic into an error, such as one in a program's own kernel or function.
func recovered(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a computation panicked: %v", cause)
	}
}
