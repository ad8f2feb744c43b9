// Package cycle finds likely periods in values at uneven places, by their periodogram.
package cycle

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/stats"
)

// Band is the periods to try along one input, whose values are X.
type Band struct {
	X                 []float64
	Shortest, Longest float64
}

// NewBand returns the periods that some values could show: those that span two steps, and repeat three times.
func NewBand(x []float64) Band {
	span := slices.Max(x) - slices.Min(x)
	return Band{x, 2.2 * span / float64(len(stats.Distinct(x))), span / 3}
}

// frequencies returns the first and the step of at most so many, which split each peak several times, and their number.
func (b Band) frequencies(most int) (first, step float64, count int) {
	const oversampling = 8
	width := 1/b.Shortest - 1/b.Longest
	count = int(min(max(width*(slices.Max(b.X)-slices.Min(b.X))*oversampling, 0), float64(most))) + 1
	return 1 / b.Longest, width / float64(count), count
}

// waves visits exp(2 pi i f x) for each of the band's values and frequencies.
func (b Band) waves(most int, visit func(i int, waves []complex128)) {
	first, step, count := b.frequencies(most)
	low, waves := slices.Min(b.X), make([]complex128, count)
	for i, x := range b.X {
		wave, turn := cmplx.Rect(1, 2*math.Pi*(x-low)*first), cmplx.Rect(1, 2*math.Pi*(x-low)*step)
		for k := range waves {
			waves[k], wave = wave, wave*turn
		}
		visit(i, waves)
	}
}

const mostFrequencies = 20_000

// power returns the periodogram of values, once a straight line is taken out.
func (b Band) power(values []float64) []float64 {
	_, _, count := b.frequencies(mostFrequencies)
	sums, power := make([]complex128, count), make([]float64, count)
	intercept, slope := stat.LinearRegression(b.X, values, nil, false)
	b.waves(mostFrequencies, func(i int, waves []complex128) {
		v := values[i] - intercept - slope*b.X[i]
		for k, wave := range waves {
			sums[k] += complex(v*real(wave), v*imag(wave))
		}
	})
	for k, sum := range sums {
		power[k] = real(sum)*real(sum) + imag(sum)*imag(sum)
	}
	return power
}

func (b Band) period(k, most int) float64 {
	first, step, _ := b.frequencies(most)
	return 1 / (first + float64(k)*step)
}

// Strongest returns the period of the highest peak, alone or jointly with a period of any partner.
func Strongest(b Band, values []float64, partners []Band) float64 {
	if slices.Max(b.X) == slices.Min(b.X) {
		return b.Longest
	}
	power := b.power(values)
	best := floats.MaxIdx(power)
	period, height := b.period(best, mostFrequencies), power[best]
	for _, partner := range partners {
		if joint, jointHeight := b.jointPeak(values, partner); jointHeight > height {
			period, height = joint, jointHeight
		}
	}
	return period
}

// jointPeak returns b's period at the highest peak of the periodogram over both bands, and its height.
func (b Band) jointPeak(values []float64, partner Band) (period, height float64) {
	const most = 600
	table := func(b Band, weights []float64) dense.Matrix { // a cosine and a sine for each frequency
		_, _, count := b.frequencies(most)
		m := dense.New(len(b.X), 2*count)
		b.waves(most, func(i int, waves []complex128) {
			for k, wave := range waves {
				m.Row(i)[2*k], m.Row(i)[2*k+1] = weights[i]*real(wave), weights[i]*imag(wave)
			}
		})
		return m
	}
	own, other := table(b, values), table(partner, slices.Repeat([]float64{1}, len(values)))
	sums := dense.New(own.Cols, other.Cols)
	dense.AddProduct(sums, 1, own.T(), other)
	for k := 0; k < sums.Rows; k += 2 {
		cos, sin := sums.Row(k), sums.Row(k+1)
		for j := 0; j < sums.Cols; j += 2 { // the mean power of the waves along the two diagonals
			if power := cos[j]*cos[j] + cos[j+1]*cos[j+1] + sin[j]*sin[j] + sin[j+1]*sin[j+1]; power > height {
				period, height = b.period(k/2, most), power
			}
		}
	}
	return period, height
}

// Evident returns the period of the highest peak that stands clear of those around it and that is wanted, or 0.
// Judging it by its own neighborhood keeps a drift, whose power lies at long periods, from passing for a cycle.
func Evident(b Band, values []float64, wanted func(period float64) bool) float64 {
	const tried, neighbors = 12, 40
	if !(b.Shortest < b.Longest) {
		return 0
	}
	power := b.power(values)
	var peaks []int
	for k := 1; k < len(power)-1; k++ {
		if power[k] > power[k-1] && power[k] >= power[k+1] && wanted(b.period(k, mostFrequencies)) {
			peaks = append(peaks, k)
		}
	}
	slices.SortFunc(peaks, func(i, j int) int { return cmp.Compare(power[j], power[i]) })
	// Under noise the power is exponential, so its median is log 2 of its mean.
	threshold := (math.Log(float64(len(power))) + 2) / math.Ln2
	for _, k := range peaks[:min(len(peaks), tried)] {
		reach := max(neighbors, k/2)
		if power[k] > threshold*stats.Median(power[max(k-reach, 0):min(k+reach, len(power))]) {
			return b.period(k, mostFrequencies)
		}
	}
	return 0
}
