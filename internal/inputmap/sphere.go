package inputmap

import (
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/kernel"
)

// earthRadius is the mean radius, in km.
const earthRadius = 6371.0088

const degree = math.Pi / 180

// Sphere turns two columns of degrees into three of position in space. Distance between those is the chord, in km.
type Sphere struct{ Latitude, Longitude int }

// Reads implements Map.
func (s Sphere) Reads() []int { return []int{s.Latitude, s.Longitude} }

// Width implements Map.
func (Sphere) Width() int { return 3 }

// Evaluate implements Map. Each derivative turns an angle on by 90 degrees.
func (s Sphere) Evaluate(dst dense.Matrix, p kernel.Points) {
	byLatitude, byLongitude := 0.0, 0.0
	for _, column := range p.Derivative {
		if column == s.Latitude {
			byLatitude++
		} else {
			byLongitude++
		}
	}
	r := earthRadius * math.Pow(degree, byLatitude+byLongitude)
	for i := range p.Len {
		sinLat, cosLat := math.Sincos((p.At(i, s.Latitude) + 90*byLatitude) * degree)
		sinLon, cosLon := math.Sincos((p.At(i, s.Longitude) + 90*byLongitude) * degree)
		if byLongitude > 0 {
			sinLat = 0
		}
		dst.Row(0)[i], dst.Row(1)[i], dst.Row(2)[i] = r*cosLat*cosLon, r*cosLat*sinLon, r*sinLat
	}
}
