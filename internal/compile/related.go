package compile

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/warp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// Fitted is the model of another target.
type Fitted interface {
	Compiled() *Setup
	Moments(
		ctx context.Context, set functional.Set, withVariance bool, place Place,
	) (means, variances []float64, err error)
	Covariance(ctx context.Context, set functional.Set) (dense.Matrix, error)
	CheckSmooth(set functional.Set) error
}

// Compiled returns the setup, so that a model which embeds one is Fitted.
func (u *Setup) Compiled() *Setup { return u }

// Related is another target u, where this one is f = b u + g, and g is independent of u. That is coregionalization
// with triangular loadings, which can be solved one target at a time (Kennedy and O'Hagan; Le Gratiet and Garnier):
// the posterior mean of u is a term of the trend, and b^2 times its posterior covariance adds to that of g.
type Related struct {
	Fitted
	// Term is its place in the trend.
	Term int
	// scale takes its latent function to the u that is followed.
	scale warp.Warp
	// columns holds, for each of its inputs, this target's, or -1. codes translates this target's levels to its own.
	columns []int
	codes   [][]float64
}

func (u *Setup) bindRelated() error {
	for _, name := range u.Spec.Related.Names() {
		other := u.Reference.Related[name]
		if other == nil {
			return fault.Spec("related: there is no model of %s to follow", name)
		}
		r, lacking := u.Relate(other, u.Spec.Related[name])
		if lacking != "" {
			return fault.Spec("related: %s depends on %s, which is no input of %s", name, lacking, u.Target())
		}
		r.Term = len(u.Prior.Trend)
		u.Related, u.Prior.Trend = append(u.Related, r), append(u.Prior.Trend, r)
	}
	return nil
}

// Relate matches another target's inputs with this one's, or names one that this target lacks.
func (u *Setup) Relate(other Fitted, scale string) (r *Related, lacking string) {
	schema := other.Compiled().Schema
	r = &Related{Fitted: other, scale: warp.None, columns: slices.Repeat([]int{-1}, len(schema.Inputs))}
	if w := other.Compiled().Scale().Warp; scale != spec.AsFitted && w != warp.None {
		r.scale = inverted{w}
	}
	r.codes = make([][]float64, len(schema.Inputs))
	for _, c := range schema.Used() {
		in := schema.Inputs[c]
		own := slices.Index(u.Schema.InputNames(), in.Name)
		if own < 0 || u.Schema.Inputs[own].Unused || u.Schema.Inputs[own].Kind != in.Kind {
			return nil, in.Name
		}
		if r.columns[c] = own; in.Kind != frame.Categorical {
			continue
		}
		dictionary := levels.New(in.Levels, false)
		for _, label := range u.Schema.Inputs[own].Levels {
			r.codes[c] = append(r.codes[c], dictionary.Code(label))
		}
	}
	return r, ""
}

// place returns some points among the other target's inputs, and whether it depends on those of their derivative.
func (r *Related) place(p kernel.Points) (placed kernel.Points, depends bool) {
	placed = functional.NewPoints(p.Len, len(r.columns))
	for c, own := range r.columns {
		if own < 0 {
			continue
		}
		column := placed.Column(c)
		copy(column, p.Column(own))
		for i := 0; i < len(column) && r.codes[c] != nil; i++ {
			if code := column[i]; code >= 0 && int(code) < len(r.codes[c]) {
				column[i] = r.codes[c][int(code)]
			} else {
				column[i] = levels.Unseen
			}
		}
	}
	for _, own := range p.Derivative {
		c := slices.Index(r.columns, own)
		if c < 0 {
			placed.Derivative = nil
			return placed, false
		}
		placed.Derivative = append(placed.Derivative, c)
	}
	return placed, true
}

// Evaluate implements functional.Function for the posterior mean. It is NaN where that has no value.
func (r *Related) Evaluate(dst []float64, p kernel.Points) {
	warpFunction(latentMean{r}, r.scale).Evaluate(dst, p)
}

type latentMean struct{ *Related }

func (l latentMean) Evaluate(dst []float64, p kernel.Points) {
	ctx := context.Background() // a Function has none, and its callers' batches are short
	if p.Len <= dense.Strip {
		ctx = parallel.Serial(ctx)
	}
	clear(dst)
	if placed, depends := l.place(p); depends {
		means, _, err := l.Moments(ctx, functional.At(placed), false, nil)
		if err != nil {
			means = slices.Repeat([]float64{math.NaN()}, len(dst))
		}
		copy(dst, means)
	}
}

// Asked returns what some functionals of u ask of the other target's latent function, to first order.
func (r *Related) Asked(set functional.Set) functional.Set {
	asked := functional.Set{Len: set.Len}
	for _, part := range set.Expanded().Parts {
		placed, depends := r.place(part.Points)
		gains := make([]float64, placed.Len)
		if depends && r.scale != warp.None {
			values := part.Points
			values.Derivative = nil
			latentMean{r}.Evaluate(gains, values)
			for t, z := range gains {
				gains[t], _ = r.scale.Derivatives(z)
			}
		}
		if part.Points = placed; !depends || r.scale != warp.None {
			part = part.Scaled(gains)
		}
		asked.Parts = append(asked.Parts, part)
	}
	return asked
}

// Gain is the slope of u by the other target's latent function, at a value of that.
func (r *Related) Gain(latent float64) float64 {
	gain, _ := r.scale.Derivatives(latent)
	return gain
}

// inverted is the inverse of a warp.
type inverted struct{ of warp.Warp }

func (w inverted) Forward(dst, z []float64) { w.of.Inverse(dst, z) }
func (w inverted) Inverse(dst, y []float64) { w.of.Forward(dst, y) }

func (w inverted) Derivatives(z float64) (first, second float64) {
	y := []float64{z}
	w.of.Inverse(y, y)
	slope, curve := w.of.Derivatives(y[0])
	return 1 / slope, -curve / (slope * slope * slope)
}
