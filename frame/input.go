package frame

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/stats"
)

// Input is a column that a model predicts from. In a point, a category is its
// index in Levels, and a time is the days since 1970 began in UTC.
type Input struct {
	Field
	Levels []string `json:"levels,omitempty"`
	// Min and Max span the training rows, and Center and Scale are the mean and
	// sd of all but stray ones.
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	Center float64 `json:"center"`
	Scale  float64 `json:"scale"`
	// Zone is the offset from UTC, in seconds east, in which the first training time was written.
	Zone int `json:"zone,omitempty"`
	// Unused marks a column that was left out, such as one that never varied.
	// It keeps its place in a point, but a table need not have it.
	Unused bool `json:"unused,omitempty"`
}

// SecondsPerDay is the length of the unit of a time's coordinate.
const SecondsPerDay = 86400

// Days returns a time's coordinate.
func Days(t time.Time) float64 {
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / SecondsPerDay
}

// Column turns coordinates of points back into the cells that they stand for.
func (in Input) Column(values []float64) Column {
	c := Column{Name: in.Name, Format: in.Format, Unit: in.Unit}
	switch in.Kind {
	case Categorical:
		c.Labels = make([]string, len(values))
		for i, v := range values {
			if v >= 0 && v < float64(len(in.Levels)) {
				c.Labels[i] = in.Levels[int(v)]
			}
		}
	case Temporal:
		zone := time.UTC
		if in.Zone != 0 {
			zone = time.FixedZone("", in.Zone)
		}
		c.Times = make([]time.Time, len(values))
		for i, v := range values {
			if stats.Finite(v) {
				c.Times[i] = time.UnixMilli(int64(math.Round(v * SecondsPerDay * 1000))).In(zone)
			}
		}
	default:
		c.Numbers = values
	}
	return c
}

// Coordinate returns what a setting is in a point. A setting is a number, a
// category's label, or a time.Time. As text, a number or a date is written as in a table.
func (in Input) Coordinate(setting any) (float64, error) {
	text := strings.TrimSpace(fmt.Sprint(setting))
	switch in.Kind {
	case Categorical:
		if code := levels.New(in.Levels, false).Code(text); code >= 0 {
			return code, nil
		}
		return 0, fault.Argument("%s has no level %q; %s", in.Name, text, names.Hint(text, in.Levels))
	case Temporal:
		if t, ok := setting.(time.Time); ok {
			return Days(t), nil
		}
		if t, err := cell.ParseTime(text); err == nil {
			return Days(t), nil
		}
		return 0, fault.Argument("%s takes a date such as 2025-03-04, not %q", in.Name, text)
	}
	v, err := cell.ParseNumber(text, in.Unit)
	if err != nil && strings.Contains(text, ",") {
		return 0, fault.Argument("%s: %v", in.Name, err)
	}
	if err != nil || !(math.Abs(v) <= plan.LargestNumber) {
		return 0, fault.Argument("%s takes a number, not %q", in.Name, text)
	}
	return v, nil
}

// Setting is the inverse of Coordinate.
func (in Input) Setting(coordinate float64) any {
	switch c := in.Column([]float64{coordinate}); in.Kind {
	case Categorical:
		return c.Labels[0]
	case Temporal:
		return c.Times[0]
	}
	return coordinate
}
