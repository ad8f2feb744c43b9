package kernfit

import (
	"context"
	"math"
	"runtime/debug"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/train"
)

// Option adjusts one call. Every call takes [Memory], [MostPoints], [Seed] and
// [Progress]. Any other is an error where it does not apply.
type Option func(*settings)

type settings struct {
	train.Settings
	model.Request
	model.Question
	progress func(stage string, done float64)
	mostRows int
	// mostPoints is 0 for no limit.
	mostPoints int
	// particular names the options given that only some calls take.
	particular []string
}

// particular makes an option that only some calls take.
func particular(name string, set func(*settings)) Option {
	return func(s *settings) {
		s.particular = append(s.particular, name)
		set(s)
	}
}

// Memory limits the bytes that fitting, and later the model's own work, may take.
// The default is three quarters of GOMEMLIMIT, or 8 GB where that is not set.
func Memory(bytes int64) Option { return func(s *settings) { s.Memory = bytes } }

// MostPoints limits each rule by which [Model.Propagate] and [Model.Sobol] integrate over the inputs, which has a few
// thousand points by default, and at least 16. Fewer are quicker, and their greater error is part of each sd.
func MostPoints(points int) Option { return func(s *settings) { s.mostPoints = max(points, 16) } }

// Seed sets what is random: samples of rows, pivots and draws. The default is 0.
func Seed(seed uint64) Option { return func(s *settings) { s.Seed = seed } }

// Progress has long work report its stage, and the share of that which is done. Calls come one at a time.
func Progress(report func(stage string, done float64)) Option {
	return func(s *settings) { s.progress = report }
}

// Level sets the probability that an interval holds. The default is 0.95.
func Level(probability float64) Option {
	return particular("Level", func(s *settings) { s.Level = probability })
}

// MeanOnly skips the sds and intervals, which cost far more than the means.
func MeanOnly() Option { return particular("MeanOnly", func(s *settings) { s.MeanOnly = true }) }

// WithoutNoise makes sds and intervals describe the function itself, where by default they describe a new measurement.
func WithoutNoise() Option {
	return particular("WithoutNoise", func(s *settings) { s.WithoutNoise = true })
}

// MostRows makes [Model.Spectrum] and [Model.Path] use a sample of so many rows
// where the model has more. The default is 6,000.
func MostRows(rows int) Option {
	return particular("MostRows", func(s *settings) { s.mostRows = max(rows, 2) })
}

// predicting names the options of a call that returns a Prediction.
var predicting = []string{"Level", "MeanOnly", "WithoutNoise"}

func defaultMemory() int64 {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return limit / 4 * 3
	}
	return 8e9
}

// apply returns the settings of a call that takes some particular options, with the given memory unless they set it.
func apply(ctx context.Context, memory int64, options []Option, takes ...string) (context.Context, settings, error) {
	s := settings{
		Settings: train.Settings{Memory: memory},
		Request:  model.Request{Level: 0.95},
		mostRows: plan.SpectrumRows,
	}
	for _, option := range options {
		if option != nil {
			option(&s)
		}
	}
	for _, name := range s.particular {
		if !slices.Contains(takes, name) {
			return ctx, s, fault.Argument("the option %s does not apply to this call", name)
		}
	}
	if !(s.Level > 0 && s.Level < 1) {
		return ctx, s, fault.Argument("the level of an interval is between 0 and 1, such as 0.95, and not %g", s.Level)
	}
	if s.Memory <= 0 {
		return ctx, s, fault.Argument("the limit on memory must be positive")
	}
	if s.progress != nil {
		ctx = progress.With(ctx, s.progress)
	}
	return ctx, s, nil
}
