package defaults

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// Residuals are held-out ones, with the two parts of the variance claimed for each:
// that which a variation would leave as it is, and that which it would multiply.
type Residuals struct{ Values, Fixed, Scaled []float64 }

// Covariate is a column that the residuals' size may depend on.
type Covariate struct {
	frame.Input
	Values []float64
	// Lenient lowers the bar for one that is expected to matter, as the prediction is.
	Lenient bool
	// Resolution is the least distance between two knots.
	Resolution float64
}

// Variations returns the factors, on a few of the covariates, that the residuals clearly call for.
func Variations(r Residuals, covariates []Covariate) (found []spec.NoiseFactor) {
	const most = 4
	r.Scaled = slices.Clone(r.Scaled)
	var bases []*basis
	for _, c := range covariates {
		if b := newBasis(c); b != nil {
			bases = append(bases, b)
		}
	}
	if len(bases) == 0 {
		return nil
	}
	level := (&basis{size: 1, places: make([]float64, len(r.Values))}).fit(r)[0]
	floats.Scale(math.Exp(level), r.Scaled)
	for len(found) < most && len(bases) > 0 {
		margins := make([]float64, len(bases))
		for k, b := range bases {
			margins[k] = b.gain(r) - b.bar(len(covariates))
		}
		best := floats.MaxIdx(margins)
		if !(margins[best] > 0) {
			break
		}
		b, logs := bases[best], bases[best].fit(r)
		for i := range r.Scaled {
			r.Scaled[i] *= math.Exp(b.at(logs, i))
		}
		floats.AddConst(level, logs) // the first factor also carries the common level
		found, bases, level = append(found, b.variation(logs)), slices.Delete(bases, best, best+1), 0
	}
	return found
}

// basis is a broken line through some knots, or a number for each level.
type basis struct {
	Covariate
	knots []float64
	size  int
	// places holds where each row lies, counted in knots or levels.
	places []float64
}

func newBasis(c Covariate) *basis {
	const mostLevels = 40
	b := &basis{Covariate: c, size: len(c.Levels), places: c.Values}
	if c.Kind != frame.Categorical {
		sorted := stats.Sorted(c.Values) // the last few rows on each side could not pin a factor down
		trim := max(len(sorted)/40, 3)
		b.knots = stats.Knots(sorted[trim:len(sorted)-trim], min(max(int(math.Sqrt(float64(len(c.Values)))/4), 3), 7))
		b.knots = apart(b.knots, c.Resolution)
		counted := floats.Span(make([]float64, max(len(b.knots), 2)), 0, float64(len(b.knots)-1))
		b.size, b.places = len(b.knots), make([]float64, len(c.Values))
		for i, v := range c.Values {
			b.places[i] = stats.Interpolate(b.knots, counted, v)
		}
	}
	if b.size < 2 || b.size > mostLevels || slices.Min(b.places) < 0 {
		return nil
	}
	return b
}

// apart keeps those of some rising knots that lie at least so far above the last one kept.
func apart(knots []float64, distance float64) (kept []float64) {
	for _, knot := range knots {
		if len(kept) == 0 || knot-kept[len(kept)-1] >= distance {
			kept = append(kept, knot)
		}
	}
	return kept
}

// split returns the two numbers that row i lies between, and the share of the second.
func (b *basis) split(i int) (first, second int, share float64) {
	first = int(b.places[i])
	return first, min(first+1, b.size-1), b.places[i] - float64(first)
}

func (b *basis) at(logs []float64, i int) float64 {
	first, second, share := b.split(i)
	return (1-share)*logs[first] + share*logs[second]
}

// bar is the log likelihood that chance gives the best of so many covariates about once in fifty.
func (b *basis) bar(covariates int) float64 {
	if b.Lenient {
		return float64(b.size-1)/2 + 1.5
	}
	return 0.6*float64(b.size-1) + 3 + math.Log(float64(covariates))
}

// step returns Fisher's step on the log factors, and the log likelihood that it promises. A large residual
// counts as one of 3.5 sd, and heavy tails are allowed for, so that a few outliers do not pass for a pattern.
func (b *basis) step(r Residuals, logs []float64) (step []float64, gain float64) {
	const largest, priorSD = 12, 1.2
	score, information := make([]float64, b.size), mat.NewSymDense(b.size, nil)
	add := func(i, j int, v float64) { information.SetSym(i, j, information.At(i, j)+v) }
	scatter := 0.0
	for i, value := range r.Values {
		scaled := r.Scaled[i] * math.Exp(b.at(logs, i))
		total := r.Fixed[i] + scaled + 1e-300
		excess, weight := min(value*value/total, largest)-1, scaled/total
		first, second, share := b.split(i)
		score[first] += (1 - share) * weight * excess / 2
		score[second] += share * weight * excess / 2
		add(first, first, (1-share)*(1-share)*weight*weight/2)
		add(second, second, share*share*weight*weight/2)
		add(first, second, share*(1-share)*weight*weight/2)
		scatter += excess * excess / float64(2*len(r.Values))
	}
	for k := range logs { // neighboring knots are alike, and levels are near 0
		precision := 1 / (priorSD * priorSD)
		if b.knots != nil || b.size == 1 {
			precision /= 50
		}
		score[k] -= precision * logs[k]
		if add(k, k, precision); b.knots != nil && k > 0 {
			pull := (logs[k] - logs[k-1]) / (priorSD * priorSD)
			score[k], score[k-1] = score[k]-pull, score[k-1]+pull
			add(k, k, 1/(priorSD*priorSD))
			add(k-1, k-1, 1/(priorSD*priorSD))
			add(k-1, k, -1/(priorSD*priorSD))
		}
	}
	var factor mat.Cholesky
	solved := mat.NewVecDense(b.size, nil)
	if !factor.Factorize(information) || factor.SolveVecTo(solved, mat.NewVecDense(b.size, score)) != nil {
		return make([]float64, b.size), 0
	}
	return solved.RawVector().Data, floats.Dot(solved.RawVector().Data, score) / 2 / max(scatter, 1)
}

func (b *basis) gain(r Residuals) float64 {
	_, gain := b.step(r, make([]float64, b.size))
	return gain
}

// fit returns the logs of the factors on the variance.
func (b *basis) fit(r Residuals) []float64 {
	logs := make([]float64, b.size)
	for range 20 {
		step, gain := b.step(r, logs)
		if floats.AddScaled(logs, min(1, 1.5/floats.Norm(step, math.Inf(1))), step); gain < 1e-3 {
			break
		}
	}
	return logs
}

func (b *basis) variation(logs []float64) spec.NoiseFactor {
	v := spec.NoiseFactor{With: b.Name, At: b.knots}
	if b.knots == nil {
		v.Levels = slices.Clone(b.Levels)
	}
	for _, log := range logs {
		v.Factors = append(v.Factors, math.Exp(log/2))
	}
	return v
}
