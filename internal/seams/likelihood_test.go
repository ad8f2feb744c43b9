package seams

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/likelihood"
)

func init() {
	likelihood.Register("test_huber", likelihood.Family{
		New:       func(c likelihood.Continuous) likelihood.Likelihood { return huber{likelihood.Gaussian{Scale: c}} },
		Reweights: true,
	})
}

// huber is noise whose cost is quadratic up to one sd, and linear beyond.
type huber struct{ likelihood.Gaussian }

func (huber) Start(values []float64, _ []frame.Mark) []likelihood.Site {
	return slices.Repeat([]likelihood.Site{{Factor: 1}}, len(values))
}

// Site reweights a row by the size of its residual, in sds.
func (huber) Site(r likelihood.Row) likelihood.Site {
	own := r.Site.Factor * r.Cavity.Noise
	residual := (r.Value - r.Cavity.Mean) * own / (own + r.Cavity.Variance)
	return likelihood.Site{Factor: max(math.Abs(residual)/math.Sqrt(r.Cavity.Noise), 1)}
}

// Huber's fit is K c, where each c_i is the row's residual in sds, clipped to [-1, 1], over the sd.
func TestALikelihoodIsOneFile(t *testing.T) {
	const n, sd = 20, 0.1
	y := make([]float64, n)
	for i := range y {
		y[i] = math.Sin(float64(i)/4) + 0.05*math.Cos(float64(i*i))
	}
	y[6] += 5
	x, k := table(y).Columns[0].Numbers, mat.NewDense(n, n, nil)
	k.Apply(func(i, j int, _ float64) float64 { return math.Exp(-(x[i] - x[j]) * (x[i] - x[j]) / (2 * 0.3 * 0.3)) }, k)

	// The cost is convex, so a damped iteration on that condition reaches its one minimum.
	c, want := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	for range 20_000 {
		for i := range n {
			clipped := min(max((y[i]-want.AtVec(i))/sd, -1), 1) / sd
			c.SetVec(i, c.AtVec(i)+(clipped-c.AtVec(i))/1000)
		}
		want.MulVec(k, c)
	}
	for _, solver := range []string{"auto", "cg", "sparse", "neighbors"} {
		m := must(fit(y, prior+"trend: none\nnoise: {sd: 0.1, distribution: test_huber}\nsolver: "+solver))
		got := must(m.Predict(t.Context(), table(y), kernfit.MeanOnly())).Mean
		near(t, solver+": the means", got, want.RawVector().Data, 1e-3)
		if off := floats.Distance(got, y, math.Inf(1)); off < 4.8 {
			t.Errorf("%s: the outlier pulls the fit to within %g of it", solver, off)
		}
	}
}
