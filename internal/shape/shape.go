// Package shape makes a fit obey bounds on its value and slopes over a box. It
// is a cutting-plane method: it searches for the worst violations, constrains the
// fit at those points, and repeats until the search finds none.
package shape

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/kernel"
)

// Rule is Sign times a value or slope >= Bound, give or take Tolerance.
type Rule struct {
	Derivative             []int
	Sign, Bound, Tolerance float64
}

// Range is one side of the box. Whole restricts it to whole numbers, as for the levels of a category.
type Range struct {
	Low, High float64
	Whole     bool
}

// Shape is rules that hold over a box.
type Shape struct {
	Rules []Rule
	Box   []Range
	Prior *problem.Prior
	Rows  kernel.Points // near which a fit has most of its detail
}

// Breach is the largest violation that remains of a rule, in units of its tolerance.
type Breach struct {
	Rule int
	Size float64
}

const (
	mostRounds      = 80
	mostConstraints = 3000
)

// Impose returns the posterior's maximum under the rules, which is the posterior
// itself if that obeys them. If they cannot all be met, it also returns the worst breach.
func (s *Shape) Impose(ctx context.Context, free *posterior.Exact, seed uint64) (posterior.Posterior, *Breach, error) {
	var (
		post   posterior.Posterior = free
		breach *Breach
	)
	held := make([][][]float64, len(s.Rules)) // for each rule, the points at which it is imposed
	rng, report := rand.New(rand.NewPCG(seed, 3)), progress.Stage(ctx, "shaping")
	for round, clean := 0, 0; round < mostRounds && clean < 3; round++ {
		breach = nil
		count := 0
		for r := range s.Rules {
			found, worst, err := s.search(ctx, post, s.Rules[r], held[r], rng)
			if err != nil {
				return nil, nil, err
			}
			if len(found) > 0 && (breach == nil || worst > breach.Size) {
				breach = &Breach{r, worst}
			}
			held[r] = append(held[r], found...)
			count += len(held[r])
		}
		if breach == nil {
			clean++
			continue
		}
		clean = 0
		if count > mostConstraints {
			break
		}
		// A fit that meets a rule exactly at some points can violate it between them. Where
		// that persists, as it does among many inputs, the bounds are tightened by a growing margin.
		margin := 0.0
		if round >= 8 {
			margin = min(math.Pow(1.6, float64(round-8)), 1000)
		}
		var err error
		if post, err = s.restrict(ctx, free, held, margin); err != nil {
			return nil, nil, err
		}
		report(1 - math.Pow(0.9, float64(round+1)))
	}
	return post, breach, nil
}

// restrict constrains each rule at its points, and keeps only those that bind.
func (s *Shape) restrict(
	ctx context.Context, free *posterior.Exact, held [][][]float64, margin float64,
) (posterior.Posterior, error) {
	var (
		sets                      []functional.Set
		signs, bounds, tolerances []float64
		rules                     []int
	)
	for r, rule := range s.Rules {
		sets = append(sets, rule.at(held[r], len(s.Box)))
		room := margin
		if rule.Derivative == nil {
			room /= 10
		}
		for range held[r] {
			rules, signs = append(rules, r), append(signs, rule.Sign)
			bounds, tolerances = append(bounds, rule.Bound+room*rule.Tolerance), append(tolerances, rule.Tolerance)
		}
	}
	q := s.Prior.Quantities(functional.Concat(sets...))
	for j, offset := range q.Offset {
		bounds[j] -= signs[j] * offset
	}
	shaped, binding, err := free.Restrict(ctx, q, signs, bounds, tolerances)
	if err != nil {
		return nil, err
	}
	if all := slices.Concat(held...); len(all) > 300 { // Inactive constraints are cheap while few, and prevent cycling.
		clear(held)
		for _, j := range binding {
			held[rules[j]] = append(held[rules[j]], all[j])
		}
	}
	return shaped, nil
}

// at returns the rule's value or slope at some points.
func (r Rule) at(points [][]float64, dim int) functional.Set {
	p := functional.NewPoints(len(points), dim)
	for i, point := range points {
		for c, v := range point {
			p.Column(c)[i] = v
		}
	}
	p.Derivative = r.Derivative
	return functional.At(p)
}

// probe is a point, and by how many tolerances the fit breaks a rule there.
type probe struct {
	point []float64
	size  float64
}

