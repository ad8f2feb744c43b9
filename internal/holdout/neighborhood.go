package holdout

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/nearby"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// geometry is where a problem's rows lie, in learned lengths.
type geometry struct {
	points   kernel.Points
	rows     []int // of each point
	metric   []simd.Axis
	searcher *nearby.Searcher
}

// distance is that from point i of a list to the geometry's point j.
func (g *geometry) distance(from kernel.Points, i, j int) float64 {
	squared := 0.0
	for _, axis := range g.metric {
		gap := from.At(i, axis.Column) - g.points.At(j, axis.Column)
		squared += axis.Weight * min(gap*gap, axis.Cap)
	}
	return math.Sqrt(squared)
}

// within lists the nearest points, up to a number, that lie within a radius of point i of a list.
func (g *geometry) within(from kernel.Points, i int, radius float64, most int) []int {
	for count := min(16, most); ; count = min(4*count, most) {
		near := slices.DeleteFunc(g.searcher.Nearest(nil, from, i, count, g.points.Len), func(j int) bool {
			return g.distance(from, i, j) > radius
		})
		if len(near) < count || count == most {
			return near
		}
	}
}

// widen changes the scheme where rows lie much closer to one another than to the points
// between them, as in clusters or on survey lines. Each row then loses the rows within
// a distance that is drawn from those of such points to their nearest rows.
func (s *Scheme) widen(ctx context.Context, u *compile.Setup, rows dataset.Rows, p *problem.Problem) error {
	const leastRows, leastRatio = 16, 1.5
	index := p.Rows()
	if len(index) < leastRows {
		return nil
	}
	g := &geometry{points: functional.Gather(p.Set.Locations(), index), rows: p.RowsOf(index), metric: p.Metric()}
	tree, err := nearby.New(ctx, g.points, g.metric)
	if err != nil {
		return err
	}
	g.searcher = tree.Searcher()
	tested := problem.Spaced(problem.Span(0, len(index)), plan.Probes)
	most := min(len(index)/5, plan.MostInNeighborhood)
	gaps := g.gaps(u, rows, tested)
	spacing := g.spacing(tested, s.Labels)
	if len(gaps) < plan.Probes/4 || !(stats.Median(gaps) > leastRatio*spacing) {
		return nil
	}
	labels, compact := g.clusters(s.Labels, stats.Median(gaps))
	if s.Labels = labels; compact {
		s.Kind = Clusters
		return nil
	}
	points := make([]int, rows.Len())
	for i, row := range g.rows {
		points[row] = i
	}
	s.Kind, s.around = Neighborhoods, func(row int) []int {
		return problem.Pick(g.rows, g.within(g.points, points[row], gaps[row%len(gaps)], most))
	}
	return ctx.Err()
}

// spacing is the median distance from some points to the nearest at another setting.
func (g *geometry) spacing(tested, labels []int) float64 {
	sizes, distances := make([]int, len(labels)), []float64{}
	for _, row := range g.rows {
		sizes[labels[row]]++
	}
	for _, i := range tested {
		label, least := labels[g.rows[i]], math.Inf(1)
		for _, j := range g.searcher.Nearest(nil, g.points, i, min(sizes[label], plan.MostInNeighborhood)+1, g.points.Len) {
			if labels[g.rows[j]] != label {
				least = min(least, g.distance(g.points, i, j))
			}
		}
		distances = append(distances, least)
	}
	return stats.Median(distances)
}

// gaps returns the distances from points between the rows to their nearest rows. It passes over
// a void so wide that a ball of that size about a row holds a quarter of all, as between two clouds of data.
func (g *geometry) gaps(u *compile.Setup, rows dataset.Rows, tested []int) (gaps []float64) {
	probes := u.Prior.Quantities(functional.At(g.probes(u, rows))).Set.Locations()
	for i := range probes.Len {
		for _, j := range g.searcher.Nearest(nil, probes, i, 1, g.points.Len) {
			gaps = append(gaps, g.distance(probes, i, j))
		}
	}
	var reaches []float64
	for _, i := range problem.Spaced(tested, 9) {
		reach := 0.0
		for _, j := range g.searcher.Nearest(nil, g.points, i, min(g.points.Len/4+1, 2000), g.points.Len) {
			reach = max(reach, g.distance(g.points, i, j))
		}
		reaches = append(reaches, reach)
	}
	widest := stats.Median(reaches)
	return slices.DeleteFunc(gaps, func(gap float64) bool { return !(gap <= widest) })
}

