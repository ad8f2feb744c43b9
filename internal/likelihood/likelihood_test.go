package likelihood

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/warp"
)

var phi, density = distuv.UnitNormal.CDF, distuv.UnitNormal.Prob

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.8g, want %.8g", what, got, want)
	}
}

// grid returns so many even nodes across a normal variable, with weights that add up to 1.
func grid(mean, variance float64, n int) (nodes, weights []float64) {
	normal := distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance)}
	nodes = floats.Span(make([]float64, n), mean-12*normal.Sigma, mean+12*normal.Sigma)
	for _, z := range nodes {
		weights = append(weights, normal.Prob(z)*(nodes[1]-nodes[0]))
	}
	return nodes, weights
}

func expect(mean, variance float64, n int, f func(z float64) float64) (sum float64) {
	nodes, weights := grid(mean, variance, n)
	for k, z := range nodes {
		sum += weights[k] * f(z)
	}
	return sum
}

func warpOf(family string, numbers ...float64) warp.Warp {
	f, _ := warp.Find(family)
	w, err := f.New(numbers)
	if err != nil {
		panic(err)
	}
	return w
}

func on(w warp.Warp, low, high float64) Continuous { return Continuous{w, low, high, Normal} }

func named(name string, c Continuous) Likelihood {
	family, _ := Find(name)
	return family.New(c)
}

var (
	endless = math.Inf(1)
	// countScale is the logarithm up to 400, and linear beyond.
	countScale = on(warpOf("power", 0, 1e-9, 1e-9, 1, 400), 0, endless)
)

// settled returns the mean and variance of the function, given the cavity and the row's site at its fixed point.
func settled(l Likelihood, recorded float64, mark frame.Mark, cavity Latent) (mean, variance float64) {
	values := []float64{0}
	l.Values(values, []float64{recorded})
	r := Row{recorded, values[0], mark, cavity, l.Start(values, []frame.Mark{mark})[0]}
	for range 60 {
		r.Site = l.Site(r)
	}
	gain := cavity.Variance / (cavity.Variance + r.Site.Factor*cavity.Noise + r.Site.Extra)
	return cavity.Mean + gain*(r.Value+r.Site.Shift-cavity.Mean), (1 - gain) * cavity.Variance
}

// tilted returns the mean and variance of the cavity times the chance of what was recorded.
func tilted(cavity Latent, chance func(f float64) float64) (mean, variance float64) {
	nodes, weights := grid(cavity.Mean, cavity.Variance, 601)
	for k, f := range nodes {
		weights[k] *= chance(f)
	}
	return stat.PopMeanVariance(nodes, weights)
}

func TestSitesMatchTheMomentsOfTheTruePosterior(t *testing.T) {
	root := on(warpOf("power", 0.5, 0.2, 0, 2, 9), 0, endless)
	limit := warp.Forward(root.Warp, 0.5)
	counted := func(y float64) func(f, sd float64) float64 {
		return func(f, sd float64) float64 {
			return expect(f, sd*sd, 121, func(z float64) float64 { return distuv.Poisson{Lambda: math.Exp(z)}.Prob(y) })
		}
	}
	for _, c := range []struct {
		name     string
		scale    Continuous
		recorded float64
		mark     frame.Mark
		chance   func(f, sd float64) float64
	}{
		{"gaussian", Plain, 0.5, frame.Exact, func(f, sd float64) float64 { return density((0.5 - f) / sd) }},
		{"gaussian", Plain, 0.5, frame.Below, func(f, sd float64) float64 { return phi((0.5 - f) / sd) }},
		{"gaussian", Plain, 2, frame.Above, func(f, sd float64) float64 { return phi((f - 2) / sd) }},
		{"gaussian", root, 0.5, frame.Below, func(f, sd float64) float64 { return phi((limit - f) / sd) }},
		{Bernoulli, Plain, 1, frame.Exact, func(f, sd float64) float64 { return phi(f / sd) }},
		{Bernoulli, Plain, 0, frame.Exact, func(f, sd float64) float64 { return phi(-f / sd) }},
		{Poisson, Plain, 0, frame.Exact, counted(0)},
		{Poisson, Plain, 3, frame.Exact, counted(3)},
		{Poisson, Plain, 25, frame.Exact, counted(25)},
	} {
		for _, cavity := range []Latent{{0.3, 0.5, 0.09}, {-2, 1.5, 0.2}, {3, 0.3, 0.1}, {1, 4, 0.1}} {
			what := fmt.Sprintf("%s, %g marked %v, cavity %v: the", c.name, c.recorded, c.mark, cavity)
			mean, variance := settled(named(c.name, c.scale), c.recorded, c.mark, cavity)
			sd := math.Sqrt(cavity.Noise)
			wantMean, wantVariance := tilted(cavity, func(f float64) float64 { return c.chance(f, sd) })
			near(t, what+" mean", mean, wantMean, 2e-3*math.Sqrt(wantVariance))
			near(t, what+" variance", variance, wantVariance, 5e-3*wantVariance)
		}
	}
}

