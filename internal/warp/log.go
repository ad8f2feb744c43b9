package warp

import "math"

// Log is the natural logarithm.
var Log Warp = logarithm{}

func init() {
	Register("log", Family{
		New: func([]float64) (Warp, error) { return Log, nil },
		Refuses: func(y float64) string {
			if y <= 0 {
				return "has no logarithm; transform: log needs values above 0"
			}
			return ""
		},
	})
}

type logarithm struct{}

// Forward takes all that is not positive to minus infinity.
func (logarithm) Forward(dst, y []float64) {
	for i, v := range y {
		dst[i] = math.Log(max(v, 0))
	}
}

func (logarithm) Inverse(dst, z []float64) {
	for i, v := range z {
		dst[i] = math.Exp(v)
	}
}

func (logarithm) Derivatives(y float64) (first, second float64) { return 1 / y, -1 / (y * y) }

// NormalMoments returns the mean and sd of a lognormal variable.
func (logarithm) NormalMoments(mean, sd float64) (float64, float64) {
	mean = math.Exp(mean + sd*sd/2)
	return mean, mean * math.Sqrt(math.Expm1(sd*sd))
}
