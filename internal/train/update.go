package train

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/spec"
)

// Update returns the model with more rows. It keeps the hyperparameters where they
// explain the new rows. Otherwise it leaves out a stray, learns again, or refuses.
func Update(ctx context.Context, m *model.Model, data frame.Data, s Settings) (*model.Model, error) {
	if m.Spec.Noise.Covariance != nil {
		return nil, fault.Conflict("an update", "a noise covariance",
			"that does not cover new rows, so fit again with the larger matrix")
	}
	if _, sparse := m.Posterior.(*posterior.Sparse); sparse {
		return updateSparse(ctx, m, data, s)
	}
	added, err := dataset.LoadMore(ctx, data, m.Schema, m.Spec, m.Rows.Len(), s.Memory)
	if err != nil {
		return nil, err
	}
	u := &update{Settings: s, old: m, added: added, rows: after(endOf(m), added.Rows)}
	if u.check, err = checkRows(ctx, m, u.rows); err != nil {
		return nil, err
	}
	given := m.Record.Given
	if given != nil && u.mayAgree() {
		return u.relearn(ctx, slices.Concat(u.strays, u.odd))
	}
	if passed := beyondBounds(m, u.rows, u.strays); len(passed) > 0 {
		return u.relearn(ctx, passed)
	}
	switch {
	case len(u.odd) == 0:
	case given != nil:
		return u.relearn(ctx, u.odd)
	case u.gross:
		return nil, u.refusal(m, u.rows)
	}
	next, err := u.extend(ctx)
	if err != nil || given == nil || next.Rows.Len() > plan.CheckedRows {
		return next, err
	}
	// Rows in a new region cannot surprise a model that knows nothing there, but can show that its lengths are wrong.
	odd, err := u.heldOutOddly(ctx, next)
	if err != nil || len(odd) == 0 {
		return next, err
	}
	return u.relearn(ctx, odd)
}

// update is one call of Update on a model that holds its rows.
type update struct {
	Settings
	old   *model.Model
	added *dataset.Training
	// rows are the added ones, in an order that follows the old.
	rows dataset.Rows
	check
}

// mayAgree reports whether the strays, old and new, might bear one another out, which only a new search can tell.
func (u *update) mayAgree() bool {
	return findsStrays(*u.old.Record.Given) && len(u.strays) > 0 && len(u.strays)+u.old.Strays.Len() > 1
}

// extend adds the rows, but for the strays, under the old hyperparameters.
func (u *update) extend(ctx context.Context) (*model.Model, error) {
	m, kept := u.old, u.rows
	if len(u.strays) > 0 {
		kept = u.rows.Subset(problem.Without(u.rows.Len(), u.strays))
	}
	rows := m.Rows.WithSites(nil).Join(kept)
	d, err := newDraft(widened(m, kept), u.added.Schema, rows, m.Record.Rows+kept.Len(), u.Settings)
	if err != nil {
		return nil, err
	}
	d.Unmeasured, d.Strays = u.unmeasured(), m.Strays
	if len(u.odd) > 0 {
		d.note("%s; they are added under the numbers that the spec gives", u.finding(m, u.rows, u.odd))
	}
	d.options.StayExact, d.options.Extends = true, extensible(m)
	next, err := d.run(ctx)
	if err != nil {
		return nil, err
	}
	parts := u.recorded(next.Parts)
	if parts.Record.Given, parts.Record.Choices = m.Record.Given, m.Record.Choices; parts.Spec.Draws == nil {
		parts.Record.Choices = without(m.Record.Choices, "draws")
	}
	return withStrays(parts, u.rows.Subset(u.strays))
}

func (u *update) unmeasured() dataset.Rows {
	return u.old.Unmeasured.Join(after(endOf(u.old), u.added.Unmeasured))
}

// recorded adds the table to the record.
func (u *update) recorded(parts model.Parts) model.Parts {
	r := &parts.Record
	r.Notes = slices.Concat(u.added.Gaps.Notes(u.added.Schema.LineUnit), r.Notes)
	r.Sources = append(slices.Clone(u.old.Record.Sources), source(u.added.Name, endOf(u.old)+u.added.Seen))
	if unused := u.added.Schema.Unused(); len(unused) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("still left out: %s; if any of them now matters, fit all the data again",
			strings.Join(unused, ", ")))
	}
	return parts
}

