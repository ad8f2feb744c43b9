package problem

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/kernel"
)

// Density relaxes the prior where data are dense. The kernel (1 + d(x)) K(x, x')
// (1 + d(x')), with d^D = sum_k exp(-|x - x_k|^2/width^2), is that of (1 + d) g
// for a g with kernel K. So it reweights the functionals, and leaves K alone.
type Density struct {
	bump   kernel.Kernel
	rows   functional.Set
	counts []float64
	root   float64 // 1/D
}

// NewDensity returns the density of some rows, each of which stands for count of them.
func NewDensity(rows kernel.Points, count float64, axes []kernel.Axis, widths []float64, inputs int) *Density {
	parameters := []float64{1}
	for _, width := range widths {
		parameters = append(parameters, width/math.Sqrt2)
	}
	bump := kernel.Gaussian(axes).WithParameters(parameters)
	return &Density{bump, functional.At(rows), slices.Repeat([]float64{count}, rows.Len), 1 / float64(inputs)}
}

func (d *Density) at(x kernel.Points) float64 {
	return 1 + math.Pow(d.rows.At(d.bump, x, d.counts), d.root)
}

// sums returns a derivative of d^D at the points.
func (d *Density) sums(p kernel.Points, derivative ...int) []float64 {
	p.Derivative = derivative
	sums, bumps := make([]float64, p.Len), functional.Covariance{Kernel: d.bump, A: functional.At(p), B: d.rows}
	// The built-in kernel cannot fail, and the caller's batches are short.
	_ = parallel.Ranges(context.Background(), p.Len, dense.Strip, func(from, to int) {
		bumps.Dot(sums[from:to], from, d.counts)
	})
	return sums
}

// lift applies Leibniz's rule to each derivative of (1 + d) g.
func (d *Density) lift(set functional.Set) functional.Set {
	lifted := functional.Set{Len: set.Len}
	for _, part := range set.Parts {
		p, all := part.Points, part.Points.Derivative
		add := func(factors []float64, ofKernel []int) {
			scaled := part.Scaled(factors)
			scaled.Points.Derivative = ofKernel
			lifted.Parts = append(lifted.Parts, scaled)
		}
		total, delta, weight := d.sums(p), make([]float64, p.Len), make([]float64, p.Len)
		for i, sum := range total {
			delta[i] = math.Pow(sum, d.root)
			weight[i], total[i] = 1+delta[i], max(sum, 1e-300)
		}
		add(weight, all)
		var rates [][]float64 // derivatives of log d^D
		for n, column := range all {
			rate, slope := d.sums(p, column), make([]float64, p.Len)
			for i := range rate {
				rate[i] /= total[i]
				slope[i] = d.root * delta[i] * rate[i]
			}
			rates = append(rates, rate)
			add(slope, slices.Delete(slices.Clone(all), n, n+1))
		}
		if len(all) == 2 {
			curve := d.sums(p, all...)
			for i := range curve {
				curve[i] = d.root * delta[i] * (curve[i]/total[i] + (d.root-1)*rates[0][i]*rates[1][i])
			}
			add(curve, nil)
		}
	}
	return lifted
}
