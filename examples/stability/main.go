// Stability measures one curve several times with small noise, and fits each
// set by the pseudoinverse (Theorem 4.1) and with regularization (Theorem 5.1).
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/examples/internal/study"
)

const (
	rows    = 20
	repeats = 8
	noise   = 0.02
	rho     = 40
)

func curve(x []float64) float64 { return math.Sin(2*math.Pi*x[0]) + 0.5*math.Cos(5*x[0]) }

// fits are the results of one choice of gamma, on every repeat.
type fits struct {
	curves [][]float64
	// rmse is against the true curve, and swing is the widest gap between two repeats.
	rmse, swing float64
	last        *kernfit.Model
}

type findings struct {
	x, y, grid, truth  []float64
	exact, regularized fits
	spectrum           *kernfit.Spectrum
	gamma              float64
}

func run(ctx context.Context) (*findings, error) {
	rng := rand.New(rand.NewPCG(1, 1))
	x := study.Uniform(rng, rows, 1, 0, 1)
	grid := mat.NewDense(300, 1, floats.Span(make([]float64, 300), mat.Min(x), mat.Max(x)))
	f := &findings{x: mat.Col(nil, 0, x), grid: mat.Col(nil, 0, grid), truth: study.Values(curve, grid)}
	var tables []*kernfit.Table
	for range repeats {
		f.y = study.Noisy(rng, study.Values(curve, x), noise)
		tables = append(tables, kernfit.Matrix(x, f.y))
	}
	var err error
	if f.exact, err = fitAll(ctx, tables, kernfit.Gamma{Value: 0}, grid); err != nil {
		return nil, err
	}
	if f.regularized, err = fitAll(ctx, tables, kernfit.Gamma{By: "loo"}, grid); err != nil {
		return nil, err
	}
	summary, err := f.regularized.last.Summary(ctx)
	if err != nil {
		return nil, err
	}
	f.gamma = summary.Gamma
	f.spectrum, err = f.regularized.last.Path(ctx, floats.LogSpan(make([]float64, 49), 1e-12, 1))
	return f, err
}

func fitAll(ctx context.Context, tables []*kernfit.Table, gamma kernfit.Gamma, grid *mat.Dense) (f fits, err error) {
	spec := kernfit.Spec{
		Kernel: &kernfit.Kernel{Family: "gaussian", Rho: kernfit.Fixed(rho)},
		Trend:  kernfit.Trend{"none"},
		Gamma:  &gamma,
	}
	for _, table := range tables {
		if f.last, err = kernfit.Fit(ctx, table, spec); err != nil {
			return f, err
		}
		p, err := f.last.Predict(ctx, kernfit.Matrix(grid, nil), kernfit.MeanOnly())
		if err != nil {
			return f, err
		}
		for _, other := range f.curves {
			f.swing = max(f.swing, floats.Distance(p.Mean, other, math.Inf(1)))
		}
		f.curves = append(f.curves, p.Mean)
		f.rmse += study.RMSE(p.Mean, study.Values(curve, grid)) / float64(len(tables))
	}
	return f, nil
}

func main() {
	figure := flag.String("o", "stability.png", "file to draw the figure in")
	flag.Parse()
	f, err := run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("gamma 0:      RMSE %.3g, widest swing %.3g\n", f.exact.rmse, f.exact.swing)
	fmt.Printf("gamma by loo: RMSE %.3g, widest swing %.3g\n", f.regularized.rmse, f.regularized.swing)
	s := f.spectrum
	fmt.Printf("rank %d of %d, eigenvalues %.2g to %.2g\n", s.Rank, rows, s.Eigenvalues[0], s.Eigenvalues[s.Rank-1])
	fmt.Printf("last repeat: gamma %.2g takes the condition from %.2g to %.2g\n",
		f.gamma, *s.Condition, *s.RegularizedCondition)
	if err := f.draw(*figure); err != nil {
		log.Fatal(err)
	}
}
