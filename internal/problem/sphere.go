package problem

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/kernel"
)

// earthRadius is the mean radius, in km.
const earthRadius = 6371.0088

// Sphere turns two columns of degrees into three more, of position in space.
// Distance between those is the chord, in km.
type Sphere struct{ Latitude, Longitude int }

// position differentiates a point's place in space by latitude and longitude, so many times each.
func (s *Sphere) position(p kernel.Points, i, byLatitude, byLongitude int) [3]float64 {
	const degree = math.Pi / 180
	sinLat, cosLat := math.Sincos((p.At(i, s.Latitude) + 90*float64(byLatitude)) * degree)
	sinLon, cosLon := math.Sincos((p.At(i, s.Longitude) + 90*float64(byLongitude)) * degree)
	r := earthRadius * math.Pow(degree, float64(byLatitude+byLongitude))
	if byLongitude > 0 {
		sinLat = 0
	}
	return [3]float64{r * cosLat * cosLon, r * cosLat * sinLon, r * sinLat}
}

// place fills the last three columns.
func (s *Sphere) place(p kernel.Points) {
	for i := range p.Len {
		for k, v := range s.position(p, i, 0, 0) {
			p.Column(p.Dim - 3 + k)[i] = v
		}
	}
}

// Place returns a copy of the points with the three columns added.
func (s *Sphere) Place(p kernel.Points) kernel.Points {
	placed := functional.NewPoints(p.Len, p.Dim+3)
	placed.Derivative = p.Derivative
	for c := range p.Dim {
		copy(placed.Column(c), p.Column(c))
	}
	s.place(placed)
	return placed
}

func (s *Sphere) lift(set functional.Set) functional.Set {
	lifted := functional.Set{Len: set.Len}
	for _, part := range set.Parts {
		part.Points = s.Place(part.Points)
		lifted.Parts = append(lifted.Parts, s.chain(part)...)
	}
	return lifted
}

// chain rewrites derivatives by the angles as derivatives by position.
func (s *Sphere) chain(part functional.Part) (parts []functional.Part) {
	p := part.Points
	first := slices.IndexFunc(p.Derivative, s.isAngle)
	if first < 0 {
		return []functional.Part{part}
	}
	// by returns the part with another derivative, weighted by that of coordinate k by the angles.
	by := func(derivative []int, k int, angles ...int) functional.Part {
		byLatitude := len(slices.DeleteFunc(slices.Clone(angles), func(c int) bool { return c != s.Latitude }))
		factors := make([]float64, p.Len)
		for i := range factors {
			factors[i] = s.position(p, i, byLatitude, len(angles)-byLatitude)[k]
		}
		scaled := part.Scaled(factors)
		scaled.Points.Derivative = derivative
		return scaled
	}
	for k := range 3 {
		derivative := slices.Clone(p.Derivative)
		derivative[first] = p.Dim - 3 + k
		parts = append(parts, s.chain(by(derivative, k, p.Derivative[first]))...)
		if first == 0 && len(derivative) == 2 && s.isAngle(derivative[1]) {
			parts = append(parts, by(derivative[:1], k, p.Derivative...))
		}
	}
	return parts
}

func (s *Sphere) isAngle(column int) bool { return column == s.Latitude || column == s.Longitude }