func (s *Shape) measure(ctx context.Context, post posterior.Posterior, rule Rule, points [][]float64) ([]probe, error) {
	q := s.Prior.Quantities(rule.at(points, len(s.Box)))
	means, _, err := post.Predict(ctx, q, false)
	probes := make([]probe, len(means))
	for i, mean := range means {
		if q.Offset != nil {
			mean += q.Offset[i]
		}
		probes[i] = probe{points[i], (rule.Bound - rule.Sign*mean) / rule.Tolerance}
		if math.IsNaN(mean) || math.IsInf(mean, 0) { // a formula has no value there
			probes[i].size = math.Inf(-1)
		}
	}
	return probes, err
}

// search tries points all over the box, near the rows and near the constraints,
// and climbs from the worst. It returns those that break the rule, and the largest breach.
func (s *Shape) search(
	ctx context.Context, post posterior.Posterior, rule Rule, held [][]float64, rng *rand.Rand,
) (found [][]float64, worst float64, err error) {
	dim := len(s.Box)
	points, climbers := make([][]float64, min(4000*dim, 24_000)), min(40*dim, 300)
	for i := range points {
		switch {
		case i%3 == 1 && s.Rows.Len > 0:
			points[i] = s.near(functional.Point(s.Rows, rng.IntN(s.Rows.Len)), 0.3*rng.Float64()*rng.Float64(), rng)
			for _, c := range rule.Derivative {
				points[i][c] = s.Box[c].random(rng)
			}
		case i%3 == 2 && len(held) > 0:
			points[i] = s.near(held[rng.IntN(len(held))], 0.3*rng.Float64()*rng.Float64(), rng)
		default:
			for _, side := range s.Box {
				points[i] = append(points[i], side.random(rng))
			}
		}
	}
	probes, err := s.measure(ctx, post, rule, points)
	if err != nil {
		return nil, 0, err
	}
	probes = s.apart(probes, climbers, 0.02*float64(dim))
	for step := 0.2; step > 0.002; step *= 0.85 {
		points = points[:0]
		for range 3 {
			for _, p := range probes {
				points = append(points, s.near(p.point, step, rng))
			}
		}
		tried, err := s.measure(ctx, post, rule, points)
		if err != nil {
			return nil, 0, err
		}
		for i, p := range tried {
			if p.size > probes[i%len(probes)].size {
				probes[i%len(probes)] = p
			}
		}
	}
	for _, p := range s.apart(probes, climbers, 0.002*float64(dim)) {
		if p.size > 1 {
			found, worst = append(found, p.point), max(worst, p.size)
		}
	}
	return found, worst, nil
}

// apart keeps at most count of the worst probes, no two within a gap, in widths of the box.
func (s *Shape) apart(probes []probe, count int, gap float64) (kept []probe) {
	slices.SortStableFunc(probes, func(a, b probe) int { return cmp.Compare(b.size, a.size) })
	for _, p := range probes[:min(len(probes), 20*count)] {
		crowded := slices.ContainsFunc(kept, func(other probe) bool {
			squared := 0.0
			for c, side := range s.Box {
				d := (p.point[c] - other.point[c]) / cmp.Or(side.High-side.Low, 1)
				squared += d * d
			}
			return squared < gap*gap
		})
		if !crowded {
			if kept = append(kept, p); len(kept) == count {
				break
			}
		}
	}
	return kept
}

func (r Range) random(rng *rand.Rand) float64 {
	if r.Whole {
		return r.Low + float64(rng.IntN(int(r.High-r.Low)+1))
	}
	// Drawing from a wider range and clipping puts some points on the faces.
	return min(max(r.Low+(1.1*rng.Float64()-0.05)*(r.High-r.Low), r.Low), r.High)
}

// near moves about half of a point's coordinates, by a step in widths of the box.
func (s *Shape) near(point []float64, step float64, rng *rand.Rand) []float64 {
	moved, always := slices.Clone(point), rng.IntN(len(point))
	for c, side := range s.Box {
		switch {
		case side.Whole && rng.Float64() < step:
			moved[c] = side.random(rng)
		case !side.Whole && (c == always || rng.IntN(2) == 0):
			moved[c] = min(max(point[c]+step*rng.NormFloat64()*(side.High-side.Low), side.Low), side.High)
		}
	}
	return moved
}