// probes returns points on chords between rows. Each chord goes to a row among the nearer half, so as to
// follow a curved cloud. Categories and flags keep one end's value, and whole numbers stay whole.
func (g *geometry) probes(u *compile.Setup, rows dataset.Rows) kernel.Points {
	rng := rand.New(rand.NewPCG(0, 0))
	starts, ends, shares := make([]int, plan.Probes), make([]int, plan.Probes), make([]float64, plan.Probes)
	for k := range starts {
		start, others := rng.IntN(g.points.Len), make([]int, 15)
		for o := range others {
			others[o] = rng.IntN(g.points.Len)
		}
		slices.SortStableFunc(others, func(a, b int) int {
			return cmp.Compare(g.distance(g.points, start, a), g.distance(g.points, start, b))
		})
		starts[k], ends[k], shares[k] = g.rows[start], g.rows[others[6]], 0.2+0.6*rng.Float64()
	}
	probes, far := u.Fill(functional.Gather(rows.Inputs, starts)), u.Fill(functional.Gather(rows.Inputs, ends))
	for _, c := range u.Schema.Used() {
		values := rows.Inputs.Column(c)[:min(rows.Len(), plan.CheckedRows)]
		if _, distinct := labelsOf(values); distinct <= 2 || u.Schema.Inputs[c].Kind == frame.Categorical {
			continue
		}
		column, rounded := probes.Column(c), whole(values)
		for k, end := range far.Column(c) {
			if column[k] += shares[k] * (end - column[k]); rounded {
				column[k] = math.Round(column[k])
			}
		}
	}
	return probes
}

// clusters joins the groups of rows that lie well within a gap of one another. It reports whether the results
// are compact: each no wider than a gap or two. If they would be too few to learn without, it keeps the labels.
func (g *geometry) clusters(labels []int, gap float64) (joined []int, compact bool) {
	const fewest, links = 5, 12
	if g.points.Len > plan.MostGroupedRows {
		return labels, false
	}
	joined = slices.Clone(labels)
	root := func(row int) int {
		for joined[row] != row {
			joined[row], row = joined[joined[row]], joined[row]
		}
		return row
	}
	for i, row := range g.rows {
		for _, j := range g.within(g.points, i, 0.7*gap, links) {
			a, b := root(row), root(g.rows[j])
			joined[max(a, b)] = min(a, b)
		}
	}
	first, sizes, largest, wide := map[int]int{}, map[int]int{}, 0, 0
	for row := range joined {
		joined[row] = root(row)
	}
	for i, row := range g.rows {
		label := joined[row]
		if sizes[label]++; sizes[label] == 1 {
			first[label] = i
		}
		if largest = max(largest, sizes[label]); g.distance(g.points, i, first[label]) > 2*gap {
			wide++
		}
	}
	if len(sizes) < fewest || 2*largest > g.points.Len {
		return labels, false
	}
	return joined, 5*wide < g.points.Len && 2*len(sizes) <= g.points.Len
}

// neighborhoods returns a fold for each of the first tested rows.
func (s *Scheme) neighborhoods(p *problem.Problem, tested []int) (folds []solve.Fold) {
	tested = tested[:min(len(tested), plan.MostNeighborhoods)]
	around, needed := make([][]int, len(tested)), make([]bool, len(s.Labels))
	for k, row := range p.RowsOf(tested) {
		around[k] = append([]int{row}, slices.DeleteFunc(s.around(row), func(other int) bool { return other == row })...)
		for _, other := range around[k] {
			needed[other] = true
		}
	}
	members := observationsBy(p, problem.Span(0, len(s.Labels)), needed)
	for _, rows := range around {
		fold := solve.Fold{Tested: 1}
		for _, row := range rows {
			fold.Out = append(fold.Out, members[row]...)
		}
		folds = append(folds, fold)
	}
	return folds
}
