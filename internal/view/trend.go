package view

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// samplesPerPoint are the predictions that one point of a trend may cost.
	samplesPerPoint = 25
	mostTrendPoints = 240
)

// trend returns the moving average of the prediction. Its weights are a triangle, which is one box filter after
// another: a cycle that fits the half-width a whole number of times cancels, and any other fast one nearly does.
func (v *View) trend(ctx context.Context, s Sweep) (*Curve, error) {
	points := min(s.Most, mostTrendPoints)
	fine := s.fineGrid(samplesPerPoint * points)
	means, err := v.meansAt(ctx, s, fine)
	if err != nil {
		return nil, err
	}
	stride := max(1, len(fine)/points)
	half := max(stride, 4)
	if period := s.longestHidden() / (fine[1] - fine[0]); period > 0 {
		half = int(math.Round(period * math.Ceil(float64(half)/period)))
		stride = half // or one peak would serve several points, and the band would rise in steps
	}
	half = min(half, (len(fine)-1)/2)

	curve := &Curve{Averaged: true}
	var troughs, peaks []float64
	for center := half; center+half < len(fine); center += stride {
		from := center - half
		window, sum := means[from:center+half+1], 0.0
		for k, mean := range window {
			sum += mean * float64(min(k, 2*half-k))
		}
		curve.At, curve.Mean = append(curve.At, fine[center]), append(curve.Mean, sum/float64(half*half))
		troughs = append(troughs, fine[from+floats.MinIdx(window)])
		peaks = append(peaks, fine[from+floats.MaxIdx(window)])
	}
	extremes, err := v.Predict(ctx, s.Held, Varied{s.Input: slices.Concat(troughs, peaks)}, s.Options...)
	if err != nil {
		return nil, err
	}
	curve.Lower, curve.Upper = extremes.Lower[:len(troughs)], extremes.Upper[len(troughs):]
	return curve, nil
}

// fineGrid returns every value that the input takes, or else about so many, at a spacing that keeps step with no cycle.
func (s Sweep) fineGrid(most int) []float64 {
	if steps := s.steps(most); len(steps) > 2 {
		return steps
	}
	best := most
	for count := most; count > most/2; count-- {
		if s.slowestAlias(count) > s.slowestAlias(best) {
			best = count
		}
	}
	if len(s.Input.Periods) > 0 {
		return Scale{}.Span(best, s.Low, s.High)
	}
	return s.Input.Axis.Span(best, s.Low, s.High)
}

// slowestAlias returns the least frequency, in cycles a sample, at which the first harmonics of a cycle appear
// on a grid that is too coarse for them. The greater it is, the better a moving average removes them.
func (s Sweep) slowestAlias(count int) float64 {
	const harmonics = 4
	slowest := 0.1 // which is fast enough
	for _, period := range s.Input.Periods {
		for harmonic := 1.0; harmonic <= harmonics; harmonic++ {
			if frequency := harmonic * s.cycles(period) / float64(count-1); frequency > 0.5 {
				slowest = min(slowest, math.Abs(frequency-math.Round(frequency)))
			}
		}
	}
	return slowest
}
