package serving

import (
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/names"
)

// Thresholds are the values beyond which chances are wanted. Each is a number, or TARGET=NUMBER.
type Thresholds []string

// of returns the text of one target's threshold, if it has one.
func (t Thresholds) of(model *kernfit.Model, target string) (string, bool) {
	for _, text := range t {
		name, value := cutTarget(text)
		if targets := model.Targets(); name == "" {
			return value, true
		} else if k := names.Index(name, targets); k >= 0 && targets[k] == target {
			return value, true
		}
	}
	return "", false
}

func cutTarget(text string) (name, value string) {
	at := strings.LastIndex(text, "=")
	return text[:max(at, 0)], text[at+1:]
}

// check refuses a threshold that names no target, and two for one. side is "above" or "below".
func (t Thresholds) check(model *kernfit.Model, side string) error {
	seen, targets := map[string]bool{}, model.Targets()
	for _, text := range t {
		name, value := cutTarget(text)
		if name == "" && len(targets) > 1 {
			return fault.Argument("%s %.60s: the model has several targets, so name one, as in %s=%.60s",
				side, text, targets[0], value)
		}
		if name == "" {
			name = targets[0]
		}
		one, err := model.For(name)
		if err != nil {
			return err
		}
		if seen[one.Target()] {
			return fault.Argument("%s is given twice for %s", side, one.Target())
		}
		seen[one.Target()] = true
	}
	return nil
}

// Chances returns the options that ask for those of one of a model's targets.
func (o *Options) Chances(model, one *kernfit.Model) (list []kernfit.Option, err error) {
	for _, side := range []struct {
		name       string
		thresholds Thresholds
		option     func(float64) kernfit.Option
	}{{"above", o.Above, kernfit.ChanceAbove}, {"below", o.Below, kernfit.ChanceBelow}} {
		if err := side.thresholds.check(model, side.name); err != nil {
			return nil, err
		}
		text, ok := side.thresholds.of(model, one.Target())
		if !ok {
			continue
		}
		threshold, err := cell.ParseNumber(text, one.TargetField().Unit)
		if err != nil {
			return nil, fault.Argument("%s: %v", side.name, err)
		}
		list = append(list, side.option(threshold))
	}
	return list, nil
}

// AsksChances reports whether there is any threshold.
func (o *Options) AsksChances() bool { return len(o.Above)+len(o.Below) > 0 }
