package functional

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/quadrature"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// mostOrder is the most nodes on each side of a cell.
const mostOrder = 12

// grid stands for a function by its values at Gauss-Legendre nodes, and a polynomial through them in each cell.
// The mean of a weight times that polynomial is a weighted sum of the values. So the nodes need only follow the
// kernel, however narrow, rough or oscillating the weight is.
//
// Each side has so many cells, of length 1. Nodes are listed cell by cell.
type grid struct {
	dim, cells int
	// nodes are those of one side of a cell, and barycentric their weights in Lagrange's formula.
	nodes, barycentric []float64
	// fine is the rule that integrates a weight times the polynomial.
	fine, fineWeights []float64
}

func newGrid(side, dim int) *grid {
	g := &grid{dim: dim, cells: (side + mostOrder - 1) / mostOrder}
	order := (side + g.cells - 1) / g.cells
	g.nodes, _ = quadrature.Legendre(order)
	g.fine, g.fineWeights = quadrature.Legendre(order + 6)
	for j, x := range g.nodes {
		product := 1.0
		for _, other := range slices.Concat(g.nodes[:j], g.nodes[j+1:]) {
			product *= x - other
		}
		g.barycentric = append(g.barycentric, 1/product)
	}
	return g
}

func power(n, dim int) int { return int(math.Round(math.Pow(float64(n), float64(dim)))) }

func (g *grid) perCell() int { return power(len(g.nodes), g.dim) }
func (g *grid) size() int    { return power(g.cells*len(g.nodes), g.dim) }

// unit returns each coordinate of the nodes, in the unit cube. The last varies fastest.
func (g *grid) unit() [][]float64 {
	nodes, perCell, order := make([][]float64, g.dim), g.perCell(), len(g.nodes)
	for i := range g.size() {
		for d, cell, node := g.dim-1, i/perCell, i%perCell; d >= 0; d, cell, node = d-1, cell/g.cells, node/order {
			nodes[d] = append(nodes[d], (float64(cell%g.cells)+g.nodes[node%order])/float64(g.cells))
		}
	}
	return nodes
}

// basis sets dst to the Lagrange polynomials at a place in a cell.
func (g *grid) basis(dst []float64, x float64) {
	sum := 0.0
	for j, node := range g.nodes {
		if x == node {
			clear(dst)
			dst[j] = 1
			return
		}
		dst[j] = g.barycentric[j] / (x - node)
		sum += dst[j]
	}
	simd.Scale(dst, 1/sum)
}

// addOuter adds to dst the outer product of some vectors of one length, times a factor.
func addOuter(dst []float64, factor float64, vectors [][]float64) {
	if len(vectors) == 1 {
		simd.Axpy(dst, factor, vectors[0])
		return
	}
	size := len(dst) / len(vectors[0])
	for j, v := range vectors[0] {
		addOuter(dst[j*size:][:size], factor*v, vectors[1:])
	}
}

// track places a region on one side of a grid: at start + slope u, for one of its parameters u in [0, 1].
type track struct {
	parameter    int
	start, slope float64
}

// piece is a box in the parameters of a region, which lies in one cell.
type piece struct{ low, high []float64 }

func (p piece) split(parameter int, at float64) (below, above piece) {
	below, above = piece{p.low, slices.Clone(p.high)}, piece{slices.Clone(p.low), p.high}
	below.high[parameter], above.low[parameter] = at, at
	return below, above
}

// integrator finds the weights of one region on a grid.
type integrator struct {
	*grid
	region  Region
	tracks  []track
	weights []float64
	// mass is about the mean of |weight|, and unresolved how much of it the finest pieces disagreed on.
	mass, unresolved float64
	// tolerance is the share of the mass by which a piece may differ from its halves.
	tolerance float64
}

// weigh adds the weights of a region to dst. It reports whether its weight has a finite mean.
func (g *grid) weigh(dst []float64, r Region, tracks []track) bool {
	in := &integrator{grid: g, region: r, tracks: tracks, weights: dst}
	pieces := in.pieces()
	if r.Weight == nil {
		for _, p := range pieces {
			in.addPlain(p)
		}
		return true
	}
	samples := make([]sample, len(pieces))
	for k, p := range pieces {
		samples[k] = in.sample(p)
		in.mass += samples[k].mass
	}
	if !(in.mass < math.Inf(1)) {
		return false
	}
	// Halving finds a jump or a singular point on a line to 1e-11. Along a curve in a box it costs too much for that.
	depth, allowed := 32, 2e-3
	if in.tolerance = 1e-11; r.parameters() > 1 {
		depth, allowed, in.tolerance = 3, 0.1, 1e-7
	}
	for _, s := range samples {
		in.refine(s, depth)
	}
	return in.unresolved <= allowed*in.mass
}

// pieces cuts the region where it crosses from cell to cell. A weight has further cuts, so that no peak is missed.
func (in *integrator) pieces() []piece {
	count := in.region.parameters()
	pieces := []piece{{make([]float64, count), slices.Repeat([]float64{1}, count)}}
	for parameter := range count {
		var finer []piece
		cuts := in.cuts(parameter)
		for _, rest := range pieces {
			for _, at := range cuts {
				below, above := rest.split(parameter, at)
				finer, rest = append(finer, below), above
			}
			finer = append(finer, rest)
		}
		pieces = finer
	}
	return pieces
}

