// This program uses the library from outside its module. It fits a curve, and
// loads the model file that its argument names.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

func main() {
	x, y := make([]float64, 40), make([]float64, 40)
	for i := range x {
		x[i] = float64(i) / 10
		y[i] = math.Sin(x[i])
	}
	sine := must(kernfit.Fit(context.Background(), kernfit.Matrix(mat.NewDense(len(x), 1, x), y), kernfit.Spec{}))
	if got, want := must(sine.Mean([]float64{1.25})), math.Sin(1.25); !(math.Abs(got-want) < 1e-3) {
		log.Fatalf("the fit gives %v at 1.25, and the sine is %v", got, want)
	}
	saved := must(kernfit.Load(must(os.Open(os.Args[1]))))
	fmt.Printf("Fitted a sine, and loaded a model of %s from %d rows.\n", saved.Target(), saved.Rows())
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
