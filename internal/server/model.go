package server

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/source"
)

// model is a fitted model with all that requests need of it worked out beforehand.
type model struct {
	*kernfit.Model
	inputs []kernfit.Input
	// fields are the columns that a row is read for: the inputs in use, in order, and then any that are optional.
	fields        []kernfit.Field
	required      int
	exact, folded map[string]int   // the position of a field, by name
	levels        []map[string]int // the code of a level, by input
	results       []string         // the names of the result columns, the mean first
	resultKeys    [][]byte         // the same, as they start a member of a JSON object
	description   []byte
	loaded        time.Time
}

func prepare(ctx context.Context, fitted *kernfit.Model) (*model, error) {
	m := &model{
		Model: fitted, inputs: fitted.Inputs(), fields: fitted.Fields(), results: source.ResultNames(fitted.Target(), false),
		exact: map[string]int{}, folded: map[string]int{}, loaded: time.Now(),
	}
	for i, field := range m.fields {
		m.exact[field.Name], m.folded[names.Fold(field.Name)] = i, i
	}
	for _, in := range m.inputs {
		codes := map[string]int{}
		for code, level := range in.Levels {
			codes[level] = code
		}
		if m.levels = append(m.levels, codes); !in.Unused {
			m.required++
		}
	}
	for _, name := range m.results {
		m.resultKeys = append(m.resultKeys, fmt.Appendf(nil, ",%s:", quote(name)))
	}
	if err := m.warm(ctx); err != nil {
		return nil, fmt.Errorf("the model cannot predict: %w", err)
	}
	var err error
	m.description, err = m.describe(ctx)
	return m, err
}

// warm makes one prediction with its sd, which builds the factor that a model file leaves out.
// It has three points to try, as a formula need not be finite everywhere.
func (m *model) warm(ctx context.Context) (err error) {
	for try := range 3 {
		t := &kernfit.Table{}
		for _, in := range m.inputs {
			if !in.Unused {
				t.Columns = append(t.Columns, in.Column([]float64{in.Center, in.Max, in.Min}[try:try+1]))
			}
		}
		if _, err = m.Predict(ctx, t); err == nil {
			break
		}
	}
	return err
}

// description is the answer to /model. It lists what may be told, as a Summary also holds
// the spec and the notes, which can quote rows and facts.
type description struct {
	Target    string      `json:"target"`
	Columns   []string    `json:"columns"`
	Inputs    []inputInfo `json:"inputs"`
	Rows      int         `json:"rows"`
	Solver    string      `json:"solver"`
	Loaded    time.Time   `json:"loaded"`
	LooRMSE   *float64    `json:"loo_rmse,omitempty"`
	Coverage  *float64    `json:"coverage,omitempty"`
	NoiseSD   *float64    `json:"noise_sd,omitempty"`
	TargetSD  *float64    `json:"target_sd,omitempty"`
	Estimates []string    `json:"estimates,omitempty"`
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

func (m *model) describe(ctx context.Context) ([]byte, error) {
	d := description{Target: m.Target(), Columns: m.results, Inputs: []inputInfo{}, Rows: m.Rows(), Solver: m.Solver(), Loaded: m.loaded.UTC()}
	var shares []kernfit.Importance
	// Without held-out results in the file, a summary could cost as much as the fit.
	if m.Diagnosed() {
		s, err := m.Summary(ctx)
		if err != nil {
			return nil, err
		}
		if d.LooRMSE, d.Coverage, d.NoiseSD, shares = s.LooRMSE, s.Coverage, &s.NoiseSD, s.Importance; s.LooRMSE != nil {
			d.TargetSD = &s.TargetSD
			d.Estimates = slices.DeleteFunc(s.Estimates, func(name string) bool { return name != "loo_rmse" && name != "coverage" })
		}
	}
	for _, in := range m.inputs {
		if in.Unused {
			continue
		}
		info := inputInfo{Name: in.Name, Kind: in.Kind, Levels: in.Levels}
		switch c := in.Column([]float64{in.Min, in.Max, in.Center}); in.Kind {
		case kernfit.Numeric:
			info.Min, info.Max, info.Center = c.Numbers[0], c.Numbers[1], c.Numbers[2]
		case kernfit.Temporal:
			info.Min, info.Max, info.Center = c.Times[0], c.Times[1], c.Times[2]
		}
		if i := slices.IndexFunc(shares, func(s kernfit.Importance) bool { return s.Input == in.Name }); i >= 0 {
			info.Importance = &shares[i].Share
		}
		d.Inputs = append(d.Inputs, info)
	}
	text, err := json.MarshalIndent(d, "", "  ")
	return append(text, '\n'), err
}

func (m *model) reads(column string) bool {
	_, found := m.folded[names.Fold(column)]
	return found
}

// missing is the error for a row that lacks a column. It lists what may be that column misspelled.
func (m *model) missing(row, column string, given []string) error {
	if others := slices.DeleteFunc(slices.Clone(given), m.reads); len(others) > 0 {
		return fmt.Errorf("%s: column %q is missing; add it, or rename one of %.60q", row, column, others[:min(len(others), 8)])
	}
	return fmt.Errorf("%s: column %q is missing; add it", row, column)
}

// quickMean returns the mean of a table's one row by Model.Mean, which allocates nothing.
// It declines a row that could earn a warning or an error, and leaves that to Model.Predict.
func (m *model) quickMean(t *kernfit.Table, point []float64) (mean float64, ok bool) {
	columns := t.Columns
	for i := range m.inputs {
		in := &m.inputs[i]
		if point[i] = in.Center; in.Unused {
			continue
		}
		switch in.Kind {
		case kernfit.Categorical:
			code, known := m.levels[i][columns[0].Labels[0]]
			point[i], ok = float64(code), known
		case kernfit.Temporal:
			days, err := in.Coordinate(columns[0].Times[0])
			point[i], ok = days, err == nil && days >= in.Min && days <= in.Max
		default:
			point[i] = columns[0].Numbers[0]
			ok = point[i] >= in.Min && point[i] <= in.Max
		}
		if columns = columns[1:]; !ok {
			return 0, false
		}
	}
	mean, err := m.Mean(point)
	return mean, err == nil
}
