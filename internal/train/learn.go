package train

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// training is what learning leaves for the later stages.
type training struct {
	// rule is that by which gamma is still to be chosen, or nil.
	rule posterior.Rule
	// validated holds, for a small problem, leave-one-out results where learning did not see the row either.
	validated *validation
}

// learner chooses among the forms of one model.
type learner struct {
	*draft
	// observed holds the rows and their slopes, with no sites.
	observed *problem.Problem
	sites    []likelihood.Site
	// blanks is the factor on the sd that blank inputs add.
	blanks     spec.Number
	candidates []*compile.Candidate
	// leastNoise is a floor on the variance of the rows' learned noise.
	leastNoise float64
	// best is nil while nothing has been learned.
	best *learn.Result
}

// learn gives the draft a spec with every number written in.
func (d *draft) learn(ctx context.Context) error {
	l, err := newLearner(d)
	if err != nil {
		return err
	}
	if err := l.chooseRule(); err != nil {
		return err
	}
	free := len(l.candidates) - 1 + len(l.candidates[0].Free)
	if onlyGamma := d.learned.rule != nil && free == 1; free > 0 && !onlyGamma {
		if err := l.search(ctx); err != nil {
			return err
		}
	}
	d.options.Diagnose = free > 0 && d.given.Calibration == nil
	for _, step := range []func(context.Context) error{l.learnSites, l.validate, l.floorNoise} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	learned := l.learnedSpec()
	if l.drawsApply() {
		if learned, err = l.withDraws(ctx); err != nil {
			return err
		}
	}
	d.Setup, err = d.With(learned)
	return err
}

// learnedSpec returns the spec under the numbers found so far.
func (l *learner) learnedSpec() spec.Spec {
	if l.best == nil {
		return l.specAt(l.chosen().Values())
	}
	return l.specAt(l.withNugget(l.best.Values()))
}

func (l *learner) specAt(values []float64) spec.Spec {
	s := l.proposal.Simplify(l.chosen().Learned(values))
	s.Noise.Blanks = l.blanks
	return s
}

func newLearner(d *draft) (l *learner, err error) {
	l = &learner{draft: d, blanks: d.Spec.Noise.Blanks}
	if l.observed, err = d.Observe(d.Rows); err != nil {
		return nil, err
	}
	if l.sites, err = startSites(d.Setup, d.Rows, l.observed); err != nil {
		return nil, err
	}
	return l, l.prepare(compile.Forms(d.Spec.Kernel))
}

// chooseRule leaves gamma to the solver, where that is the only way or the cheaper one.
func (l *learner) chooseRule() error {
	gamma := l.Spec.Gamma
	if gamma == nil || gamma.By == "" {
		return nil
	}
	if l.Rows.Len() < 3 {
		return fault.Data("gamma is chosen on the rows, and needs at least 3")
	}
	if gamma.By != spec.ByEvidence || l.options.GammaByPath(l.candidates[0].Problem.Len()) {
		l.learned.rule = posterior.Rules[gamma.By]
	}
	return nil
}

// prepare binds each form that is smooth enough for the observations and the shape.
func (l *learner) prepare(forms []spec.Kernel) error {
	crude, _, err := l.WithFacts(l.observed, compile.Roughly)
	if err != nil {
		return err
	}
	constrained, err := l.ShapeSlopes()
	if err != nil {
		return err
	}
	if constrained.Len > 0 {
		forms = smoothest(forms)
	}
	guess := l.Guesser(crude)
	guess.Priors, l.candidates = l.given.Kernel == nil, nil
	needed := functional.Concat(crude.Set.Slice(l.Rows.Len(), crude.Len()), constrained)
	var tooRough error
	for _, form := range forms {
		c, err := l.Bind(compile.Observed{Problem: l.observed, Rows: l.Rows, Count: l.Record.Rows}, &form, guess)
		if err != nil {
			return err
		}
		if err := problem.CheckSmooth(c.Problem.Kernel, needed); err != nil {
			tooRough = err
			continue
		}
		l.proposal.MarkParts(c, l.Setup)
		l.candidates = append(l.candidates, c)
	}
	if len(l.candidates) == 0 {
		return tooRough
	}
	return l.complete(l.candidates[0].Problem)
}

