package optimize

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var noRival = math.Inf(1)

// function returns a cost and its gradient.
type function func(x []float64) (float64, []float64)

// minimize runs a search and counts its evaluations. It checks that each is within the bounds and is finished once.
func minimize(t *testing.T, d *Descent, f function, rival float64) (evaluations int) {
	t.Helper()
	finished := 0
	objective := func(x []float64) (float64, Finish, error) {
		evaluations++
		for i, v := range x {
			if v < d.Low[i] || v > d.High[i] {
				t.Fatalf("%v is out of bounds", x)
			}
		}
		cost, gradient := f(x)
		return cost, func(dst []float64) error {
			finished++
			copy(dst, gradient)
			return nil
		}, nil
	}
	if err := d.Run(t.Context(), objective, filled(len(d.X), 1), 500, 1e-12, rival); err != nil {
		t.Fatal(err)
	}
	if finished != evaluations {
		t.Errorf("%d of %d evaluations were finished", finished, evaluations)
	}
	return evaluations
}

func filled(n int, value float64) []float64 { return slices.Repeat([]float64{value}, n) }

func unbounded(x ...float64) *Descent {
	return &Descent{X: x, Low: filled(len(x), math.Inf(-1)), High: filled(len(x), math.Inf(1))}
}

func rosenbrock(x []float64) (float64, []float64) {
	a, b := 1-x[0], x[1]-x[0]*x[0]
	return a*a + 100*b*b, []float64{-2*a - 400*b*x[0], 200 * b}
}

// bowl is scale (x - center)' A (x - center)/2, for a positive definite A that depends only on the seed.
func bowl(seed uint64, center []float64, scale float64) function {
	n, rng := len(center), rand.New(rand.NewPCG(seed, 1))
	root := mat.NewDense(n+2, n, nil)
	root.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, root)
	var a mat.SymDense
	a.SymOuterK(scale, root.T())
	return func(x []float64) (float64, []float64) {
		offset, gradient := floats.SubTo(make([]float64, n), x, center), mat.NewVecDense(n, nil)
		gradient.MulVec(&a, mat.NewVecDense(n, offset))
		return floats.Dot(offset, gradient.RawVector().Data) / 2, gradient.RawVector().Data
	}
}

func TestItFollowsRosenbrocksValley(t *testing.T) {
	d := unbounded(-1.2, 1)
	if count := minimize(t, d, rosenbrock, noRival); !floats.EqualApprox(d.X, []float64{1, 1}, 1e-5) || count > 80 {
		t.Errorf("it reached %v in %d evaluations", d.X, count)
	}
	if cost, _ := rosenbrock(d.X); cost != d.Cost {
		t.Errorf("the cost is %v, and is reported as %v", cost, d.Cost)
	}
}

// At the minimum of a convex function in a box, a step down the gradient and back into the box goes nowhere.
func TestItMeetsTheOptimalityConditionsInABox(t *testing.T) {
	for seed := range uint64(40) {
		n := 1 + int(seed%12)
		center := make([]float64, n)
		for i := range center {
			center[i] = 2 * math.Sin(float64(seed)+3*float64(i))
		}
		f, d := bowl(seed, center, 1), &Descent{X: make([]float64, n), Low: filled(n, -1), High: filled(n, 1)}
		minimize(t, d, f, noRival)
		_, gradient := f(d.X)
		for i, x := range d.X {
			if moved := min(max(x-gradient[i], -1), 1) - x; math.Abs(moved) > 1e-4 {
				t.Errorf("seed %d: coordinate %d is %v, with slope %v", seed, i, x, gradient[i])
			}
		}
	}
}

func TestCarriedCurvatureSavesEvaluations(t *testing.T) {
	const n = 10
	carried := unbounded(filled(n, 3)...)
	minimize(t, carried, bowl(1, filled(n, 0), 1), noRival)
	fresh, forgetful := unbounded(slices.Clone(carried.X)...), carried.Clone()
	carried.ScaleCurvature(50)
	forgetful.ForgetCurvature([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})

	var counts []int
	for _, d := range []*Descent{carried, fresh, forgetful} {
		counts = append(counts, minimize(t, d, bowl(1, filled(n, 0.5), 50), noRival))
		if !floats.EqualApprox(d.X, filled(n, 0.5), 1e-5) {
			t.Errorf("it reached %v", d.X)
		}
	}
	if counts[0] >= counts[1] || counts[2] != counts[1] {
		t.Errorf("evaluations with curvature carried, fresh and forgotten: %v", counts)
	}
}

func TestItBacksAwayFromInfeasiblePoints(t *testing.T) {
	barrier := func(x []float64) (float64, []float64) {
		if x[0] <= 0 {
			return math.Inf(1), nil
		}
		return 20*x[0] - math.Log(x[0]), []float64{20 - 1/x[0]}
	}
	inside, outside := unbounded(0.9), unbounded(-1)
	if minimize(t, inside, barrier, noRival); math.Abs(inside.X[0]-0.05) > 1e-6 {
		t.Errorf("it reached %v", inside.X)
	}
	if count := minimize(t, outside, barrier, noRival); count != 1 || !math.IsInf(outside.Cost, 1) {
		t.Errorf("from an infeasible start: cost %v after %d evaluations", outside.Cost, count)
	}
}

func TestItGivesUpOnlyAgainstARivalThatItCannotBeat(t *testing.T) {
	full := minimize(t, unbounded(-1.2, 1), rosenbrock, noRival)
	if count := minimize(t, unbounded(-1.2, 1), rosenbrock, -50); count > full/4 {
		t.Errorf("it took %d evaluations to give up, and %d to finish", count, full)
	}
	f, d := bowl(2, filled(4, 1), 1), unbounded(filled(4, -3)...)
	if minimize(t, d, f, 0.5); d.Cost > 1e-9 {
		t.Errorf("it gave up at %v", d.Cost)
	}
}

func TestErrorsEndTheSearch(t *testing.T) {
	broken := errors.New("broken")
	for failAt := range 6 { // Evaluations and their finishes fail in turn.
		calls := 0
		call := func() error {
			if calls++; calls > failAt {
				return broken
			}
			return nil
		}
		f := func(x []float64) (float64, Finish, error) {
			cost, gradient := rosenbrock(x)
			return cost, func(dst []float64) error { copy(dst, gradient); return call() }, call()
		}
		err := unbounded(-1.2, 1).Run(t.Context(), f, filled(2, 1), 100, 1e-9, noRival)
		if !errors.Is(err, broken) || calls != failAt+1 {
			t.Errorf("failing at call %d: %v after %d calls", failAt+1, err, calls)
		}
	}
}
