package plan

// Measures is the feature that the rows are means, as messages name it.
const Measures = "measures"

// The limits on taking means. Work is counted in values of the kernel, of some nanoseconds each.
const (
	// FirstMeansWork is that of one step of learning, while every form of kernel and every start is tried.
	FirstMeansWork = 1.1e6
	// LearnedMeansWork is that of a later step, for each observation of a block.
	LearnedMeansWork = 2e4
	// LearningBlock is about the size of the last blocks that learning takes.
	LearningBlock = 1000
	// CheapMeansWork is what a fit spends to take its means to rounding.
	CheapMeansWork = 3e7
	// MostMeansWork is what it spends to take them to well within their noise, which is some seconds.
	MostMeansWork = 2e9
	// MostSharedNodes bounds the cost of a prediction, which takes the kernel at every node.
	MostSharedNodes = 5200
	// MostSharedWeights bounds the rows times the nodes, of which a model holds two arrays.
	MostSharedWeights = 20_000_000
	// MostSeparateMeans is the most facts that each get a rule of up to 4,096 nodes to itself.
	MostSeparateMeans = 4
	// ManyInputs is the number from which a mean's own quadrature error is worth counting in its sd.
	ManyInputs = 4
)

// SharedNodes returns the most nodes that so many means may share, or 0 under a solver that keeps only some rows.
func (j Job) SharedNodes(means int) int {
	if j.Solver == Sparse || j.Streamed > 0 || means > MostInverted {
		return 0
	}
	return int(min(MostSharedNodes, min(MostSharedWeights, j.Memory/48)/int64(max(means, 1))))
}
