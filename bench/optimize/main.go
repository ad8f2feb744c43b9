// Optimize measures how near a loop of suggest, measure and refit gets to the
// minimum of two standard test functions.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

// testFunction is a function on a box, with its known minimum and a budget of runs.
type testFunction struct {
	name         string
	at           func(x []float64) float64
	box          [][2]float64
	minimum      float64
	random, runs int
}

var functions = []testFunction{
	{"branin", branin, [][2]float64{{-5, 10}, {0, 15}}, 5 / (4 * math.Pi), 5, 30},
	{"hartmann6", hartmann6, slices.Repeat([][2]float64{{0, 1}}, 6), -3.322368011415515, 10, 80},
}

func branin(x []float64) float64 {
	valley := x[1] - 5.1/(4*math.Pi*math.Pi)*x[0]*x[0] + 5/math.Pi*x[0] - 6
	return valley*valley + 10*(1-1/(8*math.Pi))*math.Cos(x[0]) + 10
}

var hartmannWells = []struct {
	depth             float64
	steepness, center [6]float64
}{
	{1, [6]float64{10, 3, 17, 3.5, 1.7, 8}, [6]float64{0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886}},
	{1.2, [6]float64{0.05, 10, 17, 0.1, 8, 14}, [6]float64{0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991}},
	{3, [6]float64{3, 3.5, 1.7, 10, 17, 8}, [6]float64{0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650}},
	{3.2, [6]float64{17, 8, 0.05, 10, 0.1, 14}, [6]float64{0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381}},
}

func hartmann6(x []float64) (value float64) {
	for _, well := range hartmannWells {
		distance := 0.0
		for c, v := range x {
			distance += well.steepness[c] * (v - well.center[c]) * (v - well.center[c])
		}
		value -= well.depth * math.Exp(-distance)
	}
	return value
}

// gap runs the loop from a random design, and returns what the best measurement exceeds the minimum by.
func (f testFunction) gap(ctx context.Context, seed uint64, batch int) (float64, error) {
	goal := kernfit.Goal{Aim: kernfit.Minimize, Region: kernfit.Region{Over: map[string][2]any{}}}
	for c, side := range f.box {
		goal.Over[fmt.Sprint("x", c+1)] = [2]any{side[0], side[1]}
	}
	var points, values []float64
	measure := func(coordinate func(c int) float64) {
		for c := range f.box {
			points = append(points, coordinate(c))
		}
		values = append(values, f.at(points[len(points)-len(f.box):]))
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	for range f.random {
		measure(func(c int) float64 { return f.box[c][0] + rng.Float64()*(f.box[c][1]-f.box[c][0]) })
	}
	for len(values) < f.runs {
		model, err := kernfit.Fit(ctx, kernfit.Matrix(mat.NewDense(len(values), len(f.box), points), values), kernfit.Spec{})
		if err != nil {
			return 0, err
		}
		goal.Explore = min(batch, f.runs-len(values))
		next, err := model.Suggest(ctx, goal)
		if err != nil {
			return 0, err
		}
		for i := range next.Settings.Len() {
			measure(func(c int) float64 { return next.Settings.Columns[c].Numbers[i] })
		}
	}
	return slices.Min(values) - f.minimum, nil
}

func main() {
	only := flag.String("only", "", "run one function: branin or hartmann6")
	first := flag.Uint64("seed", 1, "first seed")
	seeds := flag.Uint64("seeds", 10, "number of seeds")
	random := flag.Int("random", 0, "random runs to start from (default: 5 for branin, 10 for hartmann6)")
	batch := flag.Int("n", 1, "experiments between fits")
	if flag.Parse(); *seeds < 1 || *batch < 1 {
		log.Fatal("-seeds and -n must be at least 1")
	}
	for _, f := range functions {
		if *only != "" && *only != f.name {
			continue
		}
		if *random > 0 {
			f.random = *random
		}
		var gaps []float64
		for i := range *seeds {
			gap, err := f.gap(context.Background(), *first+i, *batch)
			if err != nil {
				log.Fatalf("%s, seed %d: %v", f.name, *first+i, err)
			}
			gaps = append(gaps, gap)
		}
		slices.Sort(gaps)
		median := (gaps[len(gaps)/2] + gaps[(len(gaps)-1)/2]) / 2
		fmt.Printf("%s: %d runs, %d of them random: median gap %.2g, of %.2g\n", f.name, f.runs, f.random, median, gaps)
	}
}
