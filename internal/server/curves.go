package server

import (
	"context"
	"encoding/json"
	"errors"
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
	// At has the coordinate of each number or time, as in an [inputOutline], and Labels the level of each category.
	At     map[string]float64 `json:"at"`
	Labels map[string]string  `json:"labels"`
	// Curves names the inputs to vary, and Target the index of the target that is drawn along them.
	Curves []string `json:"curves"`
	Target int      `json:"target"`
	// Limit, if not nil, asks for the chances that that target lies above it and below it.
	Limit *float64 `json:"limit"`
	// Against, if not nil, is the index of a target to draw that one against.
	Against  *int   `json:"against"`
	Level    string `json:"level"`
	Interval string `json:"interval"`
}

// reply has the prediction of every target at the setting, and for each input its curve and then any cycles.
type reply struct {
	Here   []estimate `json:"here"`
	Curves [][]curve  `json:"curves"`
	Traces []trace    `json:"traces"`
}

type estimate struct {
	Mean   float64  `json:"mean"`
	Lower  float64  `json:"lower"`
	Upper  float64  `json:"upper"`
	Median *float64 `json:"median,omitempty"`
	Above  *float64 `json:"above,omitempty"`
	Below  *float64 `json:"below,omitempty"`
	// Unknown is set where the rows tell the model next to nothing.
	Unknown bool `json:"unknown"`
}

type curve struct {
	At    drawn `json:"at"`
	Mean  drawn `json:"mean"`
	Lower drawn `json:"lower"`
	Upper drawn `json:"upper"`
	// Labels stand in place of At for a category.
	Labels   []string `json:"labels,omitempty"`
	Averaged bool     `json:"averaged,omitempty"`
	Stepped  bool     `json:"stepped,omitempty"`
	Period   float64  `json:"period,omitempty"`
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
	isTarget := func(index int) bool { return index >= 0 && index < len(e.targets) }
	if !isTarget(q.Target) || q.Against != nil && !isTarget(*q.Against) || len(q.Curves) > mostCurves {
		return a, fmt.Errorf("ask for one of the %d targets, and at most %d curves", len(e.targets), mostCurves)
	}
	var band serving.Options
	if err := errors.Join(band.Set("level", q.Level), band.Set("interval", q.Interval)); err != nil {
		return a, err
	}
	for k, v := range e.targets {
		if err := q.checkTimes(v); err != nil {
			return a, err
		}
		options := bandOf(v, band)
		if k == q.Target && q.Limit != nil {
			options = append(options, kernfit.ChanceAbove(*q.Limit), kernfit.ChanceBelow(*q.Limit))
		}
		here, err := q.estimate(ctx, v, options)
		if err != nil {
			return a, err
		}
		a.Here = append(a.Here, here)
	}
	charted := e.targets[q.Target]
	for _, name := range q.Curves {
		curves, err := q.curves(ctx, charted, name, bandOf(charted, band))
		// A curve that cannot be had, as where a formula has no value, is nil. It does not cost the others.
		if err != nil {
			curves = nil
		}
		a.Curves = append(a.Curves, curves)
	}
	if q.Against != nil {
		a.Traces = q.tradeOff(ctx, charted, e.targets[*q.Against])
	}
	return a, ctx.Err()
}

// bandOf gives the function's own interval where no measurement could be taken at a point, or one is only ever 0 or 1.
func bandOf(v *view.View, band serving.Options) []kernfit.Option {
	if v.IsChance() || v.Indirect {
		return append(band.Library(), kernfit.WithoutNoise())
	}
	return band.Library()
}

func (q question) checkTimes(v *view.View) error {
	const mostDays = 3e6 // from 1970, which is past the year 9999
	for in, coordinate := range q.setting(v) {
		if in.Kind == kernfit.Temporal && math.Abs(coordinate) > mostDays {
			return fmt.Errorf("%s is no date", in.Name)
		}
	}
	return nil
}

func (q question) setting(v *view.View) view.Setting {
	setting := view.Setting{}
	for _, in := range v.Inputs {
		if label, given := q.Labels[in.Name]; given && in.Kind == kernfit.Categorical {
			setting[in] = in.Level(label)
		}
		if coordinate, given := q.At[in.Name]; given && in.Kind != kernfit.Categorical {
			setting[in] = coordinate
		}
	}
	return setting
}

func (q question) estimate(ctx context.Context, v *view.View, band []kernfit.Option) (estimate, error) {
	p, err := v.Predict(ctx, q.setting(v), nil, band...)
	if err != nil {
		return estimate{}, err
	}
	function, err := v.Predict(ctx, q.setting(v), nil, kernfit.WithoutNoise())
	if err != nil {
		return estimate{}, err
	}
	here := estimate{Mean: p.Mean[0], Lower: p.Lower[0], Upper: p.Upper[0]}
	here.Unknown = v.Doubt(function.Lower[0], function.Upper[0]) > view.Guesswork
	if p.Median != nil && !v.IsChance() {
		here.Median = &p.Median[0]
	}
	if p.Above != nil {
		here.Above, here.Below = &p.Above[0], &p.Below[0]
	}
	return here, nil
}

// sweep spans an input's range, and its setting if that lies outside.
func (q question) sweep(v *view.View, in *view.Input, band []kernfit.Option) view.Sweep {
	held := q.setting(v)
	sweep := view.Sweep{
		Input: in, Held: held, Low: min(in.Min, held.Of(in)), High: max(in.Max, held.Of(in)),
		Least: fewestPoints, Most: mostPoints, Options: band,
	}
	if len(v.Inputs) <= 2 { // their charts are wide
		sweep.Least *= 2
	}
	if in.Axis.Log && sweep.Low+in.Axis.Shift <= 0 {
		sweep.Low = in.Min
	}
	return sweep
}

// curves returns none for an input that the target does not depend on, or that has one value.
func (q question) curves(ctx context.Context, v *view.View, name string, band []kernfit.Option) ([]curve, error) {
	curves, in := []curve{}, v.Input(name)
	if in == nil {
		return curves, nil
	}
	sweep := q.sweep(v, in, band)
	if in.Kind == kernfit.Categorical {
		return q.levels(ctx, v, sweep)
	}
	if sweep.Low == sweep.High {
		return curves, nil
	}
	followed, err := v.Curves(ctx, sweep)
	for _, c := range followed {
		curves = append(curves, curve{c.At, c.Mean, c.Lower, c.Upper, nil, c.Averaged, c.Stepped, c.Period})
	}
	return curves, err
}

// levels takes a category at its most common levels, and at the chosen one.
func (q question) levels(ctx context.Context, v *view.View, sweep view.Sweep) ([]curve, error) {
	in := sweep.Input
	codes := append(slices.Clone(in.Common[:min(len(in.Common), mostLevels)]), sweep.Held.Of(in))
	slices.Sort(codes)
	c, err := v.CurveAt(ctx, sweep, slices.Compact(codes))
	if err != nil {
		return nil, err
	}
	labels := in.Column(c.At).Labels
	if c.At[0] == view.Unseen {
		labels[0] = q.Labels[in.Name]
	}
	return []curve{{Labels: labels, Mean: c.Mean, Lower: c.Lower, Upper: c.Upper}}, nil
}