// Reweighting is variational, so it only comes near.
func TestStudentSitesComeNearTheTruePosterior(t *testing.T) {
	cavity, noise := Latent{0, 0.1, 0.25}, distuv.StudentsT{Sigma: 0.5, Nu: studentFreedom}
	for mark, chance := range map[frame.Mark]func(float64) float64{
		frame.Exact: noise.Prob, frame.Below: noise.CDF, frame.Above: noise.Survival,
	} {
		for _, y := range []float64{-20, -4, -1, 0, 0.5, 4, 20} {
			mean, variance := settled(named("student", Plain), y, mark, cavity)
			wantMean, wantVariance := tilted(cavity, func(f float64) float64 { return chance(y - f) })
			near(t, fmt.Sprintf("%g marked %v: the mean", y, mark), mean, wantMean, 0.04)
			near(t, fmt.Sprintf("%g marked %v: the variance", y, mark), variance, wantVariance, 0.2*wantVariance)
		}
	}
}

func TestStudentStartsFromAllRowsWhereMostAreEqual(t *testing.T) {
	for _, site := range named("student", Plain).Start([]float64{0, 0, 0, 0, 1, 2, 3}, nil) {
		near(t, "a factor", site.Factor, 1, 1)
	}
}

func TestBeyondBoundIsTheRootMeanSquareThere(t *testing.T) {
	l := Latent{1, 0.5, 0.2}
	for mark, sign := range map[frame.Mark]float64{frame.Below: -1, frame.Above: 1} {
		beyond := func(z float64) float64 { return phi(sign * (z - 0.4) / 1e-3) }
		square := expect(1, 0.7, 20001, func(z float64) float64 { return beyond(z) * (z - 1) * (z - 1) })
		near(t, "the residual", BeyondBound(l, 0.4, mark), math.Sqrt(square/expect(1, 0.7, 20001, beyond)), 1e-4)
	}
}

func TestContinuousPredictionsMatchQuadrature(t *testing.T) {
	power, logit := warpOf("power", 0.2, 0.3, 0, 2, 9), warpOf("logit", 0.05, 0.1, 0, 5)
	for name, c := range map[string]Continuous{
		"plain": Plain, "bounds": on(warp.None, 0, 3), "log": on(warp.Log, -endless, endless),
		"log below 4": on(warp.Log, 0, 4),
		"power":       on(power, -endless, endless), "power above 0": on(power, 0, endless),
		"logit": on(logit, -endless, endless), "logit in bounds": on(logit, 0, 5),
		"stretched": {power, 0, endless, Stretched(0.8)},
	} {
		for _, l := range []Latent{{1, 0.3, 0.1}, {-0.5, 1, 0.4}, {2.9, 0.01, 0.01}, {4.5, 2, 1}} {
			checkContinuous(t, fmt.Sprintf("%s at %v: the ", name, l), c, l)
		}
	}
}

