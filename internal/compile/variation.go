package compile

import (
	"math"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// variation is a factor on a variance that depends on one column, or on the prediction where that is -1.
type variation struct {
	column int
	weighs bool
	factor func(x float64) float64
}

func (u *Setup) bindVariations() error {
	for _, v := range u.Spec.Noise.Varies {
		bound := variation{column: -1, weighs: v.Weighs}
		var in frame.Input
		if names.Index(v.With, []string{u.Target()}) < 0 {
			var err error
			if bound.column, err = u.Schema.Input(v.With, "noise varies"); err != nil {
				return err
			}
			in = u.Schema.Inputs[bound.column]
		} else if v.Weighs {
			return fault.Spec("noise varies with %s: a prediction cannot weigh the rows that make it", v.With)
		}
		if in.Unused {
			continue
		}
		if (in.Kind == frame.Categorical) != (len(v.Levels) > 0) {
			return fault.Spec("noise varies with %s: a category takes levels, and any other column takes at", v.With)
		}
		bound.factor = factorOf(v, in)
		u.variations = append(u.variations, bound)
	}
	return nil
}

func factorOf(v spec.NoiseFactor, in frame.Input) func(float64) float64 {
	logs := make([]float64, len(v.Factors))
	for k, factor := range v.Factors {
		logs[k] = 2 * math.Log(factor)
	}
	if len(v.At) > 0 {
		return func(x float64) float64 { return math.Exp(stats.Interpolate(v.At, logs, x)) }
	}
	dictionary, byCode := levels.New(in.Levels, false), map[float64]float64{}
	for k, level := range v.Levels {
		if code := dictionary.Code(level); code >= 0 {
			byCode[code] = logs[k]
		}
	}
	return func(code float64) float64 { return math.Exp(byCode[code]) }
}

// Weights returns the factor on the noise's variance at each of some filled points, as the fit has it.
func (u *Setup) Weights(p kernel.Points) []float64 {
	weights := ones(p.Len)
	for _, v := range u.variations {
		for i := 0; v.weighs && i < p.Len; i++ {
			weights[i] *= v.factor(p.At(i, v.column))
		}
	}
	return weights
}

// Vary applies to measurements at some filled points the factors that weigh no rows. Those
// are on the whole variance, and change the noise's part, so never take it below the function's.
func (u *Setup) Vary(latents []likelihood.Latent, p kernel.Points) {
	for i := 0; len(u.variations) > 0 && i < len(latents); i++ {
		l, factor := &latents[i], 1.0
		for _, v := range u.variations {
			if v.column < 0 {
				factor *= v.factor(l.Mean)
			} else if !v.weighs {
				factor *= v.factor(p.At(i, v.column))
			}
		}
		l.Noise = max(factor*l.Noise+(factor-1)*l.Variance, min(factor, 1)*l.Noise/4)
	}
}
