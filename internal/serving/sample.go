package serving

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit"
)

// Sample draws whole functions of each target at the rows of a table, as the columns COL_1, COL_2 and so on.
// Each target has a seed of its own, or else the draws of two targets would rise and fall together.
func Sample(
	ctx context.Context, model *kernfit.Model, t *kernfit.Table, draws int, seed uint64, options ...kernfit.Option,
) (headings []string, columns [][]float64, err error) {
	for k, one := range model.Each() {
		seeded := append(slices.Clone(options), kernfit.Seed(seed+uint64(k)<<32))
		functions, err := one.Sample(ctx, t, draws, seeded...)
		if err != nil {
			return nil, nil, err
		}
		for d := range functions {
			headings = append(headings, fmt.Sprint(one.Target(), "_", d+1))
		}
		columns = append(columns, functions...)
	}
	return headings, columns, nil
}
