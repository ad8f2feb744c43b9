package warp

import (
	"errors"
	"math"
)

func init() {
	Register("logit", Family{Numbers: []string{"below", "above", "min", "max"}, Guess: guessLogit, New: newLogit})
}

// logit stretches both ends of a range, for values that crowd against them. With poles
// below min and above max by so much, it is log((y - low)/(high - y)), scaled to take the range onto itself.
type logit struct{ min, max, below, above, scale float64 }

func newLogit(n []float64) (Warp, error) {
	l := logit{below: n[0], above: n[1], min: n[2], max: n[3]}
	if !(l.below > 0 && l.above > 0 && l.min < l.max) {
		return nil, errors.New("it needs min < max, and below and above both positive")
	}
	l.scale = (l.max - l.min) / l.odds(l.max)
	return newRanged(l, l.min, l.max), nil
}

// odds is the log odds of y, less those of min.
func (l logit) odds(y float64) float64 {
	return math.Log1p((y-l.min)/l.below) + math.Log1p((y-l.min)/(l.max-y+l.above))
}

func (l logit) Forward(dst, y []float64) {
	for i, v := range y {
		dst[i] = l.min + l.scale*l.odds(v)
	}
}

func (l logit) Inverse(dst, z []float64) {
	far := l.max - l.min + l.above
	for i, v := range z {
		growth := math.Expm1((v - l.min) / l.scale)
		dst[i] = l.min + l.below*far*growth/(far+l.below*(1+growth))
	}
}

func (l logit) Derivatives(y float64) (first, second float64) {
	up, down := 1/(y-l.min+l.below), 1/(l.max-y+l.above)
	return l.scale * (up + down), l.scale * (down*down - up*up)
}

func guessLogit(sorted []float64) []Guess {
	low, high := sorted[0], sorted[len(sorted)-1]
	pole := Guess{Value: (high - low) / 10, Min: (high - low) / 1000, Max: (high - low) * 100, SD: 2.5, Positive: true}
	return []Guess{pole, pole, {Value: low}, {Value: high}}
}
