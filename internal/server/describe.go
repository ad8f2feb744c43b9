package server

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/serving"
)

// description is what /model tells of one target. It lists what may be told, as a Summary also holds
// the spec and the notes, which can quote rows and facts.
type description struct {
	Target       string      `json:"target"`
	Columns      []string    `json:"columns"`
	Inputs       []inputInfo `json:"inputs"`
	Rows         int         `json:"rows"`
	Solver       string      `json:"solver"`
	Loaded       time.Time   `json:"loaded"`
	ExpectedRMSE *float64    `json:"expected_rmse,omitempty"`
	ExpectedFor  string      `json:"expected_for,omitempty"`
	Unreliable   bool        `json:"unreliable,omitempty"`
	LooRMSE      *float64    `json:"loo_rmse,omitempty"`
	Coverage     *float64    `json:"coverage,omitempty"`
	NoiseSD      *float64    `json:"noise_sd,omitempty"`
	TargetSD     *float64    `json:"target_sd,omitempty"`
	Estimates    []string    `json:"estimates,omitempty"`
}

// inputInfo gives settings as a request writes them.
type inputInfo struct {
	Name       string       `json:"name"`
	Kind       kernfit.Kind `json:"kind"`
	Levels     []string     `json:"levels,omitempty"`
	Min        any          `json:"min,omitempty"`
	Max        any          `json:"max,omitempty"`
	Center     any          `json:"center,omitempty"`
	Importance *float64     `json:"importance,omitempty"`
}

// describe returns the answer to /model. As in the command's JSON, several targets are a list under "targets".
func (m *model) describe(ctx context.Context) ([]byte, error) {
	var targets []*description
	for _, one := range m.Each() {
		d := &description{
			Target: one.Target(), Columns: (&serving.Options{}).Names(one), Inputs: describeInputs(one),
			Rows: one.Rows(), Solver: one.Solver(), Loaded: m.loaded.UTC(),
		}
		// Without held-out results in the file, a summary could cost as much as the fit.
		if one.Diagnosed() {
			summary, err := one.Summary(ctx)
			if err != nil {
				return nil, err
			}
			d.addFigures(summary)
		}
		targets = append(targets, d)
	}
	var answer any = targets[0]
	if len(targets) > 1 {
		answer = map[string]any{"targets": targets}
	}
	text, err := json.MarshalIndent(answer, "", "  ")
	return append(text, '\n'), err
}

func describeInputs(one *kernfit.Model) []inputInfo {
	inputs := []inputInfo{}
	for _, in := range usedInputs(one) {
		info := inputInfo{Name: in.Name, Kind: in.Kind, Levels: in.Levels}
		if in.Kind != kernfit.Categorical {
			info.Min, info.Max, info.Center = in.Setting(in.Min), in.Setting(in.Max), in.Setting(in.Center)
		}
		inputs = append(inputs, info)
	}
	return inputs
}

func (d *description) addFigures(s *kernfit.Summary) {
	d.ExpectedRMSE, d.ExpectedFor, d.Unreliable = s.ExpectedRMSE, s.ExpectedFor, s.Unreliable
	d.LooRMSE, d.Coverage, d.NoiseSD = s.LooRMSE, s.Coverage, &s.NoiseSD
	for i, in := range d.Inputs {
		for _, importance := range s.Importance {
			if importance.Input == in.Name {
				d.Inputs[i].Importance = &importance.Share
			}
		}
	}
	if s.LooRMSE == nil {
		return
	}
	d.TargetSD = &s.TargetSD
	for _, name := range []string{"expected_rmse", "loo_rmse", "coverage"} {
		if slices.Contains(s.Estimates, name) {
			d.Estimates = append(d.Estimates, name)
		}
	}
}
