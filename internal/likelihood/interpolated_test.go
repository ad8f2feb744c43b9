package likelihood

import (
	"math"
	"testing"
)

func TestInterpolationKeepsStudentsQuantiles(t *testing.T) {
	for _, freedom := range []StudentT{2.1, 4, 18, 500, 20_000} {
		quick := Interpolated(freedom)
		for u := -7.0; u <= 7; u += 0.0625 {
			if back := freedom.ToNormal(quick.FromNormal(u)); !(math.Abs(back-u) <= 1e-8*math.Abs(u)) {
				t.Errorf("with %g degrees, %g comes back as %.12g", freedom, u, back)
			}
		}
	}
}
