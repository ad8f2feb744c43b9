package cycle

import (
	"math"
	"math/rand/v2"
	"testing"
)

func anyPeriod(float64) bool { return true }

func wave(x, period float64) float64 { return math.Sin(2 * math.Pi * x / period) }

// series returns values with noise of sd 0.5, at uneven places within 100 of a far origin.
func series(seed uint64, f func(x float64) float64) (x, values []float64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	for range 150 {
		at := 100 * rng.Float64()
		x, values = append(x, 2e4+at), append(values, f(at)+0.5*rng.NormFloat64())
	}
	return x, values
}

func checkPeriod(t *testing.T, got, want float64) {
	t.Helper()
	if turns := 100/got - 100/want; !(math.Abs(turns) < 0.2) {
		t.Errorf("the period is %g, want %g", got, want)
	}
}

func TestAPeriodIsFoundOnASlope(t *testing.T) {
	for seed, period := range []float64{2.3, 7.7, 19} {
		x, values := series(uint64(seed), func(x float64) float64 { return wave(x, period) + x/5 })
		checkPeriod(t, Strongest(NewBand(x), values, nil), period)
		checkPeriod(t, Evident(NewBand(x), values, anyPeriod), period)
	}
}

func TestAnUnwantedPeriodIsPassedOver(t *testing.T) {
	x, values := series(1, func(x float64) float64 { return 1.2*wave(x, 7) + wave(x, 3.1) })
	checkPeriod(t, Evident(NewBand(x), values, func(period float64) bool { return period < 5 }), 3.1)
}

func TestNoiseSeldomShowsACycle(t *testing.T) {
	found := 0
	for seed := range uint64(40) {
		if x, values := series(seed, func(float64) float64 { return 0 }); Evident(NewBand(x), values, anyPeriod) > 0 {
			found++
		}
	}
	if found > 8 {
		t.Errorf("%d of 40 series of noise show a cycle", found)
	}
}

func TestPeriodsInTwoInputsAreFoundJointly(t *testing.T) {
	x, _ := series(1, math.Abs)
	z, values := series(2, func(float64) float64 { return 0 })
	for i := range values {
		values[i] += 2 * wave(x[i], 9) * wave(z[i], 14)
	}
	checkPeriod(t, Strongest(NewBand(x), values, []Band{NewBand(z)}), 9)
	checkPeriod(t, Strongest(NewBand(z), values, []Band{NewBand(x)}), 14)
}
