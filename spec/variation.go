package spec

import (
	"fmt"
	"math"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/plan"
)

// Variation says how the inputs scatter, each independently of the others. An input in Vary has that distribution.
// Any other is held or uniform as the region says, and by default is uniform over the range of the data. The levels of
// a category are equally likely, as are 0 and 1 for an input that has had no other value.
type Variation struct {
	Region
	Vary map[string]Distribution
}

// Distribution is that of one input.
type Distribution struct {
	// Family is "normal", "lognormal" or "uniform".
	Family string
	// Parameters are the mean and sd, the mean and sd of the natural logarithm, or the two ends.
	Parameters [2]float64
}

const distributionForms = "normal(MEAN,SD), lognormal(MEAN,SD) of the logarithm, or uniform(LOW,HIGH)"

// ParseDistribution reads a distribution such as "normal(0.1,0.016)", of an input that has some unit or none.
func ParseDistribution(text, unit string) (d Distribution, err error) {
	family, rest, _ := strings.Cut(text, "(")
	rest, closed := strings.CutSuffix(strings.TrimSpace(rest), ")")
	numbers := strings.Split(rest, ",")
	if !closed || len(numbers) != len(d.Parameters) {
		return d, fault.Argument("%q is no distribution; write %s", text, distributionForms)
	}
	d.Family = strings.ToLower(strings.TrimSpace(family))
	for i, number := range numbers {
		if d.Parameters[i], err = cell.ParseNumber(strings.TrimSpace(number), unit); err != nil {
			return d, fault.Argument("%s: %v", text, err)
		}
	}
	return d, d.Validate()
}

// String writes the distribution as ParseDistribution reads it.
func (d Distribution) String() string {
	return fmt.Sprintf("%s(%g,%g)", d.Family, d.Parameters[0], d.Parameters[1])
}

// Validate returns an error if there is no such distribution.
func (d Distribution) Validate() error {
	first, second := d.Parameters[0], d.Parameters[1]
	switch {
	case d.Family != "normal" && d.Family != "lognormal" && d.Family != "uniform":
		return fault.Argument("there is no distribution %q; write %s", d.Family, distributionForms)
	case !(math.Abs(first)+math.Abs(second) <= plan.LargestNumber):
		return fault.Argument("%s needs finite numbers", d)
	case d.Family == "uniform" && first >= second:
		return fault.Argument("%s needs a range from low to high", d)
	case d.Family != "uniform" && second <= 0:
		return fault.Argument("%s needs a positive sd", d)
	case d.Family == "lognormal" && first+10*second > math.Log(plan.LargestNumber):
		return fault.Argument("%s is too large; its numbers are the mean and sd of the natural logarithm", d)
	}
	return nil
}
