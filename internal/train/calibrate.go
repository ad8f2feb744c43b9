package train

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/holdout"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

const (
	// narrowest is the least factor on an sd. Held-out rows can miss what is rare, and the evidence does not.
	narrowest = 0.7
	// widestBesideNoise limits the function's factor, so that understated noise cannot pass for a wild function.
	widestBesideNoise = 3
)

// calibrate sets the size and the shape of the errors, so that intervals of every level hold for held-out rows.
// Noise that was given keeps its size, and then only the function's part is widened.
func (d *draft) calibrate(ctx context.Context) error {
	if !d.options.Diagnose {
		return nil
	}
	c := spec.Calibration{Function: 1, Noise: 1, Optimism: d.learned.validated.optimism()}
	if err := d.restate(func(s *spec.Spec) { s.Calibration = new(c) }); err != nil {
		return err
	}
	m, err := model.New(d.Parts)
	if err != nil {
		return err
	}
	v, err := m.Validate(ctx)
	if err != nil {
		return err
	}
	if d.Checked = m.Diagnostics(); m.PassFail() {
		return nil
	}
	singly, err := m.HeldOut(ctx)
	if err != nil {
		return err
	}
	apart, near := newEvidence(m, v.HeldOut, d.outliers()), newEvidence(m, singly, d.uninformative())
	apart.margin = marginFor(v.Groups, len(apart.Rows), c.Optimism)
	switch {
	case d.given.Noise.Learned() && v.Kind == holdout.Rows && apart.showsOnlyNoise():
		c = apart.asNoise(c)
	case !d.given.Noise.Learned():
		c = apart.widenFunction(c)
	case v.Kind == holdout.Rows || v.Kind == holdout.KnownSettings || v.Kind == holdout.Batches || near.scant(),
		len(d.Spec.Draws) > 0:
		c = apart.scale(c)
	default:
		c = twoScales(near, apart, c)
	}
	return d.restate(func(s *spec.Spec) { s.Calibration = &c })
}

// twoScales serves rows that come in groups. Those held out singly show the noise, and those held apart the function.
func twoScales(near, apart evidence, c spec.Calibration) spec.Calibration {
	c = near.scale(c)
	wider := apart.widenFunction(c)
	if still := apart.shortfall(wider); still > 1.01 {
		wider.Function, wider.Noise = still*wider.Function, still*wider.Noise
		return wider
	}
	wider.Noise *= min(max(near.shortfall(wider), 0.85), 1)
	return apart.widenFunction(wider)
}

// evidence is held-out rows of a model whose factors are 1.
type evidence struct {
	model *model.Model
	model.HeldOut
	// margin is the factor by which new rows' errors may exceed these.
	margin float64
}

// marginFor allows for rows that count only as so many groups, and for the choices that learning
// made once and for all, such as which parts to keep. Those flatter where the numbers do.
func marginFor(groups, rows int, optimism float64) float64 {
	const mostForChoices = 1.2
	reach := func(n int) float64 { return distuv.StudentsT{Sigma: 1, Nu: float64(max(n, 3))}.Quantile(0.975) }
	return max(reach(groups)/reach(rows), 1) * min(math.Sqrt(optimism), mostForChoices)
}

func newEvidence(m *model.Model, held model.HeldOut, skipped []bool) evidence {
	index := slices.DeleteFunc(problem.Span(0, len(held.Rows)), func(k int) bool {
		return skipped[held.Rows[k]] || held.Latents[k].Variance+held.Latents[k].Noise == 0
	})
	return evidence{m, held.Subset(problem.Spaced(index, 2*plan.CheckedRows)), 1}
}

func (e evidence) scant() bool { return len(e.Rows) < 3 }

// sizes returns those of the rows' errors, in sds under a calibration, and the standard distribution that they
// should have. A rank that is left open is spread evenly over its range, which makes it uniform if the model is right.
func (e evidence) sizes(c spec.Calibration) ([]float64, likelihood.Standard) {
	held, under := e.HeldOut, e.model.Predictive
	held.Latents = slices.Clone(held.Latents)
	for k := range held.Latents {
		held.Latents[k].Variance *= c.Function * c.Function
		held.Latents[k].Noise *= c.Noise * c.Noise
	}
	if c.Tail != 0 {
		under = e.model.LikelihoodUnder(likelihood.Stretched(c.Tail))
	}
	sizes := e.model.Scores(held, under, func(k int, below, atMost float64) float64 {
		_, share := math.Modf((float64(k) + 0.5) * math.Phi)
		return below + share*(atMost-below)
	})
	for k, score := range sizes {
		sizes[k] = math.Abs(score)
	}
	return sizes, under.Function().Standard
}

// shortfall is the factor by which 95% intervals fall short under a calibration.
func (e evidence) shortfall(c spec.Calibration) float64 {
	if e.scant() {
		return 1
	}
	sizes, standard := e.sizes(c)
	return e.margin * holdout.Quantile95(sizes) / standard.FromNormal(distuv.UnitNormal.Quantile(0.975))
}

