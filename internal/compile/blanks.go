package compile

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/impute"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// ForBlanks returns the rows that the inputs' distribution is taken from. Their number is enough for its covariance.
func (r Reference) ForBlanks() kernel.Points {
	const count = 1500
	if r.Inputs.Len <= count {
		return r.Inputs
	}
	return functional.Gather(r.Inputs, problem.Spaced(problem.Span(0, r.Inputs.Len), count))
}

// bindBlanks finds the flags that the kernel lists, and prepares to fill in blanks.
func (u *Setup) bindBlanks() error {
	var listed []string
	for _, leaf := range u.Spec.Kernel.Leaves() {
		listed = append(listed, slices.DeleteFunc(slices.Clone(leaf.Inputs), func(name string) bool {
			return !strings.HasSuffix(name, spec.BlankSuffix)
		})...)
	}
	categorical := func(c int) bool { return u.Schema.Inputs[c].Kind == frame.Categorical }
	numeric := slices.DeleteFunc(u.Schema.Used(), categorical)
	for _, c := range numeric {
		if flag := spec.BlankFlag(u.Schema.Inputs[c].Name); len(listed) > 0 && names.Index(flag, listed) >= 0 {
			u.flagged = append(u.flagged, c)
		}
	}
	u.Prior.Inputs.Inputs = len(u.Schema.Inputs) + len(u.flagged)
	u.imputer = sync.OnceValue(func() *impute.Imputer {
		rows := u.Reference.ForBlanks()
		if rows.Len == 0 { // a model of facts knows only each input's range
			rows = functional.NewPoints(2, len(u.Schema.Inputs))
			for c, in := range u.Schema.Inputs {
				copy(rows.Column(c), []float64{in.Min, in.Max})
			}
		}
		return impute.New(rows, numeric, u.calendarWaves()...)
	})
	u.Encoder.Fill = u.Fill
	return nil
}

// calendarWaves lists the day with its overtones, the week and the year, for the first date that spans them twice.
func (u *Setup) calendarWaves() (waves []impute.Wave) {
	const leastRows = 200
	for _, c := range u.Schema.Used() {
		if in := u.Schema.Inputs[c]; in.Kind == frame.Temporal && u.Reference.Inputs.Len >= leastRows {
			for _, days := range []float64{1, 1.0 / 2, 1.0 / 3, 7, 7.0 / 2, 365.25} {
				if in.Max-in.Min >= 2*max(days, 1) {
					waves = append(waves, impute.Wave{Column: c, Period: days})
				}
			}
			return waves
		}
	}
	return nil
}

// flags returns the categories that say where an input is blank. A kernel reads one only if it lists it.
func (u *Setup) flags() (dims []Dimension) {
	for k, c := range u.flagged {
		field := frame.Field{Name: spec.BlankFlag(u.Schema.Inputs[c].Name), Kind: frame.Categorical}
		axis := kernel.Axis{Column: len(u.Schema.Inputs) + k, Categorical: true}
		dims = append(dims, Dimension{frame.Input{Field: field, Max: 1, Scale: 1}, []kernel.Axis{axis}, axis.Column})
	}
	return dims
}

// withFlags copies the listed points, with a column for each flag.
func (u *Setup) withFlags(p kernel.Points, index []int) kernel.Points {
	inputs := len(u.Schema.Inputs)
	out := functional.NewPoints(len(index), inputs+len(u.flagged))
	out.Derivative = p.Derivative
	for c := range inputs {
		copy(out.Column(c), problem.Pick(p.Column(c), index))
	}
	for k, c := range u.flagged {
		for i, v := range out.Column(c) {
			if math.IsNaN(v) {
				out.Column(inputs + k)[i] = 1
			}
		}
	}
	return out
}

// Fill returns some points with each blank, which is NaN, at its median given the other inputs.
// If any is blank, columns for the flags follow the inputs.
func (u *Setup) Fill(p kernel.Points) kernel.Points {
	incomplete := impute.Incomplete(p)
	if incomplete == nil {
		return p
	}
	filled := u.withFlags(p, problem.Span(0, p.Len))
	for _, i := range incomplete {
		u.imputer().Fill(filled, i)
	}
	return filled
}

// Fillings returns, for each of the listed points, its filling by Fill and then impute.Draws others.
func (u *Setup) Fillings(p kernel.Points, index []int) kernel.Points {
	var copies []int
	for _, i := range index {
		copies = append(copies, slices.Repeat([]int{i}, 1+impute.Draws)...)
	}
	filled := u.withFlags(p, copies)
	for first := 0; first < filled.Len; first += 1 + impute.Draws {
		u.imputer().Fill(filled, first)
		u.imputer().Scatter(filled, first+1)
	}
	return filled
}

// BlankShare is the factor on the variance that a row's blanks add.
func (u *Setup) BlankShare() float64 {
	if blanks := u.Spec.Noise.Blanks; blanks.Fixed {
		return blanks.Value * blanks.Value
	}
	return 1
}
