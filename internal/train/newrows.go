package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/stats"
)

// check is what a model makes of some rows that it has not seen. Both lists are sorted.
type check struct {
	// strays are a few rows that all the others contradict.
	strays []int
	// odd are rows, beside those, that its hyperparameters cannot account for.
	odd []int
	// gross says that some of those are as far out as a stray.
	gross bool
}

// screens reports whether new rows of a model may be left out as strays.
func screens(m *model.Model) bool {
	given := m.Record.Given
	return given != nil && given.Strays == nil && given.Noise.Distribution == ""
}

// checkRows compares new rows with their predictions: all that are extreme, and a sample of the rest.
func checkRows(ctx context.Context, m *model.Model, rows dataset.Rows) (c check, err error) {
	if m.Rows.Len() < 2 || rows.Len() == 0 {
		return c, nil
	}
	if m.Spec.Measures != nil { // such rows have no place that could be familiar, so only listed values are suspect
		c.strays, err = fewStrays(ctx, m, rows, withValues(rows, m.Spec.Strays))
		return c, err
	}
	extreme := extremeOnes(m, rows)
	if m.Spec.Calibration == nil && len(m.Spec.Strays) == 0 {
		c.odd, err = grosslyMissed(ctx, m, rows, extreme)
		return c, err
	}
	index := slices.Concat(problem.Spaced(problem.Span(0, rows.Len()), plan.CheckedRows), extreme)
	slices.Sort(index)
	index = slices.Compact(index)
	list, err := surprises(ctx, m, rows.Subset(index))
	if err != nil {
		return c, err
	}
	sizes, suspects := make([]float64, len(index)), []int{}
	for k, i := range index {
		listed := slices.Contains(m.Spec.Strays, rows.Targets()[i])
		if sizes[k] = list[k].sds; listed || screens(m) && sizes[k] >= straySDs && familiar(m.Schema, rows, i) {
			suspects = append(suspects, i)
		}
	}
	if c.strays, err = fewStrays(ctx, m, rows, suspects); err != nil {
		return c, err
	}
	for k, i := range index {
		if _, stray := slices.BinarySearch(c.strays, i); stray {
			sizes[k] = 0
		}
	}
	c.odd, c.gross = problem.Pick(index, oddOnes(sizes)), floats.Max(sizes) >= straySDs
	return c, nil
}

// extremeOnes lists the rows whose target a model lists as a stray, or lies far beyond all of its own.
func extremeOnes(m *model.Model, rows dataset.Rows) (index []int) {
	low, high := floats.Min(m.Rows.Targets()), floats.Max(m.Rows.Targets())
	for i, y := range rows.Targets() {
		if max(low-y, y-high) > 2*(high-low) || slices.Contains(m.Spec.Strays, y) {
			index = append(index, i)
		}
	}
	return index
}

// grosslyMissed serves a model whose numbers were all given, and whose sds would cost as much as the
// update. It lists those of some extreme rows that the mean misses by over twice the range of its targets.
func grosslyMissed(ctx context.Context, m *model.Model, rows dataset.Rows, extreme []int) ([]int, error) {
	if extreme = problem.Spaced(extreme, plan.CheckedRows); len(extreme) == 0 || m.Rows.Len() < leastScreened {
		return nil, nil
	}
	r := model.Request{MeanOnly: true}
	latents, err := m.Latents(progress.Mute(ctx), functional.Gather(rows.Inputs, extreme), nil, r, nil)
	if err != nil {
		return nil, err
	}
	var missed []int
	spread := floats.Max(m.Rows.Targets()) - floats.Min(m.Rows.Targets())
	for k, mean := range m.Describe(latents, r).Mean {
		if math.Abs(rows.Targets()[extreme[k]]-mean) > 2*spread {
			missed = append(missed, extreme[k])
		}
	}
	return missed, nil
}

// familiar reports whether a row lies where a model has rows. Elsewhere, a surprise is news and no typo.
func familiar(schema *dataset.Schema, rows dataset.Rows, i int) bool {
	return !slices.ContainsFunc(schema.Used(), func(c int) bool {
		in, v := schema.Inputs[c], rows.Inputs.At(i, c)
		if in.Kind == frame.Categorical {
			return v < 0 || v >= float64(len(in.Levels))
		}
		return max(in.Min-v, v-in.Max) > (in.Max-in.Min)/4
	})
}

// fewStrays lists the suspects that are stray. Those of many values are a change in the data, so none is.
func fewStrays(ctx context.Context, m *model.Model, rows dataset.Rows, suspects []int) ([]int, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	found, err := contradicted(ctx, m, rows.Subset(suspects), m.Spec.Strays)
	found = problem.Pick(suspects, found)
	if values := stats.Distinct(problem.Pick(rows.Targets(), found)); len(values) > 2+rows.Len()/20 {
		return nil, err
	}
	return found, err
}

// oddOnes lists the errors of over 3 sds, if all together are too large for
// chance even under an sd that is half as large again. It is otherwise empty.
func oddOnes(sizes []float64) []int {
	n := float64(len(sizes))
	if floats.Dot(sizes, sizes) <= 2.25*n+5*math.Sqrt(n)+20 {
		return nil
	}
	least := min(3, floats.Max(sizes))
	return slices.DeleteFunc(problem.Span(0, len(sizes)), func(k int) bool { return sizes[k] < least })
}

// finding names some of the rows for a message.
func (check) finding(m *model.Model, rows dataset.Rows, index []int) string {
	return fmt.Sprintf("%s is far from what the model predicts at %s", m.Target(), rows.Lines(m.Schema.LineUnit, index))
}

// refusal is the error of a model that cannot learn again.
func (c check) refusal(m *model.Model, rows dataset.Rows) error {
	return fault.Data("%s, and this model cannot learn again; correct those rows, or fit all the data anew",
		c.finding(m, rows, c.odd))
}