func checkContinuous(t *testing.T, what string, c Continuous, l Latent) {
	t.Helper()
	values, weights := grid(0, 1, 12001)
	for k, u := range values {
		values[k] = l.Mean + l.sd()*c.Standard.FromNormal(u)
	}
	c.Warp.Inverse(values, values)
	for k, v := range values {
		values[k] = min(max(v, c.Min), c.Max)
	}
	mean, sd := c.Moments(l)
	wantMean, wantSD := stat.PopMeanStdDev(values, weights)
	near(t, what+"mean", mean, wantMean, 3e-3*wantSD+1e-9)
	near(t, what+"sd", sd, wantSD, 3e-3*wantSD+1e-6)
	for _, p := range []float64{0.025, 0.5, 0.9} {
		y, wantBelow, wantAtMost := c.Quantile(p)(l), 0.0, 0.0
		for k, v := range values {
			if v < y {
				wantBelow += weights[k]
			}
			if v <= y {
				wantAtMost += weights[k]
			}
		}
		below, atMost := c.CDF(l, y)
		near(t, what+"chance below a quantile", below, wantBelow, 1e-3)
		near(t, what+"chance up to a quantile", atMost, wantAtMost, 1e-3)
		near(t, what+"level of a quantile", min(max(p, below), atMost), p, 1e-9)
		slope := atMost - below
		if y > c.Min && y < c.Max {
			before, _ := c.CDF(l, y-1e-6)
			after, _ := c.CDF(l, y+1e-6)
			slope = (after - before) / 2e-6
		}
		near(t, what+"log density", c.LogDensity(l, y), math.Log(slope), 1e-4)
	}
}

func TestCountsMatchQuadrature(t *testing.T) {
	for _, scale := range []Continuous{on(warp.Log, 0, endless), countScale} {
		predictive := named(Poisson, scale).Measurement()
		for _, l := range []Latent{
			{-2, 0.5, 0}, {0, 2, 0}, {1, 0.01, 0}, {2, 0.05, 0.02}, {4, 0.5, 0.5}, {5, 1e-4, 0},
		} {
			rates, weights := grid(l.Mean, l.Variance+l.Noise, 4001)
			for k, z := range rates {
				rates[k] = max(scale.At(z), 1e-300)
			}
			over := func(f func(d distuv.Poisson) float64) (sum float64) {
				for k, rate := range rates {
					sum += weights[k] * f(distuv.Poisson{Lambda: rate})
				}
				return sum
			}
			what := fmt.Sprintf("%T at %v: the ", scale.Warp, l)
			mean, sd := predictive.Moments(l)
			wantMean, wantVariance := stat.PopMeanVariance(rates, weights)
			near(t, what+"mean", mean, wantMean, 3e-3*wantMean)
			near(t, what+"sd", sd, math.Sqrt(wantMean+wantVariance), 5e-3*sd)
			for _, p := range []float64{0.025, 0.5, 0.975} {
				y := predictive.Quantile(p)(l)
				below, atMost := predictive.CDF(l, y)
				chance := over(func(d distuv.Poisson) float64 { return d.Prob(y) })
				near(t, what+"level of a quantile", min(max(p, below), atMost), p, 0)
				near(t, what+"chance up to it", atMost, over(func(d distuv.Poisson) float64 { return d.CDF(y) }), 2e-3)
				near(t, what+"chance of it", atMost-below, chance, 2e-3)
				near(t, what+"log density", predictive.LogDensity(l, y), math.Log(chance), 0.02)
			}
		}
	}
}

