// Convergence fits sparse networks with more and more units, and measures how
// near each comes to the exact network, which has a unit for every row.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/examples/internal/study"
)

const noise = 0.1

func surface(x []float64) float64 {
	return math.Sin(6*x[0])*math.Cos(5*x[1]) + math.Exp(-20*study.Square(x[2]-x[0]))
}

type network struct {
	units int
	// rmse is against the true surface, and gap against the exact network, at new points.
	rmse, gap float64
	// objective is what Theorem 5.1 minimizes: empirical error + gamma norm^2.
	objective float64
	mean      []float64
}

// run returns the exact network and a sparse one of each size. All have the
// hyperparameters that the exact fit learns.
func run(ctx context.Context, rows int, sizes []int) (exact network, sparse []network, err error) {
	rng := rand.New(rand.NewPCG(1, 1))
	x, points := study.Uniform(rng, rows, 3, 0, 1), study.Uniform(rng, 2000, 3, 0, 1)
	train := kernfit.Matrix(x, study.Noisy(rng, study.Values(surface, x), noise))
	matern := &kernfit.Kernel{Family: "matern", Nu: 2.5}
	model, err := kernfit.Fit(ctx, train, kernfit.Spec{Kernel: matern, Solver: "cholesky"})
	if err != nil {
		return exact, nil, err
	}
	if exact, err = measure(ctx, model, points); err != nil {
		return exact, nil, err
	}
	spec := model.Spec()
	for _, size := range sizes {
		spec.Solver, spec.Centers = "sparse", size
		if model, err = kernfit.Fit(ctx, train, spec); err != nil {
			return exact, nil, err
		}
		n, err := measure(ctx, model, points)
		if err != nil {
			return exact, nil, err
		}
		n.gap = study.RMSE(n.mean, exact.mean)
		sparse = append(sparse, n)
	}
	return exact, sparse, nil
}

func measure(ctx context.Context, model *kernfit.Model, points *mat.Dense) (n network, err error) {
	p, err := model.Predict(ctx, kernfit.Matrix(points, nil), kernfit.MeanOnly())
	if err != nil {
		return n, err
	}
	s, err := model.Summary(ctx)
	if err != nil {
		return n, err
	}
	return network{
		units:     len(model.Network().Units),
		rmse:      study.RMSE(p.Mean, study.Values(surface, points)),
		objective: s.EmpiricalError + s.Gamma*study.Square(*s.Norm),
		mean:      p.Mean,
	}, nil
}

func main() {
	figure := flag.String("o", "convergence.png", "file to draw the figure in")
	flag.Parse()
	exact, sparse, err := run(context.Background(), 4000, []int{16, 32, 64, 128, 256, 512, 1024, 2048})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("units     RMSE      gap  objective")
	for _, n := range append(sparse, exact) {
		fmt.Printf("%5d %8.4f %8.4f %10.5f\n", n.units, n.rmse, n.gap, n.objective)
	}
	if err := draw(*figure, exact, sparse); err != nil {
		log.Fatal(err)
	}
}
