package kernfit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/solve"
)

// Summary says how good a model is. A figure that the model does not have is nil.
type Summary struct {
	Target string `json:"target"`
	Rows   int    `json:"rows"`
	Solver string `json:"solver"`
	// Exact is false for a model whose mean is an approximation.
	Exact bool `json:"exact"`

	// LooRMSE is the error, in the target's units, of predicting each row from the others.
	LooRMSE *float64 `json:"loo_rmse"`
	// RelearnedRMSE is that error when the kernel is learned without the row too. Small models have it.
	RelearnedRMSE *float64 `json:"relearned_rmse"`
	// LinearRMSE is the leave-one-out error of a plain linear fit.
	LinearRMSE *float64 `json:"linear_rmse"`
	TargetSD   float64  `json:"target_sd"`
	// Coverage is the share of left-out rows that lie in their 95% interval.
	Coverage *float64 `json:"coverage"`
	// NoiseSD is that of a new measurement. Under a log transform it is relative.
	NoiseSD    float64      `json:"noise_sd"`
	Importance []Importance `json:"importance"`
	// Unused lists the columns that were left out by themselves. The notes say why.
	Unused []string `json:"unused"`

	// Gamma is the rows' mean noise variance over their number, as in c = (K + gamma m I)^-1 v.
	Gamma       float64 `json:"gamma"`
	LogEvidence float64 `json:"log_evidence"`
	// Norm is sqrt(c' K c), and EmpiricalError the mean squared error on the rows.
	Norm           *float64 `json:"rkhs_norm"`
	EmpiricalError float64  `json:"empirical_error"`

	// Estimates lists, by their JSON names, the figures that come from a sample or an approximation.
	Estimates []string `json:"estimates"`
	// Cautions are reasons to distrust the model, a sentence each.
	Cautions []string `json:"cautions"`
	Notes    []string `json:"notes"`
	Spec     Spec     `json:"spec"`
}

// Importance is an input's share in how much the prediction changes when each input in turn is shuffled.
type Importance struct {
	Input string  `json:"input"`
	Share float64 `json:"share"`
}

// Summary judges the model on its own rows.
func (m *Model) Summary(ctx context.Context, options ...Option) (s *Summary, err error) {
	defer recovered(&err)
	ctx, _, err = settle(ctx, m.memory, options)
	if err != nil {
		return nil, err
	}
	held, err := m.heldOut(ctx)
	if err != nil {
		return nil, err
	}
	g := m.diagnostics.Peek()
	s = &Summary{
		Target: m.Target(), Rows: m.Rows(), Solver: m.Solver(), Spec: m.Spec(),
		Exact:   m.Solver() != posterior.SparseNetwork && m.Solver() != posterior.NearestRows,
		NoiseSD: math.Sqrt(m.varianceFactor() * m.newNoise()), Gamma: m.rowVariance() / float64(max(m.Rows(), 1)),
		LogEvidence: g.LogEvidence(m.record.Scale), EmpiricalError: g.Empirical,
		Unused: m.setup.schema.unused(), Estimates: []string{}, Notes: append([]string{}, m.record.Notes...),
	}
	if m.posterior.Network() != nil {
		s.Norm = new(g.Norm)
	}
	if m.record.Relearned > 0 {
		s.RelearnedRMSE = new(m.record.Relearned)
	}
	if g.Estimated {
		s.Estimates = []string{"loo_rmse", "coverage", "log_evidence"}
	}
	if !s.Exact {
		s.Estimates = append(s.Estimates, "empirical_error")
	}
	if m.Rows() > min(m.rows.Len, mostLinearRows) {
		s.Estimates = append(s.Estimates, "linear_rmse")
	}
	if len(held.rows) > 0 {
		_, s.TargetSD = moments(m.rows.other(0))
		s.LooRMSE, s.LinearRMSE = new(math.Sqrt(meanSquare(m.errorsOf(held)))), m.linearError()
		inside, reach := 0.0, m.quantile(0.95)*math.Sqrt(m.varianceFactor())
		for k, variance := range held.variances(s.Spec.calibration()) {
			if math.Abs(held.residuals[k]) <= reach*math.Sqrt(variance) {
				inside++
			}
		}
		s.Coverage = new(inside / float64(len(held.rows)))
	}
	s.Cautions = m.cautions(s)
	s.Importance, err = m.importance(progress.Mute(ctx))
	return s, err
}

// rowVariance is the mean of the rows' own noise variances.
func (m *Model) rowVariance() (mean float64) {
	p := m.posterior.Data()
	if m.setup.spec.rowsShareNoise() {
		return p.Noise.Levels[problem.RowLevel]
	}
	rows := p.Rows()
	for _, i := range rows {
		mean += p.Noise.Own(i) / float64(len(rows))
	}
	return mean
}

