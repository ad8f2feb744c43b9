package solve

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/parallel"
)

// Scan returns the best of a grid from high down to low, whose points it tries in
// parallel, moved to the least of the parabola through it and its neighbors.
func Scan(ctx context.Context, f func(x float64) float64, low, high, step float64) (float64, error) {
	values := make([]float64, int((high-low)/step)+1)
	err := parallel.For(ctx, len(values), func(i int) { values[i] = f(high - float64(i)*step) })
	best := floats.MinIdx(values)
	x := high - float64(best)*step
	if best > 0 && best < len(values)-1 {
		above, below := values[best-1]-values[best], values[best+1]-values[best]
		if shift := (below - above) / (2 * (below + above)); !math.IsNaN(shift) {
			x += shift * step
		}
	}
	return x, err
}

// Minimize finds a least f near x and about within [low, high], to a tolerance in
// x. It walks downhill by steps, then closes in by parabolas.
func Minimize(f func(x float64) float64, x, low, high, step, tolerance float64) float64 {
	a, b := x-step/2, x+step/2
	fa, fx, fb := f(a), f(x), f(b)
	for fa < fx && fa <= fb && a > low {
		a, x, b, fx, fb = a-step, a, x, fa, fx
		fa = f(a)
	}
	for fb < fx && b < high {
		a, x, b, fa, fx = x, b, b+step, fx, fb
		fb = f(b)
	}
	if fa < fx {
		return a
	} else if fb < fx {
		return b
	}
	for range 40 {
		left, right := (x-a)*(fb-fx), (b-x)*(fa-fx)
		next := x + ((b-x)*right-(x-a)*left)/(2*(left+right))
		if !(next > a && next < b) { // a flat or infinite side
			next = x + math.Copysign(max(b-x, x-a)/2, a+b-2*x)
		}
		if math.Abs(next-x) < tolerance {
			if b-a < 100*tolerance {
				break
			}
			// The bracket is too wide to trust its parabola, so test the wider side.
			next = x + math.Copysign(20*tolerance, a+b-2*x)
		}
		switch value := f(next); {
		case value < fx && next < x:
			x, b, fx, fb = next, x, value, fx
		case value < fx:
			a, x, fa, fx = x, next, fx, value
		case next < x:
			a, fa = next, value
		default:
			b, fb = next, value
		}
	}
	return x
}
