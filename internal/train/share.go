package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// share lets each of the first count targets follow those that have more rows, where its held-out rows gain by it.
// So no target follows itself, and each costs a few fits of its own rows, however many there are.
func (t *targets) share(ctx context.Context, count int) error {
	order := problem.Span(0, count)
	slices.SortFunc(order, func(a, b int) int {
		more := t.models[b].Record.Rows - t.models[a].Record.Rows
		return cmp.Or(more, cmp.Compare(t.specs[a].Target, t.specs[b].Target))
	})
	for place, k := range order {
		followed := slices.ContainsFunc(t.models, func(m *model.Model) bool {
			return slices.Contains(m.Followed(), t.models[k])
		})
		rows := t.models[k].Record.Rows
		if followed || !mayFollow(t.specs[k]) || rows < 4 || rows > plan.MostInverted {
			continue
		}
		if err := t.follow(ctx, k, candidates(t.models[k], problem.Pick(t.models, order[:place]))); err != nil {
			return fmt.Errorf("%s: %w", t.specs[k].Target, err)
		}
	}
	return nil
}

// mayFollow reports whether a spec leaves that to the default.
func mayFollow(s spec.Spec) bool {
	return s.Related == nil && s.Kernel == nil && s.Shape == nil && compile.PointsOnly(s) && !s.IsAngle(s.Target)
}

// candidates lists the models that a target might follow, with the best correlated first. One that has much the same
// rows tells little at new places: under one kernel, co-kriging is then kriging.
func candidates(m *model.Model, others []*model.Model) (list []*model.Model) {
	const leastElsewhere = 0.2
	rows, strength := m.Rows.Sample(plan.FewRows), map[*model.Model]float64{}
	own := map[float64]bool{}
	for _, order := range m.Rows.Columns[dataset.Order] {
		own[order] = true
	}
	for _, other := range others {
		if predictions(other) > plan.MostFollowedPredictions {
			continue
		}
		orders := slices.Clone(other.Rows.Columns[dataset.Order])
		elsewhere := float64(len(slices.DeleteFunc(orders, func(order float64) bool { return own[order] })))
		r, lacking := m.Relate(other, spec.AsMeasured)
		if lacking != "" || other.Spec.IsAngle(other.Target()) || elsewhere < leastElsewhere*float64(other.Rows.Len()) {
			continue
		}
		values := make([]float64, rows.Len())
		r.Evaluate(values, m.Fill(rows.Inputs))
		if correlation := stat.Correlation(values, rows.Targets(), nil); stats.Finite(correlation) {
			list, strength[other] = append(list, other), math.Abs(correlation)
		}
	}
	slices.SortStableFunc(list, func(a, b *model.Model) int { return cmp.Compare(strength[b], strength[a]) })
	return list[:min(len(list), plan.MostTriedTargets)]
}

// predictions counts those that one of a model takes: its own, and those of all that it follows in turn.
func predictions(m *model.Model) int {
	count := 1
	for _, other := range m.Followed() {
		count += predictions(other)
	}
	return count
}

// follow adds candidates to the model of target k, one at a time, if each brings a clear gain.
func (t *targets) follow(ctx context.Context, k int, candidates []*model.Model) error {
	if len(candidates) == 0 {
		return nil
	}
	alone, err := heldOutError(ctx, t.models[k])
	if err != nil {
		return err
	}
	// To lower the error by this factor is worth three nats, were the errors independent and normal.
	factor := min(math.Exp(-3/float64(t.models[k].Record.Rows)), 0.95)
	current, least := t.specs[k], alone
	for _, other := range candidates {
		before, bar := current, factor*least
		for _, scale := range scalesOf(other) {
			s := withRelated(before, other.Target(), scale)
			m, err := Fit(ctx, t.data, s, t.following(t.models))
			if err != nil {
				return err
			}
			missed, err := heldOutError(ctx, m)
			if err != nil {
				return err
			}
			if missed < bar {
				t.models[k], current, least, bar = m, s, missed, 0.95*missed
			}
		}
	}
	if least == alone {
		return nil
	}
	parts := t.models[k].Parts
	parts.Checked = t.models[k].Diagnostics()
	parts.Record.Choices = append(slices.Clip(parts.Record.Choices), fmt.Sprintf(
		"follows %s, which lowers its held-out error from %.3g to %.3g; write related: none to keep it apart",
		prose.List(current.Related.Names(), plan.MostTriedTargets), alone, least))
	t.models[k], err = model.New(parts)
	return err
}

// scalesOf lists those on which a target could be followed.
func scalesOf(other *model.Model) []string {
	if other.Scale().Linear() {
		return []string{spec.AsMeasured}
	}
	return []string{spec.AsMeasured, spec.AsFitted}
}

// heldOutError is the root mean square, in the target's units. It is infinite unless most rows can be held out.
func heldOutError(ctx context.Context, m *model.Model) (float64, error) {
	held, err := m.Validate(ctx)
	if err != nil || len(held.Rows) < min(m.Rows.Len()*3/4, plan.FewRows) {
		return math.Inf(1), err
	}
	return stats.RMS(m.Errors(held.HeldOut)), nil
}
