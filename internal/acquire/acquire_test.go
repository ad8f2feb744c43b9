package acquire

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The expected values in the next three tests are from mpmath, at 80 digits.
func TestLogImprovement(t *testing.T) {
	for _, c := range [][2]float64{
		{30, 3.4011973816621554}, {2, 0.69738354578822831}, {0, -0.91893853320467274}, {-1, -2.4851210257126413},
		{-3.9, -11.410393270072435}, {-4, -11.849061577550663}, {-4.1, -12.296899546413045},
		{-10, -55.553122036122356}, {-40, -808.29856835661996}, {-1000, -500014.73445209116},
		{-1e6, -500000000028.54996}, {-1e10, -5e19},
	} {
		if got := logImprovement(c[0]); !(math.Abs(got/c[1]-1) < 1e-14) {
			t.Errorf("at %g: got %.17g, want %.17g", c[0], got, c[1])
		}
	}
}

func TestLogApproach(t *testing.T) {
	for _, c := range [][3]float64{
		{0, 1, -0.99764618731524753}, {2, 0.5, -4.2454331355213753}, {-3, 5, 0.69700293456879534},
		{50, 0.1, -1253.7587192063964}, {1, 1e-5, -24.444789463145129}, {1, 0.001, -15.234449091168952},
		{300, 2, -44414.313159287146},
	} {
		if got := logApproach(c[0], c[1]); !(math.Abs(got-c[2]) < 1e-7) {
			t.Errorf("at %v: got %.17g", c, got)
		}
	}
}

func TestLogChance(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range [][3]float64{
		{-1, 2, -0.20016629432446258}, {-inf, -4.5, -12.592419735713079}, {50, inf, -1254.8313611394199},
		{20, 20.001, -207.83667731140837}, {-inf, inf, 0}, {-3, inf, -0.0013508099647481938},
	} {
		got := Normal{Mean: 3, SD: 2}.LogChance(3+2*c[0], 3+2*c[1])
		if !(math.Abs(got-c[2]) < 1e-12*(1-c[2])) {
			t.Errorf("between %g and %g: got %.17g, want %.17g", c[0], c[1], got, c[2])
		}
	}
}

// dominated is the volume above 0 that some points dominate, by inclusion and exclusion.
func dominated(points [][]float64) (total float64) {
	for subset := 1; subset < 1<<len(points); subset++ {
		corner, volume := slices.Repeat([]float64{math.Inf(1)}, len(points[0])), -1.0
		for i, point := range points {
			if subset>>i&1 == 0 {
				continue
			}
			volume = -volume
			for m := range corner {
				corner[m] = min(corner[m], point[m])
			}
		}
		for _, side := range corner {
			volume *= max(side, 0)
		}
		total += volume
	}
	return total
}

func TestGainIsTheMeanHypervolumeAdded(t *testing.T) {
	for name, c := range map[string]struct {
		aims []Aim
		// units gives a merit's worth above the reference of -2.
		units func(m int, merit float64) float64
	}{
		"one aim": {aims: []Aim{{Sign: -1}}},
		"bounded": {[]Aim{{Sign: 1, Ideal: new(1.5)}}, func(_ int, merit float64) float64 {
			return min(merit, 1.5) + 2
		}},
		"two aims":   {aims: []Aim{{Sign: 1}, {Sign: -1}}},
		"with a hit": {aims: []Aim{{Sign: 1}, {Value: 0.3}, {Sign: -1}}},
		"warped": {[]Aim{{Sign: -1, Unwarp: math.Exp}, {Sign: 1}}, func(m int, merit float64) float64 {
			return []float64{math.Exp(2) - math.Exp(-merit), merit + 2}[m]
		}},
	} {
		rng, count := rand.New(rand.NewPCG(1, 1)), len(c.aims)
		if c.units == nil {
			c.units = func(_ int, merit float64) float64 { return merit + 2 }
		}
		results := []Normal{{0.2, 0.7}, {-0.1, 0.5}, {0.4, 0.9}}[:count]
		draw := func() (merits, units []float64) {
			for m, aim := range c.aims {
				merits = append(merits, aim.Merit(results[m].Mean+results[m].SD*rng.NormFloat64()))
				units = append(units, c.units(m, merits[m]))
			}
			return merits, units
		}
		merits, units := make([][]float64, 4), make([][]float64, 5)
		for i := range merits {
			merits[i], units[i] = draw()
		}
		const draws = 20_000
		want := -dominated(units[:4])
		for range draws {
			_, units[4] = draw()
			want += dominated(units) / draws
		}
		front := NewFront(c.aims, merits, slices.Repeat([]float64{-2}, count), slices.Repeat([]float64{2}, count))
		if got := math.Exp(front.LogGain(results)); !(math.Abs(got/want-1) < 0.05) {
			t.Errorf("%s: got %g, and draws give %g", name, got, want)
		}
	}
}

func TestGainGuidesFromFarBehindTheFront(t *testing.T) {
	front := NewFront([]Aim{{Sign: 1}, {Sign: 1}}, [][]float64{{1, 3}, {3, 1}}, []float64{0, 0}, []float64{1, 1})
	far, farther := front.LogGain([]Normal{{0.6, 1e-3}, {0.6, 1e-3}}), front.LogGain([]Normal{{0.5, 1e-3}, {0.6, 1e-3}})
	if !(far > farther) || math.IsInf(farther, 0) {
		t.Errorf("got %g, and farther behind %g", far, farther)
	}
}
