// Tomography recovers a field on the unit square from noisy integrals along
// straight rays. It has no table: every datum is a [kernfit.Observation].
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/examples/internal/study"
)

const (
	noise = 0.005
	nodes = 12 // of the rule along a ray
	side  = 50 // of the grid that is predicted
)

// field is two bodies in a uniform background.
func field(x, y float64) float64 {
	body := func(cx, cy, radius float64) float64 {
		return math.Exp(-study.Square(math.Hypot(x-cx, y-cy)/radius) / 2)
	}
	return 0.2 + body(0.35, 0.6, 0.13) + 0.7*body(0.7, 0.3, 0.1)
}

// ray runs from (0, from) to (1, to), or if upright from (from, 0) to (to, 1).
type ray struct {
	from, to float64
	upright  bool
}

func (r ray) at(t float64) (x, y float64) {
	across := r.from + t*(r.to-r.from)
	if r.upright {
		return across, t
	}
	return t, across
}

func (r ray) length() float64 { return math.Hypot(1, r.to-r.from) }

// measure integrates the true field, by a far finer rule than the model's.
func (r ray) measure(rng *rand.Rand) float64 {
	along := func(t float64) float64 { return field(r.at(t)) }
	return r.length()*quad.Fixed(along, 0, 1, 200, nil, 0) + noise*rng.NormFloat64()
}

// integral states the integral along the ray as a weighted sum of values.
func (r ray) integral() (terms []kernfit.Term) {
	t, weights := make([]float64, nodes), make([]float64, nodes)
	quad.Legendre{}.FixedLocations(t, weights, 0, 1)
	for i := range t {
		x, y := r.at(t[i])
		terms = append(terms, kernfit.Term{Weight: r.length() * weights[i], At: []float64{x, y}})
	}
	return terms
}

// survey joins each of some sensors on an edge to each on the opposite edge.
func survey(sensors int) (rays []ray) {
	places := floats.Span(make([]float64, sensors), 0.1, 0.9)
	for _, from := range places {
		for _, to := range places {
			rays = append(rays, ray{from, to, false}, ray{from, to, true})
		}
	}
	return rays
}

type findings struct {
	rays           []ray
	truth          []float64
	recovered      *kernfit.Prediction
	rmse, coverage float64
}

func run(ctx context.Context, sensors int) (*findings, error) {
	rng := rand.New(rand.NewPCG(1, 1))
	f := &findings{rays: survey(sensors)}
	spec := kernfit.Spec{
		Target: "absorption",
		Inputs: []string{"x", "y"},
		Kernel: &kernfit.Kernel{Family: "matern", Nu: 2.5},
	}
	for _, r := range f.rays {
		measured := kernfit.Observation{Terms: r.integral(), Value: r.measure(rng), SD: noise}
		spec.Observations = append(spec.Observations, measured)
	}
	model, err := kernfit.Fit(ctx, nil, spec)
	if err != nil {
		return nil, err
	}
	grid, err := model.Grid(kernfit.Region{Over: map[string][2]any{"x": {0, 1}, "y": {0, 1}}}, side)
	if err != nil {
		return nil, err
	}
	if f.recovered, err = model.Predict(ctx, grid, kernfit.WithoutNoise()); err != nil {
		return nil, err
	}
	for i := range grid.Len() {
		truth := field(grid.Columns[0].Numbers[i], grid.Columns[1].Numbers[i])
		f.truth = append(f.truth, truth)
		if f.recovered.Lower[i] <= truth && truth <= f.recovered.Upper[i] {
			f.coverage += 1 / float64(grid.Len())
		}
	}
	f.rmse = study.RMSE(f.recovered.Mean, f.truth)
	return f, nil
}

func main() {
	figure := flag.String("o", "tomography.png", "file to draw the figure in")
	flag.Parse()
	f, err := run(context.Background(), 6)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d rays: RMSE %.3f on a field from %.1f to %.1f\n",
		len(f.rays), f.rmse, floats.Min(f.truth), floats.Max(f.truth))
	fmt.Printf("sd from %.3f to %.3f; the 95%% intervals hold %.1f%% of the field\n",
		floats.Min(f.recovered.SD), floats.Max(f.recovered.SD), 100*f.coverage)
	if err := f.draw(*figure); err != nil {
		log.Fatal(err)
	}
}
