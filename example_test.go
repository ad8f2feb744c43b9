package kernfit_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

func Example() {
	ctx := context.Background()
	x, y := mat.NewDense(30, 1, nil), make([]float64, 30)
	for i := range y {
		x.Set(i, 0, float64(i)/5)
		y[i] = math.Sin(float64(i)/5) + 0.05*math.Cos(float64(i*i))
	}

	model, err := kernfit.Fit(ctx, kernfit.Matrix(x, y), kernfit.Spec{})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(ctx, kernfit.Matrix(mat.NewDense(1, 1, []float64{1.5}), nil))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f, give or take %.1f\n", p.Mean[0], p.Upper[0]-p.Mean[0])
	// Output: 1.0, give or take 0.1
}

func ExampleTable() {
	ctx := context.Background()
	runs := &kernfit.Table{Columns: []kernfit.Column{
		{Name: "load", Numbers: []float64{1, 2, 3, 4, 5, 1, 2, 3, 4, 5}},
		{Name: "metal", Labels: strings.Fields("tin tin tin tin tin steel steel steel steel steel")},
		{Name: "sag", Numbers: []float64{3.0, 6.1, 8.9, 12.0, 15.1, 1.1, 1.9, 3.0, 4.1, 4.9}},
	}}
	model, err := kernfit.Fit(ctx, runs, kernfit.Spec{Target: "sag"})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(ctx, &kernfit.Table{Columns: []kernfit.Column{
		{Name: "metal", Labels: []string{"steel", "tin"}},
		{Name: "load", Numbers: []float64{2.5, 2.5}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", p.Mean)
	// Output: [2.5 7.5]
}

func ExampleReadSpec() {
	spec, err := kernfit.ReadSpec(strings.NewReader(`
kernel: {gaussian: {length: 1, variance: 1}}
facts:
  - {at: {x: 0}, value: 0}
  - {over: {x: [0, 1]}, value: 0.5}
`))
	if err != nil {
		log.Fatal(err)
	}
	model, err := kernfit.Fit(context.Background(), nil, spec) // from the facts alone
	if err != nil {
		log.Fatal(err)
	}
	mean, err := model.Mean([]float64{0.5})
	fmt.Printf("%.2f %v\n", mean, err)
	// Output: 0.52 <nil>
}

func ExampleLoad() {
	spec := kernfit.Spec{
		Kernel: &kernfit.Kernel{Family: "cubic", Length: kernfit.PerInput{All: kernfit.Fixed(1)}},
		Trend:  kernfit.Trend{"linear"},
		Gamma:  &kernfit.Gamma{Value: 0},
	}
	knots := kernfit.Matrix(mat.NewDense(3, 1, []float64{0, 1, 2}), []float64{0, 1, 0})
	spline, err := kernfit.Fit(context.Background(), knots, spec)
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := spline.Save(&file); err != nil {
		log.Fatal(err)
	}
	model, err := kernfit.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	mean, err := model.Mean([]float64{0.5})
	fmt.Printf("%.4f %v\n", mean, err)
	// Output: 0.6875 <nil>
}
