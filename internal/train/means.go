package train

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// means is the rows of a draft, or its facts, where any of them is a mean.
type means struct {
	*functional.Regions
	kind problem.Kind
	rule *functional.Rule
}

// eachMeans has choose set the rule of the rows and that of the facts.
func (d *draft) eachMeans(choose func(m means, all *compile.Means) error) error {
	all := d.Reference.Means
	if d.Spec.Measures != nil && d.Rows.Len() > 0 {
		regions, err := d.RowRegions(d.Rows, d.AtRow(d.Rows))
		if err != nil {
			return err
		}
		if err := choose(means{regions, problem.Row, &all.Rows}, &all); err != nil {
			return err
		}
	}
	regions, err := d.FactRegions()
	if err != nil {
		return err
	}
	// A few facts need no common rule, as each can afford one that adapts to it.
	if count, inputs := countMeans(regions); count > plan.MostSeparateMeans || inputs >= plan.ManyInputs {
		if err := choose(means{regions, problem.Fact, &all.Facts}, &all); err != nil {
			return err
		}
	}
	d.Setup = d.WithMeans(all)
	return nil
}

// countMeans returns the number of regions that are no points, and the most inputs that one ranges over.
func countMeans(all *functional.Regions) (count, inputs int) {
	for _, r := range all.List {
		count, inputs = count+min(len(r.Columns), 1), max(inputs, len(r.Columns))
	}
	return count, inputs
}

// startMeans takes the best rules that are cheap, for a rough function with as much detail as the means could show.
func (d *draft) startMeans(ctx context.Context) error {
	if !d.Spec.HasMeans() {
		return nil
	}
	return d.eachMeans(func(m means, _ *compile.Means) (err error) {
		_, inputs := countMeans(m.Regions)
		detail := max(10, math.Pow(float64(len(m.List)), 1/float64(inputs)))
		axes, parameters := []kernel.Axis{}, []float64{1}
		for _, c := range d.Schema.Used() {
			in := d.Schema.Inputs[c]
			axes = append(axes, kernel.Axis{Column: c, Categorical: in.Kind == frame.Categorical})
			parameters = append(parameters, max(in.Max-in.Min, in.Scale)/detail)
		}
		work := plan.FirstMeansWork(len(m.List))
		*m.rule, _, err = m.Choose(ctx, functional.Demand{
			Kernel: kernel.Matern(2, axes).WithParameters(parameters),
			Lift:   func(set functional.Set) (functional.Set, []float64) { return set, nil },
			Block:  plan.FewRows, CheapWork: work, MostWork: work, Fine: 1e-5,
			MostShared: d.options.SharedNodes(len(m.List)),
		})
		return err
	})
}

// demand returns one under the kernel of p, with the variance of the means' typical noise as what is enough.
func (d *draft) demand(m means, p *problem.Problem) functional.Demand {
	var noises []float64
	for i, source := range p.Source {
		if at := int(source.Index); source.Kind == m.kind && at < len(m.List) && len(m.List[at].Columns) > 0 {
			noises = append(noises, p.Noise.Own(i))
		}
	}
	if d.learned.rule != nil && m.kind == problem.Row {
		noises = []float64{noises[0] / 1e3} // gamma is not yet known
	}
	return functional.Demand{
		Kernel: p.Kernel, Lift: d.Lift, Enough: stats.Median(noises), MostShared: d.options.SharedNodes(len(m.List)),
	}
}

// refineMeans lets the rules follow the kernel that was learned, and learns on wherever they have to become finer.
func (l *learner) refineMeans(ctx context.Context) error {
	const rounds, shareOfNoise = 2, 0.03
	for round := 0; round < rounds && l.Spec.HasMeans(); round++ {
		before, p := l.Reference.Means, l.best.Problem()
		err := l.eachMeans(func(m means, _ *compile.Means) error {
			demand := l.demand(m, p)
			demand.Block, demand.Enough = plan.LearningBlock, shareOfNoise*demand.Enough
			demand.MostWork = plan.LearnedMeansWork(len(m.List))
			rule, _, err := m.Choose(ctx, demand)
			if m.Work(rule, demand.Block) > m.Work(*m.rule, demand.Block) {
				*m.rule = rule
			}
			return err
		})
		adaptive := round == 0 && before == compile.Means{}
		if err != nil || l.Reference.Means == before && !adaptive {
			return err
		}
		if l.observed, err = l.Observe(l.Rows); err != nil {
			return err
		}
		if err := l.complete(p); err != nil {
			return err
		}
		if err := l.searchOn(ctx); err != nil {
			return err
		}
	}
	return nil
}

// finishMeans chooses the rules of the fit itself, and notes an error that is not small beside the noise.
func (d *draft) finishMeans(ctx context.Context) error {
	const shareOfNoise, typical = 1e-3, 30 // so many rows show the noise
	if !d.Spec.HasMeans() {
		return nil
	}
	p, err := d.Problem(d.Rows.Sample(typical), d.Record.Rows)
	if err != nil {
		return err
	}
	if p, _, err = d.WithFacts(p, compile.Roughly); err != nil {
		return err
	}
	return d.eachMeans(func(m means, all *compile.Means) error {
		count, inputs := countMeans(m.Regions)
		demand := d.demand(m, p)
		noise, size := demand.Enough, slices.Max(functional.Variances(p.Kernel, p.Set.Subset(p.Sample(8))))
		demand.Block, demand.CheapWork, demand.MostWork = len(m.List), plan.CheapMeansWork, plan.MostMeansWork(count)
		demand.Fine, demand.Enough = 1e-13, max(shareOfNoise*noise, 1e-12*size)
		rule, missed, err := m.Choose(ctx, demand)
		if err != nil || !stats.Finite(missed) {
			return err // the rule stays, and stating the problem names what is not finite
		}
		if *m.rule = rule; m.kind == problem.Fact && inputs >= plan.ManyInputs {
			all.FactError = missed
		}
		if missed > 10*demand.Enough && d.Spec.Gamma == nil {
			whose := map[problem.Kind]string{problem.Row: "rows", problem.Fact: "facts"}[m.kind]
			d.note("quadrature leaves an error of about %.1g in the %s' means, at the limit of %.0f nodes",
				math.Sqrt(missed), whose, m.Nodes(rule))
		}
		return nil
	})
}
