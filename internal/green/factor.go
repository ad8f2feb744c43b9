package green

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/simd"
)

const (
	// MaxDerivative is the highest total order of derivative, over both points.
	MaxDerivative = 4
	// vanished is the exponent at which a decaying exponential counts as zero.
	vanished = 38
	// Each fit of psi covers a range 2^(1/fitsPerOctave) shorter than the last.
	fitsPerOctave = 4
	fitCount      = 36 * fitsPerOctave
)

// factor is psi(u), the characteristic function of the density proportional to
// exp(-w^power). It is even, and psi(0) = 1.
type factor struct {
	power    float64
	area     float64   // of exp(-w^power) over w > 0
	band     float64   // the density vanishes beyond this w
	reach    float64   // psi vanishes beyond this u
	logReach float64   // to base 2
	powers   []float64 // m^power, for m = 1, 2, ...
	moments  []float64 // the means of w^2, w^4, ...
	fits     [2][MaxDerivative + 1][fitCount]atomic.Pointer[fit]
}

// variant names a function derived from psi: the derivative of psi(u/l) by u,
// and then by log l if stretch is 1, at l = 1.
type variant struct{ derivative, stretch int }

func (v variant) odd() bool { return v.derivative%2 == 1 }

func newFactor(order int) *factor {
	p := float64(2 * order)
	f := &factor{power: p, area: math.Gamma(1 + 1/p), band: math.Pow(vanished+8, 1/p)}
	// The saddle point gives -log|psi| = (p - 1) sin(pi/(2p - 2)) (u/p)^(p/(p - 1)).
	f.reach = p * math.Pow(vanished/((p-1)*math.Sin(math.Pi/(2*p-2))), 1-1/p)
	f.logReach = math.Log2(f.reach)
	for m := range f.harmonics(f.reach) {
		f.powers = append(f.powers, math.Pow(float64(m+1), p))
	}
	for n := range maxGaussNodes {
		f.moments = append(f.moments, math.Gamma(float64(2*n+3)/p)/math.Gamma(1/p))
	}
	return f
}

// harmonics counts the terms of the Fourier series of half-period width.
func (f *factor) harmonics(width float64) int { return int(f.band*width/math.Pi) + 1 }

// fourier returns, in dst, the Fourier series of a variant repeated every
// 2 width, for a width up to the reach. Term m multiplies cos(m pi u/width), or
// the sine if the variant is odd.
func (f *factor) fourier(dst []float64, v variant, width float64) []float64 {
	dst = dst[:f.harmonics(width)+1]
	step := math.Pi / width
	decay := math.Pow(step, f.power)
	dst[0] = 0.5
	simd.Exp(dst[1:], f.powers, -decay)
	if v.stretch == 1 {
		simd.MulQuadratic(dst[1:], dst[1:], f.powers, 1, -f.power*decay, 0)
	}
	for range v.derivative {
		for m := range dst {
			dst[m] *= float64(m) * step
		}
	}
	signs := [MaxDerivative + 1]float64{1, -1, -1, 1, 1}
	simd.Scale(dst, signs[v.derivative]*step/f.area)
	return dst
}

// fit is a Chebyshev series of one parity, on [-limit, limit].
type fit struct {
	limit float64
	odd   bool
	terms []float64
	rest  []float64 // the sum of the sizes of the terms from this one on
	last  []float64 // what a term becomes if the series ends with it
}

// fitSize is the number of terms past which coefficients are lost in rounding. It exceeds the harmonics.
func (f *factor) fitSize(limit float64) int { return int(0.55*f.band*limit) + 20 }

func (f *factor) newFit(v variant, limit float64) *fit {
	wave, parity := math.Cos, 0
	if v.odd() {
		wave, parity = math.Sin, 1
	}
	width := (f.reach + limit) / 2
	series := f.fourier(make([]float64, len(f.powers)+1), v, width)
	n := f.fitSize(limit)
	cosines := make([]float64, 8*n)
	for i := range cosines {
		cosines[i] = math.Cos(math.Pi * float64(i) / float64(4*n))
	}
	terms := make([]float64, n)
	for j := 1; j < 2*n; j += 2 {
		value, angle := 0.0, math.Pi/width*limit*cosines[j]
		for m, c := range series {
			value += c * wave(float64(m)*angle)
		}
		for k := range terms {
			terms[k] += value * cosines[(2*k+parity)*j%(8*n)]
		}
	}
	simd.Scale(terms, 2/float64(n))
	terms[0] /= float64(2 - parity)
	rest, last := make([]float64, n+1), make([]float64, n+1)
	for k, term := range slices.Backward(terms) {
		const rounding = 4e-16
		rest[k], last[k] = rest[k+1]+max(math.Abs(term)-rounding, 0), term-float64(1-parity)*last[k+1]
	}
	return &fit{limit, v.odd(), terms, rest, last}
}

// fit returns a series for a variant that holds at least up to u = 2^logLimit,
// or up to the reach.
func (f *factor) fit(v variant, logLimit float64) *fit {
	level := int(max(0, min((f.logReach-logLimit)*fitsPerOctave, fitCount-1)))
	return lazily(&f.fits[v.stretch][v.derivative][level], func() *fit {
		return f.newFit(v, f.reach*math.Exp2(-float64(level)/fitsPerOctave))
	})
}

// multiply sets dst = x fit(rate t), by as few terms as the tolerance allows.
// The last term is adjusted to be exact at zero, where the errors of all axes would add up.
func (f *fit) multiply(dst, x, t []float64, rate, tolerance float64, work []float64) {
	n := 1
	for f.rest[n] > tolerance {
		n++
	}
	terms := work[:0]
	terms = append(terms, f.terms[:n]...)
	terms[n-1] = f.last[n-1]
	simd.MulChebyshev(dst, x, t, rate/f.limit, terms, f.odd)
}

// lazily fills a slot on first use. Two goroutines may both build it, and get equal results.
func lazily[T any](slot *atomic.Pointer[T], build func() *T) *T {
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, build())
	}
	return slot.Load()
}
