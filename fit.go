package kernfit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
)

// Fit learns a model from data and a spec. The data may be nil if the spec has facts.
func Fit(ctx context.Context, data Data, spec Spec, options ...Option) (model *Model, err error) {
	defer recovered(&err)
	ctx, settings, err := settle(ctx, defaultMemory(), options)
	if err = cmp.Or(err, spec.Validate()); err != nil {
		return nil, err
	}
	f := &fitting{settings: settings, given: spec}
	r, err := f.read(ctx, data)
	if err != nil {
		return nil, err
	}
	if model, err = f.withoutStrays(ctx, r); err != nil {
		return nil, err
	}
	model.setup.spec = model.Spec() // so that it shares nothing with the caller
	model.record.Notes = slices.Concat(f.notes, f.gaps.note(f.schema.Unit), model.record.Notes)
	return model, nil
}

// fitting is one call of Fit.
type fitting struct {
	settings
	given  Spec
	schema *schema
	notes  []string
	gaps   gaps
	// stream is the data, if it has about count complete rows, which are too many to hold.
	stream Data
	count  int
}

// rowLimit is the number of rows to hold in memory. Past it they are streamed.
func (f *fitting) rowLimit(columns int) int {
	const copies, comfortable, sample = 4, 20_000_000, 200_000
	limit := int(min(f.memory/int64(8*copies*columns), 1<<31-1))
	if f.canStream() {
		return min(limit, max(comfortable/columns, sample))
	}
	return limit
}

func (f *fitting) canStream() bool {
	s, solver := &f.given, f.given.solver()
	return (solver == posterior.Auto || solver == posterior.SparseNetwork) && !s.student() && s.Noise.Group == nil && s.Noise.Covariance == nil &&
		s.Tails == nil && s.Shape == nil && !slices.ContainsFunc(s.Kernel.leaves(), (*Kernel).isSpline)
}

// read settles the schema, and returns the complete rows or a sample of them.
func (f *fitting) read(ctx context.Context, data Data) (r rows, err error) {
	spec := &f.given
	hasFacts := len(spec.Facts)+len(spec.Observations) > 0
	if data == nil || len(data.Headings()) == 0 && hasFacts {
		if !hasFacts {
			return r, errors.New("there are no data, and the spec has no facts")
		}
		empty := &Table{}
		for _, name := range spec.headingsFromFacts() {
			empty.Columns = append(empty.Columns, Column{Name: name})
		}
		data = empty
	}
	s, named, err := newSchema(spec, data.Headings())
	if err != nil {
		return r, err
	}
	f.schema = s
	e := newEncoder(s, spec, true)
	limit := f.rowLimit(len(e.levels) + bookkeeping)
	columns, sampled, err := e.load(ctx, data, limit, f.seed)
	if err != nil {
		return r, err
	} else if sampled && (!f.canStream() || limit < 100) {
		return r, fmt.Errorf("the %d rows need %d MB of memory to hold, and the limit is %d MB; raise --memory, or use solver: sparse with independent Gaussian noise, which streams them",
			e.seen, int64(e.seen)*32*int64(len(columns))/1e6+1, f.memory/1e6)
	}
	if f.notes, err = e.screen(columns, named); err != nil {
		return r, err
	}
	index := e.complete(columns, &f.gaps)
	if sampled {
		f.stream, f.count = data, int(int64(e.seen)*int64(len(index))/int64(limit))
		index = problem.Spaced(index, 200_000)
	}
	if len(index) < 2 && !hasFacts {
		return r, errors.Join(fmt.Errorf("cannot learn from %s; at least 2 complete rows are needed", plural(len(index), "row")), noteAsError(f.gaps.note(s.Unit)))
	}
	s.dropEmptyLevels(columns, index)
	s.span(columns, index)
	r = gather(s, columns, shuffled(s, columns, index, f.seed))
	if f.measureInputs(r); len(s.unused()) == len(s.Inputs) {
		return r, errors.Join(fmt.Errorf("no input varies, so there is nothing to predict %s from", s.target()), noteAsError(f.notes))
	}
	return r, spec.Noise.checkCovariance(ctx, e.seen)
}

