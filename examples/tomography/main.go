// Tomography recovers a field on the unit square from its noisy means along
// straight rays. Each ray is a row of a table, and rays.yaml is the whole spec.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/examples/internal/study"
)

const (
	noise = 0.005
	side  = 50 // of the grid that is predicted
)

//go:embed rays.yaml
var specText string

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

// measure returns the true field's mean along the ray, with noise, to the instrument's four decimals.
func (r ray) measure(rng *rand.Rand) float64 {
	along := func(t float64) float64 { return field(r.at(t)) }
	return math.Round(1e4*(quad.Fixed(along, 0, 1, 200, nil, 0)+noise*rng.NormFloat64())) / 1e4
}

// tabulate returns a row for each ray: its two ends, and what it measured.
func tabulate(rays []ray, rng *rand.Rand) *kernfit.Table {
	table := &kernfit.Table{Columns: []kernfit.Column{
		{Name: "x0"}, {Name: "y0"}, {Name: "x1"}, {Name: "y1"}, {Name: "absorption"},
	}}
	for _, r := range rays {
		x0, y0 := r.at(0)
		x1, y1 := r.at(1)
		for c, v := range []float64{x0, y0, x1, y1, r.measure(rng)} {
			table.Columns[c].Numbers = append(table.Columns[c].Numbers, v)
		}
	}
	return table
}

// asCSV writes a table of numbers.
func asCSV(table *kernfit.Table) string {
	lines := []string{strings.Join(table.Headings(), ",")}
	for i := range table.Len() {
		var cells []string
		for _, column := range table.Columns {
			cells = append(cells, fmt.Sprintf("%.4g", column.Numbers[i]))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, "\n") + "\n"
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
	table          *kernfit.Table
	learnedNoise   float64
	truth          []float64
	recovered      *kernfit.Prediction
	rmse, coverage float64
}

func run(ctx context.Context, sensors int) (*findings, error) {
	f := &findings{rays: survey(sensors)}
	f.table = tabulate(f.rays, rand.New(rand.NewPCG(1, 1)))
	spec, err := kernfit.ReadSpec(strings.NewReader(specText))
	if err != nil {
		return nil, err
	}
	model, err := kernfit.Fit(ctx, f.table, spec)
	if err != nil {
		return nil, err
	}
	grid, err := model.Grid(kernfit.Region{Over: map[string][2]any{"x": {0, 1}, "y": {0, 1}}}, side)
	if err != nil {
		return nil, err
	}
	if f.recovered, err = model.Predict(ctx, grid); err != nil {
		return nil, err
	}
	for i := range grid.Len() {
		truth := field(grid.Columns[0].Numbers[i], grid.Columns[1].Numbers[i])
		f.truth = append(f.truth, truth)
		if f.recovered.Lower[i] <= truth && truth <= f.recovered.Upper[i] {
			f.coverage += 1 / float64(grid.Len())
		}
	}
	f.rmse, f.learnedNoise = study.RMSE(f.recovered.Mean, f.truth), model.Spec().Noise.SD.Value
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
	fmt.Printf("the noise has an sd of %.4f, and %.4f was learned\n", noise, f.learnedNoise)
	if err := os.WriteFile("rays.csv", []byte(asCSV(f.table)), 0o600); err != nil {
		log.Fatal(err)
	}
	if err := f.draw(*figure); err != nil {
		log.Fatal(err)
	}
}
