package train

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
)

// checkFacts refuses exact facts that the fit cannot meet, as they contradict each other or exact rows.
func (d *draft) checkFacts(ctx context.Context) error {
	p := d.stated
	exact := slices.DeleteFunc(exactOnes(p), func(i int) bool { return p.Source[i].Kind != problem.Fact })
	if len(exact) == 0 {
		return nil
	}
	facts := p.Subset(exact)
	residuals, err := posterior.Residuals(ctx, d.Posterior, facts)
	if err != nil {
		return err
	}
	// Each is measured in its own prior sd, against the largest value so measured.
	size := 0.0
	for _, part := range []*problem.Problem{p.Subset(p.Sample(200)), facts} {
		for i, variance := range functional.Variances(p.Kernel, part.Set) {
			size = max(size, math.Abs(part.Values[i])/unitOf(variance))
		}
	}
	var broken []int
	for i, variance := range functional.Variances(p.Kernel, facts.Set) {
		if math.Abs(residuals[i])/unitOf(variance) > 1e-4*size {
			broken = append(broken, i)
		}
	}
	if broken == nil {
		return nil
	}
	return fault.Data("%s cannot hold exactly: they contradict each other, the exact rows or the kernel; "+
		"correct them, or give them an sd", d.name(facts, broken))
}

// unitOf is a prior sd, or 1 where a spline or a box leaves none.
func unitOf(variance float64) float64 {
	if variance > 0 {
		return math.Sqrt(variance)
	}
	return 1
}

func exactOnes(p *problem.Problem) []int {
	return slices.DeleteFunc(problem.Span(0, p.Len()), func(i int) bool { return p.Noise.Variance(i) > 0 })
}

// name names some observations for a message.
func (d *draft) name(p *problem.Problem, index []int) string {
	byKind := map[problem.Kind][]int{}
	for _, source := range problem.Pick(p.Source, index) {
		byKind[source.Kind] = append(byKind[source.Kind], int(source.Index))
	}
	var phrases []string
	if facts := byKind[problem.Fact]; facts != nil {
		phrases = append(phrases, d.NameFacts(facts))
	}
	if rows := byKind[problem.Row]; rows != nil {
		phrases = append(phrases, d.Rows.Lines(d.Schema.LineUnit, rows))
	}
	return cmp.Or(strings.Join(phrases, " and "), "gradients")
}
