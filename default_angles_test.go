package kernfit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
)

func TestAnglesWrapAsInputs(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := 360 * rng.Float64()
		return []float64{x}, math.Sin(x*math.Pi/180) + 0.1*rng.NormFloat64(), math.Sin(x * math.Pi / 180)
	})
	m, _ := choice{learned: "angles: [x1]"}.judge(t, w.survey(1, 40), w.survey(2, 100), "angles: [x1]", 0.08)
	near(t, "the mean a turn on", []float64{must(m.Mean([]float64{370}))}, []float64{must(m.Mean([]float64{10}))}, 1e-9)
}

func TestAnglesWrapAsTargets(t *testing.T) {
	ownCore(t)
	for name, c := range map[string]struct {
		given     string
		direction func(x float64) float64
	}{
		"about north":    {"angles: [y]", func(x float64) float64 { return 40 * math.Sin(x/60) }},
		"most of a turn": {"angles: [y]", func(x float64) float64 { return 200 + 0.8*x }},
		"two turns":      {"angles: [y]", func(x float64) float64 { return 2 * x }},
		"against x1":     {"angles: [x1, y]", func(x float64) float64 { return 20*math.Sin(x*math.Pi/180) - x }},
	} {
		w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
			x := 360 * rng.Float64()
			return []float64{x}, math.Mod(720+c.direction(x)+5*rng.NormFloat64(), 360), c.direction(x)
		})
		rows, unseen := w.survey(1, 60), w.survey(2, 200)
		m := rows.fit(c.given)
		p, gaps := unseen.predict(m), make([]float64, len(unseen.y))
		for i, mean := range p.Mean {
			gaps[i] = math.Remainder(mean-unseen.means[i], 360)
		}
		between(t, name+": the error", floats.Norm(gaps, 2)/math.Sqrt(200), 0, 4)
		between(t, name+": the least mean", floats.Min(p.Mean), 0, 360)
		between(t, name+": the greatest mean", floats.Max(p.Mean), 0, 360)
		score := must(m.Score(background, unseen.Table))
		between(t, name+": the score's error", score.RMSE, 4, 7)
		between(t, name+": the score's coverage", score.Coverage, 0.85, 1)
		near(t, name+": the saved model", unseen.predict(reloaded(m)).Mean, p.Mean, 1e-6)
		near(t, name+": the learned spec", unseen.predict(rows.fit(m.Spec().String())).Mean, p.Mean, 1e-3)
	}
}

func TestAnglesUnwindAmongManyRowsAndNewOnes(t *testing.T) {
	ownCore(t)
	w := world(func(rng *rand.Rand) ([]float64, float64, float64) {
		x := []float64{rng.Float64(), rng.Float64()}
		f := 600*x[0] + 200*x[1]
		return x, math.Mod(360+f+10*rng.NormFloat64(), 360), f
	})
	const given = "angles: [y]\nkernel: {gaussian: {length: 2, variance: 1e6}}\nnoise: {sd: 10}\nsolver: "
	rows, more, unseen := w.survey(1, 700), w.survey(2, 100), w.survey(3, 200)
	for _, solver := range []string{"cholesky", "sparse\ncenters: 30"} {
		m := rows.fit(given + solver)
		models := map[string]*kernfit.Model{"fitted": m, "updated": must(m.Update(background, more.Table))}
		if m.Solver() == "sparse" {
			parts := []*kernfit.Model{must(m.Shard(background, rows.Table)), must(m.Shard(background, more.Table))}
			models["merged"] = must(kernfit.Merge(background, parts))
		}
		for what, next := range models {
			between(t, solver+", "+what+": the error", must(next.Score(background, unseen.Table)).RMSE, 8, 12)
		}
	}
}
