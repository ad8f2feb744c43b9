package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/spec"
)

// region holds the flags that name a part of the inputs' space, and say how the inputs scatter.
type region struct {
	at, over, vary []string
}

// settingFlags adds --at and --over.
func settingFlags(command *cobra.Command) *region {
	r, flags := &region{}, command.Flags()
	flags.StringArrayVar(&r.at, "at", nil, "hold an input at a setting, as `NAME=VALUE`; can be repeated")
	flags.StringArrayVar(&r.over, "over", nil,
		"range of an input, as `NAME=LOW:HIGH`, or LOW..HIGH for times (default: that of the data); can be repeated")
	return r
}

// varyFlag adds --vary.
func (r *region) varyFlag(command *cobra.Command) {
	command.Flags().StringArrayVar(&r.vary, "vary", nil, "let an input scatter, as `NAME=normal(MEAN,SD)`, "+
		"lognormal(MEAN,SD) of its logarithm, or uniform(LOW,HIGH); can be repeated")
}

// named reads the values of a flag that are each NAME=TEXT.
func named[T any](flag, form string, given []string, read func(name, text string) (T, error)) (map[string]T, error) {
	values := map[string]T{}
	for _, one := range given {
		name, text, ok := strings.Cut(one, "=")
		if !ok {
			return nil, usagef("--%s %s: write NAME=%s", flag, one, form)
		}
		if _, twice := values[name]; twice {
			return nil, usagef("--%s names %s twice", flag, name)
		}
		value, err := read(name, text)
		if err != nil {
			return nil, usagef("--%s %s: %v", flag, one, err)
		}
		values[name] = value
	}
	return values, nil
}

// settings reads --at and --over as the library takes them.
func (r *region) settings() (region kernfit.Region, err error) {
	region.At, err = named("at", "VALUE", r.at, func(_, text string) (any, error) { return text, nil })
	if err != nil {
		return region, err
	}
	region.Over, err = named("over", "LOW:HIGH", r.over, func(_, text string) ([2]any, error) {
		low, high, ok := strings.Cut(text, "..")
		if !ok {
			low, high, ok = strings.Cut(text, ":")
		}
		if !ok {
			return [2]any{}, usagef("write NAME=LOW:HIGH")
		}
		return [2]any{low, high}, nil
	})
	return region, err
}

// variation reads --vary as well.
func (r *region) variation(model *kernfit.Model) (v kernfit.Variation, err error) {
	if v.Region, err = r.settings(); err != nil {
		return v, err
	}
	inputs := model.Inputs()
	v.Vary, err = named("vary", "normal(MEAN,SD)", r.vary, func(name, text string) (kernfit.Distribution, error) {
		c := slices.IndexFunc(inputs, func(in kernfit.Input) bool { return names.Fold(in.Name) == names.Fold(name) })
		if c < 0 {
			return spec.ParseDistribution(text, "")
		}
		return spec.ParseDistribution(text, inputs[c].Unit)
	})
	return v, err
}