func (in *integrator) cuts(parameter int) (cuts []float64) {
	for _, t := range in.tracks {
		for edge := 1; edge < in.cells && t.parameter == parameter; edge++ {
			if u := (float64(edge) - t.start) / t.slope; u > 0 && u < 1 {
				cuts = append(cuts, u)
			}
		}
	}
	if least := []int{64, 4, 1}[min(in.region.parameters(), 3)-1]; in.region.Weight != nil && len(cuts) < least-1 {
		for k := 1; k < least; k++ {
			cuts = append(cuts, float64(k)/float64(least))
		}
	}
	slices.Sort(cuts)
	return slices.CompactFunc(cuts, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 })
}

// locate returns the weights of a piece's cell, and for each side the basis at each of the piece's fine nodes.
func (in *integrator) locate(p piece) (cell []float64, bases [][]float64) {
	index, order := 0, len(in.nodes)
	for _, t := range in.tracks {
		from, length := t.start+t.slope*p.low[t.parameter], t.slope*(p.high[t.parameter]-p.low[t.parameter])
		edge, basis := min(max(int(from+length/2), 0), in.cells-1), make([]float64, len(in.fine)*order)
		for k, u := range in.fine {
			in.basis(basis[k*order:][:order], from+u*length-float64(edge))
		}
		index, bases = index*in.cells+edge, append(bases, basis)
	}
	return in.weights[index*in.perCell():][:in.perCell()], bases
}

// addPlain adds a piece that has no weight. In a box, each side is then integrated by itself.
func (in *integrator) addPlain(p piece) {
	if in.region.Line {
		in.add(in.sample(p))
		return
	}
	cell, bases := in.locate(p)
	sums, order := make([][]float64, len(bases)), len(in.nodes)
	for d, basis := range bases {
		sums[d] = make([]float64, order)
		for k, w := range in.fineWeights {
			simd.Axpy(sums[d], w*(p.high[d]-p.low[d]), basis[k*order:][:order])
		}
	}
	addOuter(cell, 1, sums)
}

// sample is the fine rule on a piece, times the region's weight. The last parameter varies fastest.
type sample struct {
	piece
	weights   []float64
	sum, mass float64
}

func (in *integrator) sample(p piece) sample {
	count, n := len(p.low), power(len(in.fine), len(p.low))
	s, nodes := sample{piece: p, weights: slices.Repeat([]float64{1}, n)}, make([][]float64, count)
	for d := range nodes {
		run, length := power(len(in.fine), count-1-d), p.high[d]-p.low[d]
		nodes[d] = make([]float64, n)
		for i := range n {
			k := i / run % len(in.fine)
			nodes[d][i], s.weights[i] = p.low[d]+length*in.fine[k], s.weights[i]*length*in.fineWeights[k]
		}
	}
	in.region.weigh(s.weights, nodes)
	for _, w := range s.weights {
		s.sum, s.mass = s.sum+w, s.mass+math.Abs(w)
	}
	return s
}

// refine adds a sample's halves, once they agree with it.
func (in *integrator) refine(s sample, depth int) {
	if s.mass <= 1e-3*in.tolerance*in.mass {
		return
	}
	parameter := depth % len(s.low)
	below, above := s.split(parameter, (s.low[parameter]+s.high[parameter])/2)
	halves := []sample{in.sample(below), in.sample(above)}
	gap := math.Abs(halves[0].sum + halves[1].sum - s.sum)
	for _, half := range halves {
		if gap > in.tolerance*in.mass && depth > 0 && gap < math.Inf(1) {
			in.refine(half, depth-1)
		} else {
			in.add(half)
			in.unresolved += gap / 2
		}
	}
}

func (in *integrator) add(s sample) {
	cell, bases := in.locate(s.piece)
	if !in.region.Line {
		in.contract(cell, s.weights, bases)
		return
	}
	vectors, order := make([][]float64, len(bases)), len(in.nodes)
	for k, w := range s.weights {
		for d, basis := range bases {
			vectors[d] = basis[k*order:][:order]
		}
		addOuter(cell, w, vectors)
	}
}

// contract adds to a cell the sum over a box's fine nodes, one side at a time.
func (in *integrator) contract(cell, weights []float64, bases [][]float64) {
	order, run := len(in.nodes), len(weights)/len(in.fine)
	inner := make([]float64, len(cell)/order)
	for k := range in.fine {
		basis := bases[0][k*order:][:order]
		if len(bases) == 1 {
			simd.Axpy(cell, weights[k], basis)
			continue
		}
		clear(inner)
		in.contract(inner, weights[k*run:][:run], bases[1:])
		for j, b := range basis {
			simd.Axpy(cell[j*len(inner):][:len(inner)], b, inner)
		}
	}
}

// parameters is the dimension of the region itself.
func (r Region) parameters() int {
	if r.Line {
		return 1
	}
	return len(r.Columns)
}

// place returns the points at some values of the parameters, with the Extra columns after the inputs.
func (r Region) place(nodes [][]float64, count int) kernel.Points {
	points := NewPoints(count, len(r.Point)+len(r.Extra))
	for c, value := range slices.Concat(r.Point, r.Extra) {
		simd.Affine(points.Column(c), points.Column(c), value, 1)
	}
	for d, c := range r.Columns {
		column := points.Column(c)
		for i, u := range nodes[min(d, len(nodes)-1)] {
			column[i] = r.Low[d] + u*(r.High[d]-r.Low[d])
		}
	}
	return points
}

// weigh multiplies the weights of some nodes by the region's own.
func (r Region) weigh(weights []float64, nodes [][]float64) {
	if r.Weight != nil {
		factors := make([]float64, len(weights))
		r.Weight.Evaluate(factors, r.place(nodes, len(weights)))
		simd.Mul(weights, weights, factors)
	}
}
