package server

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/serving"
	"github.com/kernfit/kernfit/internal/view"
)

// These bound the work of one request, and the size of its answer.
const (
	mostCurves   = 24
	fewestPoints = 60
	mostPoints   = 240
	mostLevels   = 100
)

// question is a request to /explore/curves.
type question struct {
	Stamp string `json:"stamp"`
	// At has a coordinate for each input, as in an [inputOutline].
	At map[string]float64 `json:"at"`
	// Curves names the inputs to vary, and Target the index of the target that is drawn along them.
	Curves   []string `json:"curves"`
	Target   int      `json:"target"`
	Level    string   `json:"level"`
	Interval string   `json:"interval"`
}

// reply has the prediction of every target at the setting, and for each input its curve and then any cycles.
type reply struct {
	Here   []estimate `json:"here"`
	Curves [][]curve  `json:"curves"`
}

type estimate struct {
	Mean  float64 `json:"mean"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
	// Unknown is set where the rows tell the model next to nothing.
	Unknown bool `json:"unknown"`
}

type curve struct {
	At       drawn   `json:"at"`
	Mean     drawn   `json:"mean"`
	Lower    drawn   `json:"lower"`
	Upper    drawn   `json:"upper"`
	Averaged bool    `json:"averaged,omitempty"`
	Stepped  bool    `json:"stepped,omitempty"`
	Period   float64 `json:"period,omitempty"`
}

// drawn are numbers that need only the digits that tell them apart in a picture.
type drawn []float64

// MarshalJSON implements json.Marshaler. It keeps five digits of the numbers' range.
func (d drawn) MarshalJSON() ([]byte, error) {
	text, digits := []byte{'['}, 17
	if len(d) > 0 {
		low, high := slices.Min(d), slices.Max(d)
		if extra := math.Log10(max(-low, high) / (high - low)); extra < 11 {
			digits = 6 + int(extra)
		}
	}
	for i, v := range d {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendFloat(text, min(max(v, -math.MaxFloat32), math.MaxFloat32), 'g', digits, 64)
	}
	return append(text, ']'), nil
}

func (s *Server) curves(w http.ResponseWriter, r *http.Request) error {
	var t ticket
	defer t.release()
	if err := s.gate.admit(&t, r); err != nil {
		return err
	}
	var q question
	if err := json.NewDecoder(&t).Decode(&q); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	e := s.explorer.Load()
	if q.Stamp != e.stamp {
		return refuse(http.StatusConflict, "the server has another model now")
	}
	var a reply
	err := s.gate.work(r.Context(), s.config.Timeout, func(ctx context.Context) (err error) {
		a, err = e.answer(ctx, q)
		return err
	})
	if err != nil {
		return err
	}
	return writeJSON(w, a)
}

func (e *explorer) answer(ctx context.Context, q question) (a reply, err error) {
	if q.Target < 0 || q.Target >= len(e.targets) || len(q.Curves) > mostCurves {
		return a, fmt.Errorf("ask for one of the %d targets, and at most %d curves", len(e.targets), mostCurves)
	}
	var band serving.Options
	if err := band.Set("level", q.Level); err != nil {
		return a, err
	}
	if err := band.Set("interval", q.Interval); err != nil {
		return a, err
	}
	for _, v := range e.targets {
		here, err := estimateAt(ctx, v, q.setting(v), band.Library())
		if err != nil {
			return a, err
		}
		a.Here = append(a.Here, here)
	}
	v := e.targets[q.Target]
	for _, name := range q.Curves {
		curves, err := curvesAlong(ctx, v, name, q.setting(v), band.Library())
		if err != nil {
			return a, err
		}
		a.Curves = append(a.Curves, curves)
	}
	return a, nil
}

func (q question) setting(v *view.View) view.Setting {
	setting := view.Setting{}
	for _, in := range v.Inputs {
		if coordinate, given := q.At[in.Name]; given {
			setting[in] = coordinate
		}
	}
	return setting
}

func estimateAt(ctx context.Context, v *view.View, at view.Setting, band []kernfit.Option) (estimate, error) {
	p, err := v.Predict(ctx, at, nil, band...)
	if err != nil {
		return estimate{}, err
	}
	function, err := v.Predict(ctx, at, nil, kernfit.WithoutNoise())
	if err != nil {
		return estimate{}, err
	}
	unknown := v.Doubt(function.Lower[0], function.Upper[0]) > view.Guesswork
	return estimate{Mean: p.Mean[0], Lower: p.Lower[0], Upper: p.Upper[0], Unknown: unknown}, nil
}

// curvesAlong returns no curve for an input that the target does not depend on, or that has one value.
func curvesAlong(
	ctx context.Context, v *view.View, name string, held view.Setting, band []kernfit.Option,
) ([]curve, error) {
	index := slices.IndexFunc(v.Inputs, func(in *view.Input) bool { return in.Name == name })
	if index < 0 {
		return []curve{}, nil
	}
	in := v.Inputs[index]
	sweep := view.Sweep{
		Input: in, Held: held, Low: min(in.Min, held.Of(in)), High: max(in.Max, held.Of(in)),
		Least: fewestPoints, Most: mostPoints, Options: band,
	}
	if in.Axis.Log && sweep.Low <= 0 {
		sweep.Low = in.Min
	}
	followed, err := follow(ctx, v, sweep)
	if err != nil {
		return nil, err
	}
	curves := []curve{}
	for _, c := range followed {
		curves = append(curves, curve{c.At, c.Mean, c.Lower, c.Upper, c.Averaged, c.Stepped, c.Period})
	}
	return curves, nil
}

// follow takes a category at its most common levels, and at the chosen one.
func follow(ctx context.Context, v *view.View, sweep view.Sweep) ([]*view.Curve, error) {
	if in := sweep.Input; in.Kind == kernfit.Categorical {
		levels := append(slices.Clone(in.Common[:min(len(in.Common), mostLevels)]), sweep.Held.Of(in))
		slices.Sort(levels)
		c, err := v.CurveAt(ctx, sweep, slices.Compact(levels))
		return []*view.Curve{c}, err
	}
	if sweep.Low == sweep.High {
		return nil, nil
	}
	return v.Curves(ctx, sweep)
}
