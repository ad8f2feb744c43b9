package kernfit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

// refusals pairs a spec with words that its error must have.
var refusals = [][]string{
	{"kernal: matern", "line 1", `"kernel"`},
	{"kernel: {matern: {lengt: 1}}", `"length"`},
	{"kernel: mattern", `"matern"`},
	{"kernel: {sum: [gaussian, {matern: {nu: 2}}]}", "2.5"},
	{"kernel: {gaussian: {nu: 2.5}}", "has no nu"},
	{"kernel: {gaussian: {length: -1}}", "positive"},
	{"kernel: {gaussian: {length: [1, 2]}}", "name each"},
	{"kernel: {gaussian: {length: 7d}}", "not a date"},
	{"kernel: {gaussian: {length: {x9: 1}}}", "x9"},
	{"kernel: {gaussian: {length: {min: 2, max: 1}}}", "min <= start <= max"},
	{"kernel: {gaussian: {variance: .nan}}", "not a number"},
	{"kernel: {gaussian: {}, matern: {}}", "sum"},
	{"kernel: {polynomial: {degree: 2.5}}", "whole"},
	{"kernel: polynomial", "degree"},
	{"kernel: thin_plate", "trend: linear"},
	{"kernel: {product: [cubic, gaussian]}\ntrend: linear", "no covariance"},
	{"kernel: {operator: {order: 1}}", "order"},
	{"kernel: {operator: {order: 2, box: {x1: [0, 0.5], x2: [0, 1]}}}", "row", "outside"},
	{"gamma: -1", "write 0"},
	{"gamma: lo", `"loo"`},
	{"gamma: 1\nnoise: {sd: 1}", "only one"},
	{"noise: {sd_column: err}", `"err"`},
	{"inputs: [x1, y]", "both"},
	{"inputs: 3", "list"},
	{"mean: 2*x3", `"x3"`},
	{"mean: log(x1 - 0.5)", "row", "not finite"},
	{"mean: 2*y", "both"},
	{"mean: len([1])", "formula"},
	{"mean: " + strings.Repeat("1+", 2100) + "1", "4 KiB"},
	{"trend: lineer", "lineer"},
	{"transform: log", "row", "above 0"},
	{"tails: {}", "dof"},
	{"solver: neighbors\nfacts: [{at: {x1: 0, x2: 0}, value: 1}]", "neighbors cannot go with facts"},
	{"facts: [{at: {x1: 0}, value: 1}]", "fact 1", "x2"},
	{"facts: [{at: {x1: 0, x2: 0}}]", "needs a value"},
	{
		"facts: [{at: {x1: 0, x2: 0}, value: 1}, {at: {x1: 1, x2: 0}, value: 1}, {at: {x1: 0, x2: 0}, value: 2}]",
		"facts 1, 3", "contradict",
	},
	{"kernel: {matern: {nu: 0.5}}\nfacts: [{at: {x1: 0, x2: 0}, derivative: [x1], value: 1}]", "too rough"},
	{
		"shape: {increasing: [x1]}\nfacts: [{at: {x1: 0, x2: 0}, value: 1}, {at: {x1: 1, x2: 0}, value: 0}]",
		"increasing in x1", "facts 1, 2",
	},
	{"shape: {max: 0}\nfacts: [{at: {x1: 0, x2: 0}, value: 1}]", "max 0", "fact 1"},
	{"kernel: " + strings.Repeat("{sum: [", 20) + "gaussian" + strings.Repeat("]}", 20), "32"},
	{"inputs: &a [*a]", "32"},
	{"target: y\n---\ngamma: 1", "one YAML document"},
	{"# " + strings.Repeat("x", 16<<20), "16 MiB"},
}

func fitText(yaml string) error {
	spec, err := kernfit.ReadSpec(strings.NewReader(yaml))
	if err == nil {
		_, err = kernfit.Fit(background, kernfit.Matrix(measure(seeded(1), 14, 2, 0.1, wave)), spec,
			kernfit.Memory(200e6))
	}
	return err
}

func TestBadSpecsAreRefusedWithTheCause(t *testing.T) {
	for _, c := range refusals {
		t.Run(c[0][:min(len(c[0]), 40)], func(t *testing.T) { refused(t, fitText(c[0]), c[1:]...) })
	}
}

const everyKey = `
inputs: [x1, x2]
mean: "2 * x1"
trend: ["1", "sqrt(x2)"]
kernel:
  sum:
    - matern: {nu: 2.5, length: {x1: 1e-1, x2: {start: 2, max: 9}}, variance: 1e-6}
    - product: [{periodic: {period: {start: 7, min: 5, max: 10}}}, gaussian]
density: {width: 1}
tails: {dof: 4}
noise: {sd: 0, distribution: gaussian}
facts:
  - {at: {x2: 0}, over: {x1: [0, 1]}, weight: "cos(x1)", value: 0.1, sd: 0.01}
shape: {min: -50}
`

func TestASpecSurvivesYAMLAndJSON(t *testing.T) {
	spec := specOf(everyKey)
	var decoded kernfit.Spec
	must(0, json.Unmarshal(must(json.Marshal(spec)), &decoded))
	if text := spec.String(); specOf(text).String() != text || decoded.String() != text {
		t.Errorf("the spec changed:\n%s\n%s", text, decoded)
	}
	if got := spec.Kernel.Parts[0].Variance; got != kernfit.Fixed(1e-6) || !spec.Noise.SD.Fixed {
		t.Errorf("1e-6 reads as %+v", got)
	}
}

func FuzzSpec(f *testing.F) {
	f.Add(everyKey)
	f.Add("solver: sparse\ncenters: 5\ngamma: evidence")
	for _, c := range refusals[:len(refusals)-1] {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, yaml string) {
		if err := fitText(yaml); err != nil && strings.Contains(err.Error(), "panicked") {
			t.Fatal(err)
		}
	})
}