func noteAsError(notes []string) error {
	if len(notes) == 0 {
		return nil
	}
	return errors.New(notes[0])
}

// fit learns and solves on some rows.
func (f *fitting) fit(ctx context.Context, r rows) (*Model, error) {
	m := &Model{rows: r, memory: f.memory, record: record{Rows: max(f.count, r.Len), Scale: 1}}
	var err error
	if m.setup, err = newSetup(f.given, f.schema, r.points(), m.record.Rows); err != nil {
		return nil, err
	}
	if err := m.setup.stateAll(); err != nil {
		return nil, err
	}
	o := posterior.Options{Solver: f.given.solver(), Centers: f.given.Centers, Neighbors: f.given.Neighbors, Memory: f.memory, Seed: f.seed}
	o.StayExact = f.given.Shape != nil || f.given.Tails != nil
	if f.stream != nil {
		o.Solver = posterior.SparseNetwork
	}
	lesson, err := m.learn(ctx, o)
	if err != nil {
		return nil, err
	}
	o.Diagnose = lesson.learned && f.given.Calibration == nil
	if f.stream != nil {
		o.Stream, o.Count = f.streamFor(ctx, m), f.count
	}
	err = m.solve(ctx, o, lesson.rule)
	for times := 2; errors.Is(err, errUnruly) && f.given.Kernel == nil && times <= 16; times *= 2 {
		m.lengthen()
		if lesson.rows, err = nil, m.solve(ctx, o, lesson.rule); err == nil {
			m.note("the lengths are %d times those learned, as the shape could not be held with more detail", times)
		}
	}
	if err != nil {
		return nil, err
	}
	if o.Diagnose {
		return m, m.calibrate(ctx, lesson, f.given)
	}
	return m, nil
}

// streamFor streams the data's observations under a model's spec. Each pass counts the rows anew.
func (f *fitting) streamFor(ctx context.Context, m *Model) posterior.Stream {
	return func(visit func(*problem.Problem) error) (err error) {
		u, count := m.setup, 0
		f.gaps, err = newEncoder(u.schema, &u.spec, false).each(ctx, f.stream, func(r rows) error {
			p, _, err := u.assemble(r, nil, f.count, count == 0 && r.Len > 0)
			if count += r.Len; err != nil || r.Len == 0 {
				return err
			}
			u.schema.widenTo(r)
			return posterior.StreamOf(p)(visit)
		})
		m.record.Rows = count
		return err
	}
}

// solve finds the posterior under a spec that leaves nothing to learn but, if
// there is a rule to choose it by, gamma.
func (m *Model) solve(ctx context.Context, o posterior.Options, rule string) error {
	u, count := m.setup, m.record.Rows
	p, doubt, err := u.assemble(m.rows, m.factors, count, true)
	if err != nil {
		return err
	}
	if !(doubt <= 1e-6) {
		m.note("the averages among the facts are good to about %.0e of their variance, at the limit of %d nodes each", doubt, finely.nodes)
	}
	var (
		post    posterior.Posterior
		checked *posterior.Diagnostics
	)
	if u.spec.Tails != nil {
		var w float64
		if p, w, err = posterior.Tails(ctx, p, u.spec.Tails.DOF, o); err != nil {
			return err
		}
		m.record.Scale = 1 / w
	}
	if rule == "" {
		post, checked, err = posterior.Solve(ctx, p, o)
	} else {
		post, checked, err = posterior.SolveByRule(ctx, p, rule, o)
	}
	if err != nil {
		return err
	}
	m.diagnostics.Set(checked)
	if u.spec.Gamma != nil && (rule != "" || count != m.record.Rows) {
		u.spec.Gamma = &Gamma{Value: post.Data().Noise.Levels[problem.RowLevel] / float64(m.record.Rows)}
	}
	if err := cmp.Or(m.checkFacts(ctx, post, p), m.explainSolver(ctx, post)); err != nil {
		return err
	}
	if post, err = m.constrain(ctx, post, o); err != nil {
		return err
	}
	return m.settle(post)
}
