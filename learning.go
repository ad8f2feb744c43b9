package kernfit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/learn"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
)

// lesson is what learning leaves for the later steps.
type lesson struct {
	learned bool
	rule    string // by which gamma is still to be chosen
	// For a small problem: leave-one-out results by row, where learning did not see the row either.
	rows                 []int
	residuals, variances []float64
}

// learner chooses among the forms of one model.
type learner struct {
	*Model
	options  posterior.Options
	observed *problem.Problem // the rows and their slopes
	bounds   []*bound
	best     *learn.Result // nil while nothing has been learned
}

// fewRows is the most observations at which learning is itself cross-validated.
const fewRows = 300

// learn writes every number that the spec leaves out into it.
func (m *Model) learn(ctx context.Context, o posterior.Options) (out lesson, err error) {
	l, spec := &learner{Model: m, options: o}, m.setup.spec
	if l.observed, err = m.setup.observe(m.rows); err != nil {
		return out, err
	}
	if err := l.prepare(l.forms()); err != nil {
		return out, err
	}
	first := l.bounds[0]
	if spec.Gamma != nil && spec.Gamma.By != "" {
		if m.rows.Len < 3 {
			return out, errors.New("gamma is chosen on the rows, and needs at least 3")
		}
		if spec.Gamma.By != posterior.ByEvidence || first.Problem.Len() <= 4000 && (o.Solver == posterior.Auto || o.Solver == posterior.Cholesky) {
			out.rule = spec.Gamma.By
		}
	}
	out.learned = len(l.bounds) > 1 || len(first.Free) > 0
	if onlyGamma := out.rule != "" && len(l.bounds) == 1 && len(first.Free) == 1; out.learned && !onlyGamma {
		err = l.search(ctx)
	}
	if err == nil && spec.student() {
		err = l.reweight(ctx)
	}
	if err == nil && l.best != nil && first.Problem.Len() <= fewRows && m.rows.Len >= 4 && out.rule == "" && spec.Calibration == nil {
		err = l.validate(ctx, &out)
	}
	if err != nil {
		return out, err
	}
	chosen, p := l.current()
	m.setup.spec = chosen.learned(l.withNugget(chosen, p).Parameters())
	return out, nil
}

func (l *learner) forms() []form {
	forms := defaultForms(l.setup.dims, l.observed)
	if k := l.setup.spec.Kernel; k != nil {
		forms = k.forms()
	}
	// A rough slope would need constraints at far more points.
	smooth := slices.DeleteFunc(slices.Clone(forms), func(f form) bool {
		return slices.ContainsFunc(f.kernel.leaves(), func(k *Kernel) bool { return k.Nu == 1.5 })
	})
	if l.setup.shapeSlopes().Len > 0 && len(smooth) > 0 {
		return smooth
	}
	return forms
}

// prepare binds each form that is smooth enough for the observations.
func (l *learner) prepare(forms []form) error {
	u := l.setup
	crude, _, err := u.addFacts(l.observed, roughly)
	if err != nil {
		return err
	}
	g := newGuesser(crude, u.spec.Gamma != nil)
	g.tied = u.spec.Kernel == nil
	var tooRough error
	l.bounds = nil
	for _, f := range forms {
		b, err := u.bind(l.observed, &f.kernel, l.record.Rows, g)
		if err != nil {
			return err
		}
		if err := checkSmooth(b.Problem.Kernel, functional.Concat(crude.Set.Slice(l.rows.Len, crude.Len()), u.shapeSlopes())); err != nil {
			tooRough = err
			continue
		}
		b.Penalty, b.Family = f.penalty, f.family
		l.bounds = append(l.bounds, b)
	}
	if len(l.bounds) == 0 {
		return tooRough
	}
	shared, err := l.complete(l.bounds[0].Problem)
	if err != nil {
		return err
	}
	for _, b := range l.bounds {
		b.Problem = b.Problem.Observing(shared)
	}
	return cmp.Or(posterior.Check(shared, l.options), u.checkShape(shared))
}

// complete returns the observations to learn from, under p's kernel. It adds the
// facts, and drops the rows that would pass for proof of no noise: exact rows at
// the point of an earlier one, and rows that only copy an earlier one.
func (l *learner) complete(p *problem.Problem) (*problem.Problem, error) {
	p, _, err := l.setup.addFacts(p.Observing(l.observed), roughly)
	if err != nil || len(l.bounds) == 1 && len(l.bounds[0].Free) == 0 {
		return p, err
	}
	var dropped []int
	for _, group := range l.rows.replicates() {
		if l.rows.agree(group) || !slices.ContainsFunc(group, func(i int) bool { return p.Noise.Variance(i) > 0 }) {
			dropped = append(dropped, group[1:]...)
		}
	}
	if slices.Sort(dropped); len(dropped) == 0 {
		return p, nil
	}
	return p.Subset(problem.Without(p.Len(), dropped)), nil
}