// relearn fits the spec that was first given to all the rows. cause lists the new rows that called for it.
func (u *update) relearn(ctx context.Context, cause []int) (*model.Model, error) {
	m, given := u.old, *u.old.Record.Given
	given.Observations = m.Spec.Observations
	if err := given.Validate(); err != nil {
		return nil, err
	}
	rows, strays := m.Rows.WithSites(nil), u.rows.Subset(nil)
	if findsStrays(given) {
		rows = rows.Join(u.rows)
		if m.Strays.Len() > 0 {
			rows = rows.Join(m.Strays)
		}
	} else {
		rows, strays = rows.Join(u.rows.Subset(problem.Without(u.rows.Len(), u.strays))), u.rows.Subset(u.strays)
	}
	rows = rows.Subset(rand.New(rand.NewPCG(u.Seed, 0)).Perm(rows.Len()))
	training := &dataset.Training{Schema: u.added.Schema, Rows: rows, Unmeasured: u.unmeasured()}
	next, err := (&job{Settings: u.Settings, Training: training, given: given}).fitWithoutStrays(ctx)
	if err != nil {
		return nil, err
	}
	parts := u.recorded(next.Parts)
	parts.Record.Notes = slices.Insert(parts.Record.Notes, 0,
		u.finding(m, u.rows, cause)+", so the model was learned again on all the rows")
	return withStrays(parts, strays)
}

// heldOutOddly lists the new rows that the updated model misses, when each is held out, by far more than it claims.
func (u *update) heldOutOddly(ctx context.Context, next *model.Model) ([]int, error) {
	held, err := next.HeldOut(ctx)
	if err != nil {
		return nil, err
	}
	kept, sizes := problem.Without(u.rows.Len(), u.strays), make([]float64, u.rows.Len())
	for k, score := range next.Scores(held, next.Predictive, model.LeastRare) {
		if added := held.Rows[k] - u.old.Rows.Len(); added >= 0 {
			sizes[kept[added]] = math.Abs(score)
		}
	}
	return oddOnes(sizes), nil
}

// widened returns a model's spec for more rows: with less of the doubt that came from learning on few.
func widened(m *model.Model, added dataset.Rows) spec.Spec {
	s, rows := m.Spec, m.Record.Rows+added.Len()
	if c := s.Calibration; c != nil && c.Optimism > 1 { // learning never saw the new rows
		s.Calibration = new(*c)
		s.Calibration.Optimism = 1 + (c.Optimism-1)*float64(m.Record.Rows)/float64(rows)
	}
	if rows > plan.MostDrawnRows {
		s.Draws = nil
	}
	return s
}

// beyondBounds lists the rows, but for some strays, that pass a bound which the model found by itself.
func beyondBounds(m *model.Model, rows dataset.Rows, strays []int) []int {
	if given := m.Record.Given; given == nil || given.Bounds != nil || m.Spec.Bounds == nil {
		return nil
	}
	scale := m.Scale()
	return slices.DeleteFunc(problem.Without(rows.Len(), strays), func(i int) bool {
		return rows.Targets()[i] >= scale.Min && rows.Targets()[i] <= scale.Max
	})
}

// without returns the choices but for that of one key of the spec, with which each ends.
func without(choices []string, key string) []string {
	return slices.DeleteFunc(slices.Clone(choices), func(c string) bool { return strings.HasSuffix(c, "("+key+")") })
}

// endOf returns the order that the next row will have.
func endOf(m *model.Model) int {
	if sources := m.Record.Sources; len(sources) > 0 {
		return sources[len(sources)-1].End
	}
	return 0
}

// after returns rows whose order follows that of so many others.
func after(before int, rows dataset.Rows) dataset.Rows {
	order := slices.Clone(rows.Columns[dataset.Order])
	floats.AddConst(float64(before), order)
	return rows.With(dataset.Order, order)
}

// extensible returns the posterior if its factor still holds after an update, which
// is only where its observations keep their place and their noise.
func extensible(m *model.Model) *posterior.Exact {
	s := m.Spec
	exact, ok := m.Posterior.(*posterior.Exact)
	unchanged := m.Rows.Sites() == nil && s.Density == nil && s.Tails == nil && (s.Gamma == nil || s.Gamma.Value == 0)
	if !ok || !unchanged || !exact.Data().OnlyRows() || s.Measures != nil {
		return nil
	}
	return exact
}