// smoothest drops the forms with a rough slope, if any are left: that would need constraints at far more points.
func smoothest(forms []spec.Kernel) []spec.Kernel {
	smooth := slices.DeleteFunc(slices.Clone(forms), func(f spec.Kernel) bool {
		return slices.ContainsFunc(f.Leaves(), func(k *spec.Kernel) bool { return k.Nu == 1.5 })
	})
	if len(smooth) == 0 {
		return forms
	}
	return smooth
}

// complete gives every candidate the observations to learn from. It adds the facts,
// with averages that follow the kernel of like, and drops the rows that are redundant.
func (l *learner) complete(like *problem.Problem) error {
	p, _, err := l.WithFacts(like.Observing(l.observed), compile.Roughly)
	if err != nil {
		return err
	}
	if len(l.candidates) > 1 || len(l.candidates[0].Free) > 0 {
		if dropped := l.redundant(p); len(dropped) > 0 {
			p = p.Subset(problem.Without(p.Len(), dropped))
		}
	}
	for _, c := range l.candidates {
		c.Problem = c.Problem.Observing(p)
	}
	_, err = l.options.Method(p.Len(), p.NoisyRows())
	return err
}

// redundant lists the rows that would pass for proof of no noise: exact rows at the
// point of an earlier one, and rows that only copy an earlier one.
func (l *learner) redundant(p *problem.Problem) (dropped []int) {
	for _, group := range l.Rows.Replicates() {
		if l.Rows.Agree(group) || !slices.ContainsFunc(group, func(i int) bool { return p.Noise.Variance(i) > 0 }) {
			dropped = append(dropped, group[1:]...)
		}
	}
	slices.Sort(dropped)
	return dropped
}

// search learns from several starts.
func (l *learner) search(ctx context.Context) (err error) {
	candidates := make([]*learn.Candidate, len(l.candidates))
	for i, c := range l.candidates {
		sited := c.Candidate
		sited.Problem, candidates[i] = compile.WithSites(c.Problem, l.sites), &sited
	}
	if l.best, err = learn.Learn(ctx, candidates); err != nil {
		return err
	}
	return l.refineMeans(ctx)
}

// searchOn goes on from the best numbers, once the observations or their sites have changed.
func (l *learner) searchOn(ctx context.Context) (err error) {
	l.best, err = l.best.Again(ctx, compile.WithSites(l.chosen().Problem, l.sites))
	return err
}

// chosen returns the best candidate so far.
func (l *learner) chosen() *compile.Candidate {
	if l.best == nil {
		return l.candidates[0]
	}
	return l.candidates[l.best.Index]
}

// floorNoise keeps the default's noise, among very many rows, from falling far below the error between them.
// Less would hardly show in a prediction, and would cost conjugate gradients many times the iterations.
func (l *learner) floorNoise(ctx context.Context) error {
	const share = 0.4
	n := l.chosen().Problem.Len()
	mayIterate := n > plan.MostInverted && l.options.Iterates(n, 0) && len(l.Dimensions) > 3 // fewer suit neighbors
	if l.best == nil || l.given.Kernel != nil || l.Spec.Gamma != nil || !mayIterate {
		return nil
	}
	variance, err := l.best.LocalVariance(ctx)
	l.leastNoise = share * variance
	return err
}

// withNugget adds what learning put on the diagonal to each noise that it learned, among the best candidate's values.
func (l *learner) withNugget(values []float64) []float64 {
	p := l.best.Problem()
	for _, free := range l.chosen().Free {
		level := free.Slots[0] - len(p.Kernel.Parameters())
		index := slices.DeleteFunc(problem.Span(0, p.Len()), func(i int) bool {
			return free.Role != learn.Noise || int(p.Noise.Class[i]) != level
		})
		if len(index) > 0 {
			variances := functional.Variances(p.Kernel, p.Set.Subset(problem.Spaced(index, 64)))
			values[free.Slots[0]] += learn.Nugget(p.Len()) * stats.Median(variances)
		}
		if len(index) > 0 && level == problem.RowLevel {
			values[free.Slots[0]] = max(values[free.Slots[0]], l.leastNoise)
		}
	}
	return values
}
