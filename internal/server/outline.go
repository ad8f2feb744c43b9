package server

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

// explorer is what the page is served from: a view of each of a model's targets.
type explorer struct {
	// stamp tells this loading of a model from any other, so that the page never mixes two.
	stamp   string
	targets []*view.View
}

func newExplorer(ctx context.Context, m *model) (*explorer, error) {
	e := &explorer{stamp: strconv.FormatInt(m.loaded.UnixNano(), 36)}
	for _, one := range m.Each() {
		var summary *kernfit.Summary
		// Without held-out results in the file, a summary could cost as much as the fit.
		if one.Diagnosed() {
			var err error
			if summary, err = one.Summary(ctx); err != nil {
				return nil, err
			}
		}
		e.targets = append(e.targets, view.New(one, summary, one.Table()))
	}
	return e, nil
}

// outline is the answer to /explore/model. Of the rows it tells only ranges, and round figures.
type outline struct {
	Stamp   string          `json:"stamp"`
	Targets []targetOutline `json:"targets"`
	Inputs  []inputOutline  `json:"inputs"`
}

type targetOutline struct {
	Name     string     `json:"name"`
	Unit     string     `json:"unit,omitempty"`
	Rows     int        `json:"rows"`
	Error    float64    `json:"error,omitempty"`
	ErrorFor string     `json:"errorFor,omitempty"`
	Scale    view.Scale `json:"scale"`
	// ChanceOf is the outcome whose chance is predicted, if the target is one of two.
	ChanceOf string `json:"chanceOf,omitempty"`
	Indirect bool   `json:"indirect,omitempty"`
	Counts   bool   `json:"counts,omitempty"`
	// Supported is the range that a chart may show. It is left out if there are no rows to set one.
	Supported []float64          `json:"supported,omitempty"`
	Shares    map[string]float64 `json:"shares"`
	// Distrust, if not empty, says why the model is not to be relied on.
	Distrust   string                         `json:"distrust,omitempty"`
	Cautions   []string                       `json:"cautions,omitempty"`
	Choices    []string                       `json:"choices,omitempty"`
	Parameters map[string]kernfit.Coefficient `json:"parameters,omitempty"`
	Forecast   *kernfit.Forecast              `json:"forecast,omitempty"`
}

// inputOutline gives settings as coordinates: a number, days since 1970 in UTC, or the index of a level.
type inputOutline struct {
	Name     string        `json:"name"`
	Unit     string        `json:"unit,omitempty"`
	Kind     kernfit.Kind  `json:"kind"`
	Levels   []string      `json:"levels,omitempty"`
	Min      float64       `json:"min"`
	Max      float64       `json:"max"`
	Start    float64       `json:"start"`
	Step     float64       `json:"step"`
	Scale    view.Scale    `json:"scale"`
	Notation view.Notation `json:"notation,omitempty"`
	Offset   float64       `json:"offset,omitempty"`
}

func (s *Server) stamp(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, map[string]string{"stamp": s.explorer.Load().stamp})
}

func (s *Server) outline(w http.ResponseWriter, _ *http.Request) error {
	e := s.explorer.Load()
	o := outline{Stamp: e.stamp, Inputs: []inputOutline{}}
	places := map[string]int{}
	for _, v := range e.targets {
		o.Targets = append(o.Targets, outlineTarget(v))
		for _, in := range v.Inputs {
			if place, listed := places[in.Name]; listed {
				o.Inputs[place].widen(in)
				continue
			}
			places[in.Name] = len(o.Inputs)
			o.Inputs = append(o.Inputs, outlineInput(in))
		}
	}
	return writeJSON(w, o)
}

func outlineTarget(v *view.View) targetOutline {
	t := targetOutline{
		Name: v.Model.Target(), Unit: v.Model.TargetField().Unit, Rows: v.Model.Rows(), Indirect: v.Indirect,
		Scale: v.Scale, Shares: map[string]float64{},
	}
	if v.IsChance() {
		t.ChanceOf = v.Outcomes[1]
	}
	if low, high := v.Supported(); v.Low < v.High {
		t.Supported = []float64{roundedOn(v.Scale, low, high-low), roundedOn(v.Scale, high, high-low)}
	}
	if v.Trust() == view.Unchecked {
		return t
	}
	t.Error, t.ErrorFor = v.Error(), v.Summary.ExpectedFor
	t.Parameters, t.Forecast, t.Counts = v.Summary.Parameters, v.Summary.Forecast, v.Summary.Counts != nil
	t.Cautions, t.Choices = view.Findings(v.Summary.Cautions), v.Choices()
	if v.Trust() == view.Unreliable {
		t.Distrust, t.Cautions = v.Distrust(), t.Cautions[1:]
	}
	for _, in := range v.Inputs {
		if in.Share > 0 {
			t.Shares[in.Name] = in.Share
		}
	}
	return t
}

func outlineInput(in *view.Input) inputOutline {
	o := inputOutline{
		Name: in.Name, Kind: in.Kind, Levels: in.Levels, Min: in.Min, Max: in.Max, Start: in.Typical, Step: in.Step,
		Scale: in.Axis, Unit: in.Unit, Notation: in.Notation(), Offset: in.Offset(),
	}
	if o.Notation == "" && in.Ranges() {
		o.Start = min(max(roundedOn(in.Axis, in.Typical, in.Max-in.Min), in.Min), in.Max)
	}
	return o
}

// widen takes in what the rows of another target have of an input.
func (o *inputOutline) widen(in *view.Input) {
	o.Min, o.Max = min(o.Min, in.Min), max(o.Max, in.Max)
	o.Scale.Log = o.Scale.Log && o.Min+o.Scale.Shift > 0
	known := map[string]bool{}
	for _, level := range o.Levels {
		known[level] = true
	}
	for _, level := range in.Levels {
		if !known[level] {
			o.Levels = append(slices.Clip(o.Levels), level)
		}
	}
}

// roundedOn keeps two or three digits of a range, or of the value itself on a logarithmic scale.
func roundedOn(scale view.Scale, value, size float64) float64 {
	if scale.Log {
		size = 10 * (value + scale.Shift)
	}
	unit := math.Pow(10, math.Floor(math.Log10(size))-2)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(math.Round(value/unit)*unit, 'g', 15, 64), 64)
	return rounded
}

func writeJSON(w http.ResponseWriter, answer any) error {
	text, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header()["Content-Type"] = jsonHeader
	_, _ = w.Write(text)
	return nil
}