// current returns the best form, and its problem under the numbers found so far.
func (l *learner) current() (*bound, *problem.Problem) {
	if l.best == nil {
		return l.bounds[0], l.bounds[0].Problem
	}
	return l.bounds[l.best.Index], l.best.Problem()
}

// search learns from several starts.
func (l *learner) search(ctx context.Context) (err error) {
	if l.setup.spec.student() && l.factors == nil {
		l.factors = marginalFactors(l.observed.Values[:l.rows.Len])
	}
	candidates := make([]*learn.Candidate, len(l.bounds))
	for i, b := range l.bounds {
		candidate := b.Candidate
		candidate.Problem, candidates[i] = l.weighted(b.Problem), &candidate
	}
	if l.best, err = learn.Learn(ctx, candidates); err != nil || !slices.ContainsFunc(l.setup.spec.Facts, func(f Fact) bool { return len(f.Over) > 0 }) {
		return err
	}
	// The averages can now follow the learned lengths.
	p, err := l.complete(l.best.Problem())
	if err == nil {
		l.best, err = l.best.Again(ctx, l.weighted(p))
	}
	return err
}

// weighted puts the Student factors on the rows' variances.
func (l *learner) weighted(p *problem.Problem) *problem.Problem {
	if l.factors == nil {
		return p
	}
	factors := slices.Clone(p.Noise.Factor)
	for _, i := range p.Rows() {
		factors[i] = l.observed.Noise.Factor[p.Source[i]] * l.factors[p.Source[i]]
	}
	return p.WithFactors(factors)
}

// withNugget adds what learning put on the diagonal to the noise that it learned.
func (l *learner) withNugget(b *bound, p *problem.Problem) *problem.Problem {
	if l.best == nil {
		return p
	}
	first := len(p.Kernel.Parameters())
	for _, free := range b.Free {
		level := free.Parameters[0] - first
		if level < 0 || level == problem.GroupLevel {
			continue
		}
		index := slices.DeleteFunc(problem.Span(0, p.Len()), func(i int) bool { return int(p.Noise.Class[i]) != level })
		if variances := functional.Variances(p.Kernel, p.Set.Subset(problem.Spaced(index, 64))); len(index) > 0 {
			slices.Sort(variances)
			p = p.WithLevel(level, p.Noise.Levels[level]+learn.Nugget(p.Len())*variances[len(variances)/2])
		}
	}
	return p
}

// validate cross-validates the learning. With few rows the default's many lengths
// can fit chance, so it yields to its own linear part where that predicts better.
func (l *learner) validate(ctx context.Context, out *lesson) error {
	squares := func(out *lesson) (float64, error) {
		residuals, variances, err := l.best.CrossValidate(ctx)
		p := l.best.Problem()
		for _, i := range p.Rows() {
			if err == nil && !math.IsInf(variances[i], 0) {
				out.rows, out.residuals, out.variances = append(out.rows, int(p.Source[i])), append(out.residuals, residuals[i]), append(out.variances, variances[i])
			}
		}
		return simd.Dot(out.residuals, out.residuals), err
	}
	curved, err := squares(out)
	spec, linear := l.setup.spec, defaultLinear(l.setup.dims)
	if err != nil || spec.Kernel != nil || linear == nil || spec.Gamma != nil || !spec.noiseIsLearned() || l.factors != nil || l.rows.Len < 15 || l.best.Problem().Len() > l.rows.Len {
		return err
	}
	_, spread := moments(l.observed.Values) // where a line explains nothing, it would only claim false certainty
	bounds, best, rival := l.bounds, l.best, lesson{learned: true}
	if err := l.prepare([]form{{kernel: linear[0]}}); err != nil {
		return err
	}
	if err := l.search(ctx); err != nil {
		return err
	}
	if straight, err := squares(&rival); err != nil || straight > 0.97*curved || straight > 0.8*spread*spread*float64(len(rival.rows)) {
		l.bounds, l.best = bounds, best
		return err
	}
	*out = rival
	l.note("the rows show no more than a linear relation, so the model is linear")
	return nil
}
