package spec

import (
	"fmt"
	"strings"

	"github.com/kernfit/kernfit/frame"
)

// Aim is what a [Goal] wants of a target.
type Aim int

// The aims.
const (
	Maximize Aim = iota + 1
	Minimize
	Hit // a Value
)

// Goal tells Model.Suggest what to look for, and where. It needs an aim or a limit.
type Goal struct {
	// Aim and Value serve a model of one target. Aims name their targets, and several give a front of trade-offs.
	Aim   Aim
	Value float64
	Aims  []Objective
	// Limits are for any targets. Chance, or 0.9 if it is 0, is how likely the best settings must be to meet each.
	Limits []Limit
	Chance float64
	// Region, Sums and Choices describe the settings at which a run can be made.
	Region
	Sums []Sum
	Choices
	// Explore, if above 0, asks for so many experiments to make next, in place of the best settings known.
	Explore int
	// TradeOffs, or 7 if it is 0, is the most settings to give along the front of several aims.
	TradeOffs int
}

// Plan tells Design what first set of runs to make.
type Plan struct {
	Runs int
	// Region, Sums and Choices describe the settings at which a run can be made, and so name the inputs.
	Region
	Sums []Sum
	Choices
	// Inputs puts some columns first, in order; the others follow by name. With From, it says which columns to spread.
	Inputs []string
	// Targets names an empty column for each result.
	Targets []string
}

// Objective is an aim for one target.
type Objective struct {
	Target string
	Aim    Aim
	Value  float64 // to hit
}

// Relation says how a quantity must compare with a number.
type Relation int

// The relations.
const (
	Equal Relation = iota
	AtMost
	AtLeast
)

// String returns "=", "<=" or ">=".
func (r Relation) String() string {
	return map[Relation]string{Equal: "=", AtMost: "<=", AtLeast: ">="}[r]
}

// Limit requires a target to be AtMost or AtLeast a value. For a model of one target, Target may be empty.
type Limit struct {
	Target   string
	Relation Relation
	Value    float64
}

// String writes the limit as in "cost <= 80".
func (l Limit) String() string { return fmt.Sprintf("%s %s %g", l.Target, l.Relation, l.Value) }

// Sum makes some inputs add up to a total, as the shares of a mixture do, or to at most or at least that.
type Sum struct {
	Inputs   []string
	Total    float64
	Relation Relation
}

// String writes the sum as in "a + b <= 250".
func (s Sum) String() string {
	return fmt.Sprintf("%s %s %g", strings.Join(s.Inputs, " + "), s.Relation, s.Total)
}

// Choices narrow the settings within a [Region]. Where they are silent, the rows of a model decide: whole numbers
// stay whole, shares that always add up still do, and an input that spans decades is searched on a log scale.
type Choices struct {
	// Steps gives inputs a step, counted from the low end of the range, and in days for a time. 0 is continuous.
	Steps map[string]float64
	// Levels lists the only settings of some inputs.
	Levels map[string][]any
	// Log says, for some inputs, whether to search on a log scale.
	Log map[string]bool
	// FreeShares lets go of any totals that the rows always add up to.
	FreeShares bool
	// From, unless nil, lists the only runs that can be made. Its other columns pass through. The rest of the
	// description rules rows out, and an input that is held needs no column.
	From *frame.Table
}
