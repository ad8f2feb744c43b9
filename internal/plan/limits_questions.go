package plan

// The limits on questions to a model.
const (
	// MostDrawnExactly is the number of points whose joint covariance is factored whole, in under a second.
	MostDrawnExactly = 2500
	// StandInRows is the sample that gives a large, smooth model's correlations, at its square for each point.
	StandInRows = 1200
	// MostSlopesHeld bounds the places at which a draw's slopes are constrained, at a cubic cost for each draw.
	MostSlopesHeld = 300
	// MostOrderedPairwise bounds the points of which every pair is compared, to order a draw by several inputs.
	MostOrderedPairwise = 1500
	// MostScatteredInputs is half the dimensions that the Halton sequence has primes for.
	MostScatteredInputs = 500
	// MostMeanNodes is the number of nodes whose joint covariance gives the sd of a mean over scattered inputs.
	MostMeanNodes = 2048
	// MostCellNodes bounds the nodes of the rule for one cell.
	MostCellNodes = 256
	// MostStepsAhead is over a century of hours.
	MostStepsAhead = 1_000_000
)
