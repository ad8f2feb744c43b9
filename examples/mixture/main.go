// Mixture runs the chemical-mixture study of Kon, Plaskota and Przybyszewski on
// a simulated plant, and compares its settings with learned ones.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/kernfit/kernfit"
)

var (
	//go:embed paper.yaml
	paperYAML string
	//go:embed learned.yaml
	learnedYAML string
)

// The methods, in the order of the table.
const (
	linear = iota
	paper
	paperWithNoise
	learned
	byDefault
	methods
)

var names = [methods]string{
	"linear fit", "paper's settings", "paper's weights, noise learned", "learned weights", "default kernel",
}

// specs returns each method's spec, with the prior model.
func specs() (s [methods]kernfit.Spec, err error) {
	if s[paper], err = kernfit.ReadSpec(strings.NewReader(paperYAML)); err != nil {
		return s, err
	}
	if s[learned], err = kernfit.ReadSpec(strings.NewReader(learnedYAML)); err != nil {
		return s, err
	}
	s[paperWithNoise] = s[learned]
	s[paperWithNoise].Kernel = &kernfit.Kernel{
		Family: "operator", Order: s[paper].Kernel.Order, Weights: s[paper].Kernel.Weights,
	}
	s[byDefault] = kernfit.Spec{Mean: s[paper].Mean}
	// A linear kernel adds nothing to a linear trend, so this is least squares.
	s[linear] = kernfit.Spec{
		Mean: s[paper].Mean, Trend: kernfit.Trend{"linear"}, Kernel: &kernfit.Kernel{Family: "linear"},
	}
	return s, nil
}

type trial struct {
	*kernfit.Score
	model *kernfit.Model
}

func try(ctx context.Context, spec kernfit.Spec, train, test *kernfit.Table) (t trial, err error) {
	if t.model, err = kernfit.Fit(ctx, train, spec); err != nil {
		return t, err
	}
	t.Score, err = t.model.Score(ctx, test)
	return t, err
}

func compare(ctx context.Context, train, test *kernfit.Table, figure string) error {
	all, err := specs()
	if err != nil {
		return err
	}
	const row = "%-31s %16s %16s\n"
	fmt.Printf(row, "test RMSE (coverage)", "no prior model", "prior model")
	var with [methods]trial
	for method, spec := range all {
		if with[method], err = try(ctx, spec, train, test); err != nil {
			return err
		}
		spec.Mean = ""
		without, err := try(ctx, spec, train, test)
		if err != nil {
			return err
		}
		fmt.Printf(row, names[method], without, with[method])
	}
	return draw(ctx, figure, with[paper].model, with[learned].model, test)
}

func (t trial) String() string { return fmt.Sprintf("%.3f (%.0f%%)", t.RMSE, 100*t.Coverage) }

func main() {
	figure := flag.String("o", "mixture.png", "file to draw the figure in")
	seed := flag.Uint64("seed", 1, "seed of the 400 runs; the test runs have the next one")
	onlyRuns := flag.Bool("csv", false, "print the 400 runs as CSV, and stop")
	flag.Parse()
	train := simulate(*seed, 400, 20)
	var err error
	if *onlyRuns {
		err = writeCSV(os.Stdout, train)
	} else {
		err = compare(context.Background(), train, simulate(*seed+1, 1000, 20), *figure)
	}
	if err != nil {
		log.Fatal(err)
	}
}
