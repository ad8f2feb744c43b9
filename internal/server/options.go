package server

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
)

// options are those of one request, from its query and then from its JSON body.
type options struct {
	meanOnly       bool
	withoutNoise   bool
	level          float64 // or 0 for the library's default
	decimal, dates string  // as in table.Options
}

func (o *options) set(name, value string) (err error) {
	var valid bool
	var wanted string
	switch name {
	case "mean_only":
		o.meanOnly, err = strconv.ParseBool(value)
		valid, wanted = err == nil, "true or false"
	case "level":
		o.level, err = strconv.ParseFloat(value, 64)
		valid, wanted = err == nil && o.level > 0 && o.level < 1, "a number between 0 and 1, such as 0.9"
	case "interval":
		o.withoutNoise = value == "function"
		valid, wanted = o.withoutNoise || value == "measurement", "measurement or function"
	case "decimal":
		o.decimal, valid, wanted = value, value == "point" || value == "comma", "point or comma"
	case "dates":
		o.dates, valid, wanted = value, value == "dmy" || value == "mdy", "dmy or mdy"
	default:
		return fmt.Errorf("there is no option %.60q; %s", name, names.Hint(name, []string{"mean_only", "level", "interval", "decimal", "dates"}))
	}
	if !valid {
		return fmt.Errorf("%s is %s, not %.60q", name, wanted, value)
	}
	return nil
}

// setQuery takes the options in a query string, without the map that url.ParseQuery would allocate.
func (o *options) setQuery(query string) error {
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		pair, err := url.QueryUnescape(pair)
		if err != nil {
			return fmt.Errorf("the query has an %w", err)
		}
		name, value, _ := strings.Cut(pair, "=")
		if err := o.set(name, value); err != nil {
			return err
		}
	}
	return nil
}

func (o *options) library() (list []kernfit.Option) {
	if o.meanOnly {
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
