package report

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/view"
)

const (
	mostPairedRows = 1500
	lags           = 15
	earthRadius    = 6371.0088 // km
)

// position places a point of the plane where distance is Euclidean: in km on the
// sphere, as it is for coordinates, and otherwise in each input's sd.
func (p *plane) position(x, y float64) []float64 {
	switch {
	case p.sphere:
		east, north := x*math.Pi/180, y*math.Pi/180
		parallel := earthRadius * math.Cos(north)
		return []float64{parallel * math.Cos(east), parallel * math.Sin(east), earthRadius * math.Sin(north)}
	case p.spatial:
		return []float64{x, y}
	}
	return []float64{x / p.x.Scale, y / p.y.Scale}
}

func (p *plane) distanceTitle() string {
	switch {
	case p.sphere:
		return "distance, km"
	case p.spatial:
		return "distance in " + inputName(p.x) + " and " + inputName(p.y)
	}
	return "distance, in sds of the inputs"
}

// variogram compares half the mean squared difference of rows, by their distance, with what the kernel expects.
func (s *study) variogram(ctx context.Context, p *plane) (*chart, error) {
	rows := spaced(p.placed(), mostPairedRows)
	if !p.spatial && (len(s.Inputs) > 2 || p.x.Axis.Log || p.y.Axis.Log) || len(rows) < 10 {
		return nil, nil
	}
	if s.IsChance() || s.Summary.Counts != nil || s.Scale.Wraps { // such rows are no values on the fitted scale
		return nil, nil
	}
	values, err := s.detrended(ctx, rows)
	if err != nil {
		return nil, err
	}
	if len(view.Known(values)) < len(values) { // a value on a bound may be infinitely far
		return nil, nil
	}
	positions := each(rows, func(row int) []float64 { return p.position(p.x.Values[row], p.y.Values[row]) })
	distances, halves := semivariances(positions, values)
	if len(distances) == 0 {
		return nil, nil
	}
	reach := 1.05 * slices.Max(distances)
	at, expected := s.expectedSemivariances(p, reach)
	_, top := extent(halves, expected)
	c := &chart{
		Title:   "Variogram",
		Caption: "How much two rows differ by their distance, without the trend. The height at 0 is the noise.",
		X:       linearAxis(p.distanceTitle(), 0, reach),
		Y:       linearAxis("semivariance of "+s.fittedTitle(), 0, 1.1*min(top, 2*slices.Max(halves))),
	}
	if expected != nil {
		c.line("", "the model, over all directions", at, expected)
	}
	c.dots("ink solid", "pairs of rows", distances, halves)
	return c, nil
}

// semivariances bins the pairs that are within half of the greatest distance.
// It returns the mean distance and the mean of (a - b)^2 / 2 in each bin that has any.
func semivariances(positions [][]float64, values []float64) (distances, halves []float64) {
	pairs := func(visit func(distance, difference float64)) {
		for i := range positions {
			for j := range i {
				visit(floats.Distance(positions[i], positions[j], 2), values[i]-values[j])
			}
		}
	}
	reach := 0.0
	pairs(func(distance, _ float64) { reach = max(reach, distance/2) })
	var bins [lags]struct{ pairs, distance, half float64 }
	pairs(func(distance, difference float64) {
		if distance < reach {
			bin := &bins[int(distance/reach*lags)]
			bin.pairs++
			bin.distance += distance
			bin.half += difference * difference / 2
		}
	})
	for _, bin := range bins {
		if bin.pairs > 0 {
			distances, halves = append(distances, bin.distance/bin.pairs), append(halves, bin.half/bin.pairs)
		}
	}
	return distances, halves
}

// detrended returns some rows' targets on the fitted scale, less the prior model and the fitted trend.
func (s *study) detrended(ctx context.Context, rows []int) ([]float64, error) {
	settings := view.Varied{}
	for _, in := range s.Inputs {
		settings[in] = pick(in.Values, rows)
	}
	trend, err := s.Model.Trend(ctx, s.Table(nil, settings))
	if err != nil {
		return nil, err
	}
	return floats.SubTo(trend, each(pick(s.Measured, rows), s.Model.Warp), trend), nil
}

// expectedSemivariances returns the model's variogram about the middle of the map, averaged over directions.
// It returns nil for a kernel that has none, such as a spline.
func (s *study) expectedSemivariances(p *plane, reach float64) (distances, halves []float64) {
	const steps, directions = 60, 8
	distances, around := span(steps, 0, reach), view.Varied{}
	for _, distance := range distances {
		for d := range directions {
			x, y := p.step(distance, 2*math.Pi*(float64(d)+0.5)/directions)
			around[p.x], around[p.y] = append(around[p.x], x), append(around[p.y], y)
		}
	}
	middle := view.Varied{p.x: slices.Repeat([]float64{p.x.Typical}, steps*directions)}
	all, err := s.Model.Semivariance(s.Table(nil, middle), s.Table(nil, around))
	if err != nil || slices.Min(all) < 0 {
		return nil, nil
	}
	for ring := range slices.Chunk(all, directions) {
		halves = append(halves, s.Summary.NoiseSD*s.Summary.NoiseSD+floats.Sum(ring)/directions)
	}
	return distances, halves
}

// step returns the point at a distance from the typical one, on a bearing from north.
func (p *plane) step(distance, bearing float64) (x, y float64) {
	east, north := math.Sincos(bearing)
	switch {
	case p.sphere:
		const degree = math.Pi / 180
		sinArc, cosArc := math.Sincos(2 * math.Asin(distance/2/earthRadius))
		sinFrom, cosFrom := math.Sincos(p.y.Typical * degree)
		sinTo := sinFrom*cosArc + cosFrom*sinArc*north
		turn := math.Atan2(east*sinArc*cosFrom, cosArc-sinFrom*sinTo) / degree
		return math.Remainder(p.x.Typical+turn, 360), math.Asin(sinTo) / degree
	case p.spatial:
		return p.x.Typical + distance*east, p.y.Typical + distance*north
	}
	return p.x.Typical + distance*east*p.x.Scale, p.y.Typical + distance*north*p.y.Scale
}
