package serving

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/table"
)

// Options are those of one request. The zero value asks for what the predict command gives with no flags.
type Options struct {
	MeanOnly bool
	// WithoutInterval keeps the mean and sd, and leaves out the quantiles.
	WithoutInterval bool
	Above, Below    Thresholds
	// Reading settles what cells of text leave in doubt.
	Reading table.Options

	withoutNoise bool
	level        float64 // or 0 for the library's default
}

var optionNames = []string{"mean_only", "level", "interval", "above", "below", "decimal", "dates"}

// mostThresholds bounds the work that one value can cause. No table has more columns, so no model more targets.
const mostThresholds = 5000

// Set takes one option as a request spells it. Thresholds are checked later, against the model.
func (o *Options) Set(name, value string) (err error) {
	var valid bool
	var wanted string
	switch name {
	case "mean_only":
		o.MeanOnly, err = strconv.ParseBool(value)
		valid, wanted = err == nil, "true or false"
	case "level":
		o.level, err = strconv.ParseFloat(value, 64)
		valid, wanted = err == nil && o.level > 0 && o.level < 1, "a number between 0 and 1, such as 0.9"
	case "interval":
		o.withoutNoise = value == "function"
		valid, wanted = o.withoutNoise || value == "measurement", "measurement or function"
	case "above":
		o.Above, valid = append(o.Above, strings.SplitN(value, ",", mostThresholds)...), true
	case "below":
		o.Below, valid = append(o.Below, strings.SplitN(value, ",", mostThresholds)...), true
	case "decimal":
		o.Reading.Decimal, valid, wanted = value, value == "point" || value == "comma", "point or comma"
	case "dates":
		o.Reading.Dates, valid, wanted = value, value == "dmy" || value == "mdy", "dmy or mdy"
	default:
		return fmt.Errorf("there is no option %.60q; %s", name, names.Hint(name, optionNames))
	}
	if !valid {
		return fmt.Errorf("%s is %s, not %.60q", name, wanted, value)
	}
	return nil
}

// Library returns the options as the library takes them.
func (o *Options) Library() (list []kernfit.Option) {
	if o.MeanOnly {
		list = append(list, kernfit.MeanOnly())
	}
	if o.withoutNoise {
		list = append(list, kernfit.WithoutNoise())
	}
	if o.level > 0 {
		list = append(list, kernfit.Level(o.level))
	}
	return list
}