func TestOutcomesMatchQuadrature(t *testing.T) {
	likelihood := named(Bernoulli, Plain)
	predictive := likelihood.Measurement()
	for _, l := range []Latent{{0.4, 0.3, 1}, {-2.5, 4, 1}} {
		chance := expect(l.Mean, l.Variance, 401, phi)
		mean, sd := predictive.Moments(l)
		near(t, "the mean", mean, chance, 1e-9)
		near(t, "the sd", sd, math.Sqrt(chance*(1-chance)), 1e-9)
		mean, _ = likelihood.Function().Moments(Latent{Mean: l.Mean, Variance: l.Variance})
		near(t, "the mean of the chance", mean, chance, 1e-5)
		near(t, "a quantile", predictive.Quantile(phi(1))(l), phi(l.Mean+math.Sqrt(l.Variance)), 1e-9)
		for y, want := range []float64{1 - chance, chance} {
			below, atMost := predictive.CDF(l, float64(y))
			near(t, "the step of the CDF", atMost-below, want, 1e-9)
			near(t, "the log density", predictive.LogDensity(l, float64(y)), math.Log(want), 1e-9)
		}
	}
}

func TestStudentDensitiesMatchQuadrature(t *testing.T) {
	l, noise := Latent{1, 0.2, 2 * 0.09}, distuv.StudentsT{Sigma: 0.3, Nu: studentFreedom}
	predictive := named("student", on(warp.Log, 0.5, 40)).Measurement()
	for y, chance := range map[float64]func(gap float64) float64{
		0.5: noise.CDF, 40: noise.Survival,
		2:  func(gap float64) float64 { return noise.Prob(gap) / 2 },
		30: func(gap float64) float64 { return noise.Prob(gap) / 30 },
	} {
		want := expect(l.Mean, l.Variance, 401, func(f float64) float64 { return chance(math.Log(y) - f) })
		near(t, fmt.Sprint("the log density at ", y), predictive.LogDensity(l, y), math.Log(want), 1e-6)
	}
	upper := math.Log(predictive.Quantile(0.975)(l))
	level := expect(l.Mean, l.Variance, 401, func(f float64) float64 { return noise.CDF(upper - f) })
	near(t, "the level", level, 0.975, 2e-3)
}

func TestDirectionsWrap(t *testing.T) {
	likelihood := Wrapped.New(Plain)
	predictive, cavity := likelihood.Measurement(), Latent{-365, 300, 100}
	mean, variance := settled(likelihood, 10, frame.Exact, cavity)
	wantMean, wantVariance := tilted(cavity, func(f float64) float64 {
		return distuv.Normal{Sigma: 10}.Prob(math.Remainder(10-f, 360))
	})
	near(t, "the posterior mean", mean, wantMean, 1e-6)
	near(t, "the posterior variance", variance, wantVariance, 1e-6)

	mean, sd := predictive.Moments(cavity)
	near(t, "the mean", mean, 355, 1e-9)
	near(t, "the sd", sd, 20, 1e-9)
	near(t, "a quantile", predictive.Quantile(phi(1))(cavity), 375, 1e-6)
	below, _ := predictive.CDF(cavity, 15)
	near(t, "the chance below it", below, phi(1), 1e-9)
	total := 0.0
	for y := range 360 {
		total += math.Exp(predictive.LogDensity(Latent{700, 90 * 90, 0}, float64(y)))
	}
	near(t, "the chance of a whole turn", total, 1, 1e-6)
}

func TestStandardDistributionsHaveVarianceOne(t *testing.T) {
	for _, s := range []Standard{Normal, Stretched(-0.5), Stretched(2), StudentT(8)} {
		square := expect(0, 1, 97, func(u float64) float64 { return math.Pow(s.FromNormal(u), 2) })
		near(t, fmt.Sprint("the variance of ", s), square, 1, 1e-4)
		for _, u := range []float64{-4, -0.3, 1.7} {
			z, slope := s.FromNormal(u), (s.FromNormal(u+1e-4)-s.FromNormal(u-1e-4))/2e-4
			near(t, "the way back", s.ToNormal(z), u, 1e-8)
			near(t, "the log density", s.LogDensity(z), distuv.UnitNormal.LogProb(u)-math.Log(slope), 1e-5)
		}
	}
	s := Stretched(0.7)
	near(t, "the tail", TailFor(1, 2, s.FromNormal(2)/s.FromNormal(1), -0.5, 3), 0.7, 1e-9)
}
