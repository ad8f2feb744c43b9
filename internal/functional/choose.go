package functional

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/kernel"
)

// Demand says how well to take some means, and at what cost. An error is the mean square, under the prior, of what a
// rule misses. Work is counted in values of the kernel.
type Demand struct {
	Kernel kernel.Kernel
	// Lift returns what functionals ask of the kernel, and their values under the prior model if there is one.
	Lift func(Set) (lifted Set, offsets []float64)
	// Block is the most means whose covariance is taken at one time.
	Block int
	// Up to CheapWork, a rule is refined until its error is at most the share Fine of a mean's own variance.
	CheapWork, Fine float64
	// Past that and up to MostWork, it is refined until its error is at most Enough.
	MostWork, Enough float64
	// MostShared bounds the nodes of a shared rule.
	MostShared int
}

// MostSide is the finest that a rule can be.
const MostSide = 1536

// sides lists those that a rule can have.
var sides = []int{
	2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 30, 36, 48, 60, 72, 96, 144, 192, 288, 384, 576, 768, 1152, MostSide,
}

// mostOwn is the most nodes of a region's own.
const mostOwn = 2304

// productsPerValue is the multiplications in a matrix product that take as long as one value of a kernel.
const productsPerValue = 75

// Choose returns the cheapest rule that meets a demand, or else the best that it affords, with its error. That is
// measured on a few of the regions, against a far finer rule.
func (all *Regions) Choose(ctx context.Context, d Demand) (best Rule, least float64, err error) {
	j := all.newJudge(d)
	best, least = Rule{Side: sides[0]}, math.Inf(1)
	for k, rule := range all.rules(d) {
		work := all.Work(rule, d.Block)
		if k > 0 && (work > d.MostWork || work > d.CheapWork && least <= d.Enough) || least <= d.Fine*j.size {
			break
		}
		if err := ctx.Err(); err != nil {
			return best, least, err
		}
		if missed := j.missed(rule); missed < least/2 { // a smaller gain may be only rounding
			best, least = rule, missed
		}
	}
	return best, least, nil
}

// rules lists those that are possible, the cheapest first.
func (all *Regions) rules(d Demand) (rules []Rule) {
	const mostSharedSides = 3
	canShare := !slices.ContainsFunc(all.frames, func(f Region) bool { return len(f.Columns) > mostSharedSides })
	for _, side := range sides {
		if !slices.ContainsFunc(all.List, func(r Region) bool { return r.ownNodes(side) > mostOwn }) {
			rules = append(rules, Rule{Side: side})
		}
		if canShare && all.sharedNodes(side) <= float64(d.MostShared) {
			rules = append(rules, Rule{true, side})
		}
	}
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(all.Work(a, d.Block), all.Work(b, d.Block)) })
	return rules
}

func (r Region) ownNodes(side int) float64 {
	if r.OnLattice() {
		return float64(latticeNodes * side)
	}
	return math.Pow(float64(side), float64(r.parameters()))
}

func (all *Regions) sharedNodes(side int) (nodes float64) {
	for _, frame := range all.frames {
		nodes += math.Pow(float64(side), float64(len(frame.Columns)))
	}
	return nodes
}

// Nodes counts those that a rule takes in all.
func (all *Regions) Nodes(rule Rule) (nodes float64) {
	if rule.Shared {
		return all.sharedNodes(rule.Side)
	}
	for _, r := range all.List {
		nodes += r.ownNodes(rule.Side)
	}
	return nodes
}

// Work is that of the covariance of one block.
func (all *Regions) Work(rule Rule, block int) float64 {
	n, nodes := float64(min(block, len(all.List))), all.Nodes(rule)
	if rule.Shared {
		return nodes*nodes + n*nodes*(nodes+n/2)/productsPerValue
	}
	nodes *= n / float64(len(all.List))
	return nodes * nodes // half the pairs, each of which is then weighted and added by itself
}

// judge measures the errors of rules.
type judge struct {
	Demand
	probes    *Regions
	reference Set
	offsets   []float64
	variances []float64
	size      float64 // their mean size
}

func (all *Regions) newJudge(d Demand) *judge {
	const probes = 4
	var index []int
	for i, frame := range all.frameOf {
		if frame >= 0 {
			index = append(index, i)
		}
	}
	// The largest regions are the hardest, so the probes run from those to the middle ones.
	slices.SortStableFunc(index, func(a, b int) int { return cmp.Compare(all.extent(b), all.extent(a)) })
	picked := make([]int, min(probes, len(index)))
	for k := range picked {
		picked[k] = index[max(k, k*len(index)/(2*probes))]
	}
	j := &judge{Demand: d, probes: all.subset(picked)}
	for k := range picked {
		fine, _ := j.probes.subset([]int{k}).Means(Rule{Side: j.probes.List[k].referenceSide(len(index))})
		j.reference = Concat(j.reference, fine)
	}
	j.reference, j.offsets = d.Lift(j.reference)
	j.variances = Variances(d.Kernel, j.reference)
	for _, variance := range j.variances {
		j.size += math.Abs(variance) / float64(len(picked))
	}
	return j
}

// extent is the squared length of a region's diagonal, in the sides of its frame.
func (all *Regions) extent(i int) (square float64) {
	r, frame := all.List[i], all.frames[all.frameOf[i]]
	for d := range r.Columns {
		share := (r.High[d] - r.Low[d]) / cmp.Or(frame.High[d]-frame.Low[d], 1)
		square += share * share
	}
	return square
}

// referenceSide is one that no rule has, so that none is judged against itself. Few means on one input can show
// little detail.
func (r Region) referenceSide(means int) int {
	switch count := r.parameters(); {
	case r.OnLattice():
		return 1500
	case count == 1 && (len(r.Columns) > 1 || means <= 100):
		return 660
	default:
		return []int{2040, 54, 14, 7, 5, 4}[count-1]
	}
}

// missed returns the mean error of a rule on the probes.
func (j *judge) missed(rule Rule) (mean float64) {
	set, _ := j.probes.Means(rule)
	set, offsets := j.Lift(set)
	cross := dense.New(1, 1)
	for i, variance := range Variances(j.Kernel, set) {
		Covariance{j.Kernel, j.reference, set}.Fill(cross, i, i)
		missed := math.Abs(variance - 2*cross.Data[0] + j.variances[i])
		if offsets != nil {
			missed += (offsets[i] - j.offsets[i]) * (offsets[i] - j.offsets[i])
		}
		mean += missed / float64(set.Len)
	}
	return mean
}
