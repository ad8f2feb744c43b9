package defaults

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// proposeKernel adds up a blend with a length for each input, a linear part, an additive part and any cycles.
// A field in space or time often varies on two scales, so given the rows to show it, that has a second Matern kernel.
func (p *Proposal) proposeKernel() {
	blend, sloped := spec.Kernel{Family: "blend"}, p.Shape != nil && len(p.Shape.Increasing)+len(p.Shape.Decreasing) > 0
	if order := p.highestDerivative(); sloped || order > 0 {
		// A rough slope would need constraints at far more points, and a measured one would say nothing of the values.
		blend.Variances = []spec.Number{{}, {}, {}, spec.Fixed(0)}
		if sloped || order > 1 {
			blend.Variances[2] = spec.Fixed(0)
		}
	}
	parts, rich := []spec.Kernel{blend}, compile.PointsOnly(p.Spec) && !sloped
	if rich && len(p.schema.Used()) <= 3 && p.rows.Len() > plan.FewRows {
		parts = append(parts, spec.Kernel{Family: "matern", Nu: 1.5})
	}
	if linear := p.names(p.ofKind(frame.Numeric, frame.Temporal)); len(linear) > 0 && p.Trend.Word() != "linear" {
		parts = append(parts, spec.Kernel{Family: "linear", Inputs: linear})
	}
	if terms := p.additiveInputs(); rich && len(terms) > 0 && p.rows.Len() >= 30 {
		parts = append(parts, spec.Kernel{Family: "additive", Inputs: terms})
	}
	if rich {
		parts = append(parts, p.drift()...)
	}
	p.Kernel = &spec.Kernel{Family: "sum", Parts: append(parts, p.cycles()...)}
}

// drift returns a kernel in time, or none. What the other inputs leave unexplained often lasts from row to row.
// Among very many rows, so rough a kernel would leave the large solvers only neighbors in time.
func (p *Proposal) drift() []spec.Kernel {
	dates, inputs, rows := p.ofKind(frame.Temporal), len(p.schema.Used()), p.rows.Len()
	if len(dates) == 0 || inputs == 1 || rows < 40 || rows > 10_000 {
		return nil
	}
	// A few inputs leave much, which may wander like a random walk. What many leave soon passes.
	in := p.schema.Inputs[dates[0]]
	start := 30 * in.Scale
	if inputs > 3 {
		start = in.Scale * 0.02
	}
	length := spec.PerInput{All: spec.Number{Start: start}}
	return []spec.Kernel{{Family: "matern", Nu: 0.5, Inputs: []string{in.Name}, Length: length}}
}

func (p *Proposal) highestDerivative() (order int) {
	order = min(len(p.Gradients), 1)
	for _, fact := range p.Facts {
		order = max(order, len(fact.Derivative))
	}
	for _, o := range p.Observations {
		for _, term := range o.Terms {
			order = max(order, len(term.Derivative))
		}
	}
	return order
}

func (p *Proposal) names(columns []int) (list []string) {
	for _, c := range columns {
		list = append(list, p.schema.Inputs[c].Name)
	}
	return list
}

// additiveInputs lists the inputs, and flags for their blanks. One input alone has no need of an additive part.
// Dates stay out: past the last row their term would be level, and would claim to be known.
func (p *Proposal) additiveInputs() []string {
	terms := p.names(p.ofKind(frame.Numeric, frame.Categorical))
	for _, name := range p.names(p.flagged()) {
		terms = append(terms, spec.BlankFlag(name))
	}
	if len(terms) == 1 && len(p.schema.Used()) == 1 {
		return nil
	}
	return terms
}

// flagged lists the numbers that are blank often enough to tell whether that matters. Many
// idle flags would fit chance, so of many it keeps those where the target plainly differs.
func (p *Proposal) flagged() (columns []int) {
	const leastBlanks, many, plainly = 5, 10, 2.5
	mean, sd := stats.MeanSD(p.rows.Targets())
	scores := map[int]float64{}
	for _, c := range p.ofKind(frame.Numeric, frame.Temporal) {
		blanks, excess := 0.0, 0.0
		for i, v := range p.rows.Inputs.Column(c) {
			if math.IsNaN(v) {
				blanks, excess = blanks+1, excess+p.rows.Targets()[i]-mean
			}
		}
		if blanks >= leastBlanks {
			columns, scores[c] = append(columns, c), math.Abs(excess)/(sd*math.Sqrt(blanks))
		}
	}
	if len(columns) < many {
		return columns
	}
	return slices.DeleteFunc(columns, func(c int) bool { return scores[c] < plainly })
}