func (m *Model) cautions(s *Summary) []string {
	cautions := []string{}
	add := func(condition bool, format string, args ...any) {
		if condition {
			cautions = append(cautions, fmt.Sprintf(format, args...))
		}
	}
	if s.LooRMSE == nil {
		add(true, "no row could be held out, so nothing checks the model")
		return cautions
	}
	errorSize, inputs := *cmp.Or(s.RelearnedRMSE, s.LooRMSE), len(m.setup.dims)
	add(s.TargetSD == 0, "%s never varies, so the model is a constant", s.Target)
	add(s.TargetSD > 0 && errorSize > 0.9*s.TargetSD, "the inputs explain little of %s: its plain mean predicts about as well", s.Target)
	add(s.TargetSD > 0 && s.LinearRMSE != nil && errorSize > 1.15**s.LinearRMSE+1e-4*s.TargetSD, "a plain linear fit predicts better; leave the kernel out of the spec, or add trend: linear")
	add(s.Rows < max(10, 3*inputs), "%s for %s is few, so these figures are rough", plural(s.Rows, "row"), plural(inputs, "input"))
	add(*s.Coverage < 0.9-0.5/math.Sqrt(float64(s.Rows)) && s.TargetSD > 0, "the 95%% intervals hold for only %.0f%% of the rows; leave the noise or the variance out of the spec, to have them learned", 100**s.Coverage)
	_, copies := m.rows.copies()
	add(copies > m.rows.Len/5, "%d rows have an exact copy, which flatters the leave-one-out error; remove the copies, unless they are repeated measurements", copies)
	add(*s.Coverage == 1 && s.Rows >= 200 && s.TargetSD > 0 && s.RelearnedRMSE == nil, "the 95%% intervals hold for every row, so are wider than they need be; leave the noise or the variance out of the spec, to have them learned")
	add(s.Spec.calibration().Function > 2, "held-out errors were larger than the kernel and noise account for, so the function's error bars were widened %.1f times", s.Spec.calibration().Function)
	return cautions
}

// mostLinearRows bounds the cost of the linear fit.
const mostLinearRows = 20_000

// linearError is the leave-one-out error of least squares on the inputs, with a
// term for each level of a small category. A row of leverage h misses by its residual over 1 - h.
func (m *Model) linearError() *float64 {
	r := m.rows.subset(problem.Spaced(problem.Span(0, m.rows.Len), mostLinearRows))
	terms := slices.Repeat([]float64{1}, r.Len)
	for c, in := range m.setup.schema.Inputs {
		for level := 1; level < len(in.Levels) && len(in.Levels) <= min(50, r.Len/4); level++ {
			for _, code := range r.Column(c) {
				terms = append(terms, max(0, 1-math.Abs(code-float64(level))))
			}
		}
		for i := 0; in.Kind != Categorical && !in.Unused && i < r.Len; i++ {
			terms = append(terms, r.At(i, c)-in.Center)
		}
	}
	count := len(terms) / r.Len
	if count >= r.Len || count > 400 {
		return nil
	}
	trend := solve.NewTrend(dense.Matrix{Data: terms, Rows: count, Cols: r.Len, Stride: r.Len})
	_, rest := trend.Fit(r.other(0))
	var missed []float64
	for i, residual := range rest {
		free := 1.0
		for k := range trend.Rank() {
			free -= trend.Basis.At(k, i) * trend.Basis.At(k, i)
		}
		if free > 1e-9 {
			missed = append(missed, residual/free)
		}
	}
	return new(math.Sqrt(meanSquare(missed)))
}

// HeldOut returns training rows, as a table of the inputs and the target, and the
// prediction of each from the other rows. A large model has a sample of them.
func (m *Model) HeldOut(ctx context.Context, options ...Option) (t *Table, p *Prediction, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	if err != nil {
		return nil, nil, err
	}
	held, err := m.heldOut(ctx)
	if err != nil {
		return nil, nil, err
	}
	order := m.rows.subset(held.rows).inOrder()
	r, means := m.rows.subset(problem.Pick(held.rows, order)), problem.Pick(held.residuals, order)
	t = m.tabulate(r.Column)
	t.Columns, t.Lines = append(t.Columns, Column{Name: m.Target(), Numbers: r.other(0)}), make([]int, r.Len)
	for i, y := range r.other(0) {
		if t.Lines[i] = r.line(i); m.setup.spec.logged() {
			y = math.Log(y)
		}
		means[i] = y - means[i]
	}
	return t, m.values(means, problem.Pick(held.variances(m.setup.spec.calibration()), order), s), nil
}
