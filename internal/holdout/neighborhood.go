package holdout

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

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

// geometry is where a problem's rows lie, under some metric.
type geometry struct {
	points   kernel.Points
	rows     []int // of each point
	metric   []simd.Axis
	searcher *nearby.Searcher
	// lift takes points of the inputs to such coordinates.
	lift func(kernel.Points) kernel.Points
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

// widen changes the scheme where rows lie much closer to one another than to the points between them, as in
// clusters or on survey lines. It measures in learned lengths, and then in the inputs' own sds, since a
// few clusters or lines cannot show how fast the function varies between them.
func (s *Scheme) widen(ctx context.Context, u *compile.Setup, rows dataset.Rows, p *problem.Problem) error {
	const leastRows = 10
	index := p.Rows()
	if len(index) < leastRows {
		return nil
	}
	// The rows' own order makes the scheme the same under every solver.
	slices.SortFunc(index, func(i, j int) int { return int(p.Source[i].Index - p.Source[j].Index) })
	learned := &geometry{
		points: functional.Gather(p.Set.Locations(), index), rows: p.RowsOf(index), metric: p.Metric(),
		lift: func(x kernel.Points) kernel.Points { return u.Prior.Quantities(functional.At(x)).Set.Locations() },
	}
	if done, err := s.widenIn(ctx, learned, u, rows); done || err != nil || len(index) > plan.CheckedRows {
		return err
	}
	plain := &geometry{
		points: u.Fill(functional.Gather(rows.Inputs, learned.rows)), rows: learned.rows,
		lift: func(x kernel.Points) kernel.Points { return x },
	}
	for _, c := range u.Schema.Used() {
		if in := u.Schema.Inputs[c]; in.Kind != frame.Categorical {
			axis := simd.Axis{Column: c, Weight: 1 / (in.Scale * in.Scale), Cap: math.MaxFloat64}
			plain.metric = append(plain.metric, axis)
		}
	}
	if len(plain.metric) < len(u.Schema.Used()) {
		return nil
	}
	_, err := s.widenIn(ctx, plain, u, rows)
	return err
}

// widenIn reports whether it changed the scheme. Unless it finds clusters, each row loses
// the rows within a distance that is drawn from those of points between them to their nearest rows.
func (s *Scheme) widenIn(ctx context.Context, g *geometry, u *compile.Setup, rows dataset.Rows) (bool, error) {
	// Among more inputs than a map has, chords leave a thin cloud of rows though no new row would.
	const mapInputs, leastOnMap, leastElsewhere = 3, 1.5, 5
	leastRatio := leastOnMap
	if numbers(u.Schema) > mapInputs {
		leastRatio = leastElsewhere
	}
	tree, err := nearby.New(ctx, g.points, g.metric)
	if err != nil {
		return false, err
	}
	g.searcher = tree.Searcher()
	tested := problem.Spaced(problem.Span(0, g.points.Len), plan.Probes)
	spacing := g.spacing(tested, s.Labels)
	probes := g.probes(u, rows)
	gaps, kept := g.gaps(g.lift(probes), tested, spacing)
	if len(gaps) < plan.Probes/4 || !(stats.Median(gaps) > leastRatio*spacing) {
		return false, nil
	}
	s.between = functional.Gather(probes, kept)
	labels, compact := g.clusters(s.Labels, spacing, stats.Median(gaps))
	if s.Labels = labels; compact && g.spacing(tested, labels) > stats.Median(gaps)/2 {
		s.Kind = Clusters
		return true, nil
	}
	points, most := make([]int, rows.Len()), min(g.points.Len/3, plan.MostInNeighborhood)
	for i, row := range g.rows {
		points[row] = i
	}
	s.Kind, s.around = Neighborhoods, func(row int) []int {
		return problem.Pick(g.rows, g.within(g.points, points[row], gaps[row%len(gaps)], most))
	}
	return true, ctx.Err()
}

// numbers counts the inputs in use that are neither categories nor dates.
func numbers(schema *dataset.Schema) int {
	return len(slices.DeleteFunc(schema.Used(), func(c int) bool { return schema.Inputs[c].Kind != frame.Numeric }))
}

// spacing is the median distance from some points to the nearest at another setting.
func (g *geometry) spacing(tested, labels []int) float64 {
	sizes, distances := make([]int, len(labels)), []float64{}
	for _, row := range g.rows {
		sizes[labels[row]]++
	}
	for _, i := range tested {
		label, least := labels[g.rows[i]], math.Inf(1)
		count := min(sizes[label], plan.MostInNeighborhood) + 1
		for _, j := range g.searcher.Nearest(nil, g.points, i, count, g.points.Len) {
			if labels[g.rows[j]] != label {
				least = min(least, g.distance(g.points, i, j))
			}
		}
		distances = append(distances, least)
	}
	return stats.Median(distances)
}

// gaps returns the distances from some points to their nearest rows, and lists those points. It passes over
// a void so wide that a ball of that size about a row holds a quarter of all, as between two clouds of data.
// Clouds that are mere specks beside the void are clusters, however few.
func (g *geometry) gaps(probes kernel.Points, tested []int, spacing float64) (gaps []float64, kept []int) {
	const speck, speckRows = 20, 100
	for i := range probes.Len {
		for _, j := range g.searcher.Nearest(nil, probes, i, 1, g.points.Len) {
			gaps = append(gaps, g.distance(probes, i, j))
		}
	}
	if g.points.Len <= speckRows && stats.Median(gaps) > speck*spacing {
		return gaps, problem.Span(0, len(gaps))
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
	kept = slices.DeleteFunc(problem.Span(0, len(gaps)), func(i int) bool { return !(gaps[i] <= widest) })
	return problem.Pick(gaps, kept), kept
}

// probes returns points on chords between rows. Each chord goes to a row among the nearer half, so as to
// follow a curved cloud. Categories and flags keep one end's value, and whole numbers stay whole.
func (g *geometry) probes(u *compile.Setup, rows dataset.Rows) kernel.Points {
	rng := rand.New(rand.NewPCG(0, 0))
	starts, ends, shares := make([]int, plan.Probes), make([]int, plan.Probes), make([]float64, plan.Probes)
	for k := range starts {
		start, others, distances := rng.IntN(g.points.Len), make([]int, 15), make([]float64, 15)
		for o := range others {
			others[o] = rng.IntN(g.points.Len)
			distances[o] = g.distance(g.points, start, others[o])
		}
		order := make([]int, len(others))
		floats.ArgsortStable(distances, order)
		starts[k], ends[k], shares[k] = g.rows[start], g.rows[others[order[6]]], 0.2+0.6*rng.Float64()
	}
	probes, far := u.Fill(functional.Gather(rows.Inputs, starts)), u.Fill(functional.Gather(rows.Inputs, ends))
	for _, c := range u.Schema.Used() {
		values := rows.Inputs.Column(c)[:min(rows.Len(), plan.CheckedRows)]
		if !exceeds(values, 2) || u.Schema.Inputs[c].Kind == frame.Categorical {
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

// exceeds reports whether there are more than so many distinct values, of which every blank is one.
func exceeds(values []float64, count int) bool {
	var seen []float64
	for i := 0; i < len(values) && len(seen) <= count; i++ {
		if !slices.Contains(seen, values[i]) {
			seen = append(seen, values[i])
		}
	}
	return len(seen) > count
}

// clusters joins the groups of rows that lie well within a gap of one another. It reports whether the results
// are compact: each no wider than a gap or two. If they would be too few to learn without, it keeps the labels.
func (g *geometry) clusters(labels []int, spacing, gap float64) (joined []int, compact bool) {
	const fewest, links = 3, 12
	if g.points.Len > plan.MostGroupedRows {
		return labels, false
	}
	joined = slices.Clone(labels)
	reach := min(0.7*gap, max(math.Sqrt(spacing*gap), 4*spacing))
	root := func(row int) int {
		for joined[row] != row {
			joined[row], row = joined[joined[row]], joined[row]
		}
		return row
	}
	for i, row := range g.rows {
		for _, j := range g.within(g.points, i, reach, links) {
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
		others := slices.DeleteFunc(s.around(row), func(other int) bool { return other == row })
		around[k] = append([]int{row}, others...)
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
