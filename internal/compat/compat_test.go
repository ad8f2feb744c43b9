package compat

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

// The record was written by the code of the first release. A figure leaves it only with a line in the changelog.
const recordFile = "testdata/released.json"

var record = flag.Bool("record", false, "write "+recordFile+" anew, which only released code may do")

var background = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// figures holds what one model says, by name.
type figures map[string][]float64

func TestNamedKernelsKeepTheirMeaning(t *testing.T) {
	if *record {
		must(0, os.WriteFile(recordFile, []byte(recorded()), 0o600))
	}
	var released map[string]figures
	must(0, json.Unmarshal(must(os.ReadFile(recordFile)), &released))
	if len(released) != len(cases) {
		t.Errorf("%d cases are recorded, of %d", len(released), len(cases))
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if len(released[c.name]) == 0 {
				t.Fatal("nothing is recorded")
			}
			got := c.figures()
			// The first release gave a shape the errors of the free fit, and left each row in the trend of neighbors.
			if strings.Contains(c.yaml, "shape:") || strings.HasSuffix(c.name, "neighbors") {
				delete(released[c.name], "empirical_error")
				delete(released[c.name], "loo_rmse")
			}
			if c.name == "learned student" { // the evidence is first order in weights that the search leaves unsettled
				delete(released[c.name], "log_evidence")
			}
			for name, want := range released[c.name] {
				if !agree(got[name], want, c.tolerance) {
					t.Errorf("%s:\n got %.11g\nwant %.11g", name, got[name], want)
				}
			}
		})
	}
}

func agree(got, want []float64, tolerance float64) bool {
	if len(got) != len(want) {
		return false
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(math.Abs(want[i]), 1)) {
			return false
		}
	}
	return true
}

// figures fits a case and questions it. What the model refuses, such as the slope of a rough kernel, is left out.
func (c testCase) figures() figures {
	spec, fit := must(kernfit.ReadSpec(strings.NewReader(c.yaml))), c.fit
	if fit == nil {
		fit = plain
	}
	m, points, f := fit(spec), rows(9, 3), figures{}
	logged := spec.Transform == "log"
	gaussian := !logged && spec.Tails == nil

	f.addPrediction("measurement", must(m.Predict(background, points)), gaussian)
	function := must(m.Predict(background, points, kernfit.WithoutNoise(), kernfit.Level(0.8)))
	f.addPrediction("function", function, gaussian)
	if slope, err := m.Slope(background, points, "x1"); err == nil {
		f.addPrediction("slope", slope, gaussian)
	}
	if box, err := m.Average(kernfit.Region{Over: map[string][2]any{"x1": {0.2, 0.6}}, At: held(m)}); err == nil {
		if average, err := m.Estimate(background, []kernfit.Quantity{box}); err == nil {
			f.addPrediction("average", average, gaussian)
		}
	}
	if !logged {
		f["point"] = []float64{must(m.Mean(make([]float64, len(m.Inputs()))))}
	}
	f.addSummary(must(m.Summary(background)), logged)
	return f
}

// held sets every input but x1 to its least value.
func held(m *kernfit.Model) map[string]any {
	at := map[string]any{}
	for _, in := range m.Inputs() {
		if in.Name == "x1" {
			continue
		}
		switch cell := in.Column([]float64{in.Min}); in.Kind {
		case kernfit.Categorical:
			at[in.Name] = "old"
		case kernfit.Temporal:
			at[in.Name] = cell.Times[0]
		default:
			at[in.Name] = in.Min
		}
	}
	return at
}

// addPrediction keeps quantiles, and the sd of a Gaussian. The first release had no true mean or sd for the others.
func (f figures) addPrediction(name string, p *kernfit.Prediction, gaussian bool) {
	f[name+" median"], f[name+" lower"], f[name+" upper"] = median(p), p.Lower, p.Upper
	if gaussian {
		f[name+" sd"] = p.SD
	}
}

// median reads by reflection, since the first release has no such field and gives the median as its Mean.
func median(p *kernfit.Prediction) []float64 {
	if field := reflect.ValueOf(*p).FieldByName("Median"); field.IsValid() && !field.IsNil() {
		return field.Interface().([]float64)
	}
	return p.Mean
}

// addSummary leaves out the errors of a logged model, which depend on whether its mean or its median is judged.
func (f figures) addSummary(s *kernfit.Summary, logged bool) {
	rows := float64(s.Rows)
	named := map[string]*float64{
		"rows": &rows, "log_evidence": &s.LogEvidence, "noise_sd": &s.NoiseSD, "gamma": &s.Gamma, "rkhs_norm": s.Norm,
	}
	if !logged {
		named["loo_rmse"], named["linear_rmse"], named["empirical_error"] = s.LooRMSE, s.LinearRMSE, &s.EmpiricalError
	}
	for name, value := range named {
		if value != nil {
			f[name] = []float64{*value}
		}
	}
}

// recorded returns the figures of all cases as JSON, to 12 digits and with a line for each case.
func recorded() string {
	var lines []string
	for _, c := range cases {
		f := c.figures()
		for _, values := range f {
			for i, v := range values {
				values[i] = must(strconv.ParseFloat(fmt.Sprintf("%.12g", v), 64))
			}
		}
		lines = append(lines, fmt.Sprintf("%q: %s", c.name, must(json.Marshal(f))))
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n}\n"
}
