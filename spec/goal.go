package spec

// Aim is what a [Goal] wants of the target.
type Aim int

// The aims.
const (
	Maximize Aim = iota + 1
	Minimize
	Hit // the goal's Value
)

// Goal tells Model.Suggest what to look for, and where.
type Goal struct {
	Aim   Aim
	Value float64
	Region
	// Sums may lie one inside another, but not overlap in part.
	Sums []Sum
	// Explore, if above 0, asks for so many experiments to make next, in place of the best settings known.
	Explore int
}

// Sum makes some inputs add up to a total, as the shares of a mixture do.
type Sum struct {
	Inputs []string
	Total  float64
}