// spread is the sd of the rows on the fitted scale.
func (e evidence) spread() float64 {
	p := e.model.Posterior.Data()
	_, sd := stats.MeanSD(problem.Pick(p.Observed(), p.Rows()))
	return sd
}

// showsOnlyNoise reports whether a fair number of rows show no pattern.
func (e evidence) showsOnlyNoise() bool {
	if len(e.Rows) < max(25, 4*len(e.model.Dimensions)) || e.model.Rows.Sites() != nil || e.model.Noise() == 0 {
		return false
	}
	return e.model.Spec.Shape == nil && !holdout.BeatsMean(stats.RMS(e.Residuals), e.spread(), len(e.Rows))
}

// asNoise counts the errors as noise, but for what the function must keep. A kernel of very
// short lengths explains such rows as well, and would promise that each can be repeated exactly.
func (e evidence) asNoise(c spec.Calibration) spec.Calibration {
	if factor := 0.9 * e.spread() / math.Sqrt(e.model.Noise()); factor > 1 {
		c.Function, c.Noise = narrowest, factor
		return e.widenFunction(c)
	}
	return e.scale(c)
}

// scale puts one factor on both parts, and fits the tail. Open ranks
// depend on the calibration, so it takes a few rounds, of which the first is enough without them.
func (e evidence) scale(c spec.Calibration) spec.Calibration {
	const rounds = 6
	if e.scant() {
		return c
	}
	// It takes hundreds of rows to show that an sd is too large.
	least := 1 - (1-narrowest)*min(max(float64(len(e.Rows)-100)/300, 0), 1)
	if e.model.Likelihood.NoiseVariance() > 1 { // its sd counts on outliers, which these rows are without
		least = narrowest
	}
	for range rounds {
		if e.model.Spec.Tails == nil && !e.model.Counts() {
			sizes, _ := e.sizes(c)
			c.Tail = tailOf(sizes)
		}
		factor := min(max(c.Function*e.shortfall(c), least), e.widest())
		settled := math.Abs(factor/c.Function-1) < 1e-3
		if c.Function, c.Noise = factor, factor; settled {
			break
		}
	}
	return c
}

// widest is the greatest factor. Learning on a handful of rows can be wildly sure of itself,
// which is no reason for intervals that typically reach beyond twice the largest residual.
func (e evidence) widest() float64 {
	sds := make([]float64, len(e.Latents))
	for k, l := range e.Latents {
		sds[k] = math.Sqrt(l.Variance + l.Noise)
	}
	return max(1, floats.Norm(e.Residuals, math.Inf(1))/(stats.Median(sds)+1e-150))
}

// widenFunction raises the function's factor as far as the rows call for, by bisection.
func (e evidence) widenFunction(c spec.Calibration) spec.Calibration {
	short := e.shortfall(c)
	if short <= 1 {
		return c
	}
	low, high := c.Function, widestBesideNoise*c.Function*min(short, e.widest())
	for high > 1.005*low {
		if c.Function = math.Sqrt(low * high); e.shortfall(c) > 1 {
			low = c.Function
		} else {
			high = c.Function
		}
	}
	c.Function = high
	return c
}

// tailOf matches the ratio of the sizes' 95% quantile to their median. The log of that ratio has an
// sd of about 1.2/sqrt(n) for normal errors, so it is drawn toward theirs, and all the way if it is near.
func tailOf(sizes []float64) float64 {
	const lightest, heaviest = -0.6, 12
	sorted := stats.Sorted(sizes)
	inner, outer := distuv.UnitNormal.Quantile(0.75), distuv.UnitNormal.Quantile(0.975)
	ratio := stat.Quantile(0.95, stat.LinInterp, sorted, nil) / stat.Quantile(0.5, stat.LinInterp, sorted, nil)
	excess, chance := math.Log(ratio*inner/outer), 2*1.2/math.Sqrt(float64(len(sizes)))
	if len(sizes) < 30 || !(math.Abs(excess) > max(chance, 0.03)) {
		return 0
	}
	excess -= chance * chance / excess / 2
	return likelihood.TailFor(inner, outer, math.Exp(excess)*outer/inner, lightest, heaviest)
}

// outliers marks the rows that the likelihood has all but left out.
func (d *draft) outliers() []bool {
	marks := make([]bool, d.Rows.Len())
	for row, site := range d.Rows.Sites() {
		marks[row] = site.Factor >= likelihood.OutlierFactor
	}
	return marks
}

// uninformative marks the rows whose residuals say nothing of the sd when they are held out singly.
func (d *draft) uninformative() []bool {
	marks := d.outliers()
	for _, group := range d.Rows.Replicates() {
		if d.Rows.Agree(group) || d.Posterior.Solver() == plan.Pseudoinverse {
			for _, row := range group {
				marks[row] = true
			}
		}
	}
	return marks
}
