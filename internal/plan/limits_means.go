package plan

// Measures is the feature that the rows are means, as messages name it.
const Measures = "measures"

// The limits on taking means. Work is counted in values of the kernel, of some nanoseconds each.
const (
	// LearningBlock is about the size of the last blocks that learning takes.
	LearningBlock = 1000
	// CheapMeansWork is what a fit spends to take its means to rounding.
	CheapMeansWork = 2e7
	// mostSharedNodes bounds the cost of a prediction, which takes the kernel at every node.
	mostSharedNodes = 5200
	// mostSharedWeights bounds the rows times the nodes, of which a model holds two arrays.
	mostSharedWeights = 20_000_000
	// MostSeparateMeans is the most facts that each get a rule of up to 4,096 nodes to itself.
	MostSeparateMeans = 4
	// ManyInputs is the number from which a mean's own quadrature error is worth counting in its sd.
	ManyInputs = 4
)

// FirstMeansWork is that of one step of learning, while every form of kernel and every start is tried.
func FirstMeansWork(means int) float64 { return 4e3 * float64(min(max(means, 50), FewRows)) }

// LearnedMeansWork is that of one block in a later step.
func LearnedMeansWork(means int) float64 { return 2e4 * float64(min(max(means, 100), LearningBlock)) }

// MostMeansWork is what a fit spends to take its means to well within their noise: at most some seconds.
func MostMeansWork(means int) float64 { return 5e5 * float64(min(max(means, 200), 4000)) }

// SharedNodes returns the most nodes that so many means may share, or 0 under a solver that keeps only some rows.
func (j Job) SharedNodes(means int) int {
	if j.Solver == Sparse || j.Streamed > 0 || means > MostInverted {
		return 0
	}
	return int(min(mostSharedNodes, min(mostSharedWeights, j.Memory/48)/int64(max(means, 1))))
}

// Lattices lists the prime numbers of nodes that a replicate of an average over many inputs may have. They are fewer
// where each node is costly: under many observations or inputs, or where a mean needs a variance.
func Lattices(observations, inputs int, withVariance bool) []int {
	switch {
	case observations <= FewRows && inputs <= 20:
		return []int{4093, 65521}
	case observations <= MostInverted && !withVariance:
		return []int{8191}
	}
	return []int{1021}
}
