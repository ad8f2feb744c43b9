package kernfit_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
)

func TestAMatrixStandsForInputsAndTargetWhateverTheyAreNamed(t *testing.T) {
	x, z := measure(seeded(1), 40, 2, 0.1, wave)
	named := func(from, to int) *kernfit.Table {
		return tableOf(
			numbers("x", mat.Col(nil, 0, x)[from:to]...), numbers("y", mat.Col(nil, 1, x)[from:to]...),
			numbers("z", z[from:to]...),
		)
	}
	m, more := must(kernfit.Fit(background, named(0, 30), specOf(fixed))), part(x, z, 30, 40)
	nearly(t, "the score", must(m.Score(background, more)).RMSE, must(m.Score(background, named(30, 40))).RMSE, 0)
	whole := must(kernfit.Fit(background, named(0, 40), specOf(fixed)))
	near(t, "the update", predict(must(m.Update(background, more)), x).Mean, predict(whole, x).Mean, 1e-10)
}

// A point is a row of the matrix, in whatever order the spec lists its columns.
func TestMeanAndPredictAgreeWhenTheInputsAreReordered(t *testing.T) {
	x, y := measure(seeded(1), 60, 2, 0.01, wave)
	m, point := fit(x, y, fixed+"inputs: [x2, x1]"), []float64{0.8, 0.3}
	mean := must(m.Mean(point))
	nearly(t, "the prediction", predict(m, mat.NewDense(1, 2, point)).Mean[0], mean, 1e-12)
	near(t, "the mean", []float64{mean}, []float64{wave(point)}, 0.1)
}

func TestAMatrixOfTheWrongShapeIsRefused(t *testing.T) {
	x, y := measure(seeded(1), 12, 2, 0.1, wave)
	m := fit(x, y, fixed)
	for _, columns := range []int{1, 3} {
		_, err := m.Predict(background, kernfit.Matrix(mat.NewDense(1, columns, nil), nil))
		refused(t, err, "column", "2 inputs")
	}
	_, err := kernfit.Fit(background, kernfit.Matrix(x, nil), kernfit.Spec{})
	refused(t, err, "target")
	for _, table := range []*kernfit.Table{
		kernfit.Matrix((*mat.Dense)(nil), y), kernfit.Matrix(nil, y), kernfit.Matrix(x, y[1:]), nil,
	} {
		_, err := kernfit.Fit(background, table, kernfit.Spec{})
		refused(t, err)
		_, err = m.Score(background, table)
		refused(t, err)
	}
	_, err = m.Score(background, kernfit.Matrix(x, nil))
	refused(t, err)
}
