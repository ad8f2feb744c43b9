package view

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit"
)

const fullTurn = 360

// unroll cuts the circle in the widest gap between some angles, and returns them as they then lie along a line.
func unroll(angles []float64) []float64 {
	sorted := Known(angles)
	for i, angle := range sorted {
		sorted[i] = Degrees(angle)
	}
	slices.Sort(sorted)
	start, widest := sorted[0], sorted[0]+fullTurn-sorted[len(sorted)-1]
	for i := 1; i < len(sorted); i++ {
		if gap := sorted[i] - sorted[i-1]; gap > widest {
			start, widest = sorted[i], gap
		}
	}
	unrolled := slices.Clone(angles)
	for i, angle := range angles {
		if unrolled[i] = Degrees(angle); unrolled[i] < start {
			unrolled[i] += fullTurn
		}
	}
	return unrolled
}

// Degrees returns an angle from 0 up to 360.
func Degrees(angle float64) float64 { return angle - fullTurn*math.Floor(angle/fullTurn) }

// Among turns a measured angle to lie among the others. It leaves other targets alone.
func (v *View) Among(measured float64) float64 {
	if !v.Scale.Wraps {
		return measured
	}
	return measured + fullTurn*math.Round(((v.Low+v.High)/2-measured)/fullTurn)
}

// Turn moves each prediction of an angle by whole turns, to lie nearest to a value. It leaves other targets alone.
func (v *View) Turn(p *kernfit.Prediction, near func(row int) float64) {
	if !v.Scale.Wraps {
		return
	}
	for row, mean := range p.Mean {
		turns := math.Round((near(row) - mean) / fullTurn)
		for _, column := range [][]float64{p.Mean, p.Median, p.Lower, p.Upper} {
			if column != nil {
				column[row] += turns * fullTurn
			}
		}
	}
}

// difference returns a - b, which for angles is the shorter way round.
func (s Scale) difference(a, b float64) float64 {
	if s.Wraps {
		return math.Remainder(a-b, fullTurn)
	}
	return a - b
}
