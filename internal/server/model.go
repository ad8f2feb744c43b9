package server

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/serving"
)

// model is a fitted model with all that requests need of it worked out beforehand.
type model struct {
	*kernfit.Model
	// fields are the columns that a row is read for. Those that are inputs are required.
	fields        []kernfit.Field
	headings      []string // their names
	required      []bool
	exact, folded map[string]int // the position of a field, by name
	// usual and means are the results with no options, and with mean_only.
	usual, means resultNames
	// possible lists the results that any options could ask for.
	possible    []string
	quick       []quickTarget
	description []byte
	loaded      time.Time
}

// resultNames are the names of an answer's columns.
type resultNames struct {
	names []string
	keys  [][]byte // the same, as they start a member of a JSON object
}

func newResultNames(m *kernfit.Model, options serving.Options) resultNames {
	r := resultNames{names: options.Names(m)}
	for _, name := range r.names {
		r.keys = append(r.keys, fmt.Appendf(nil, ",%s:", quote(name)))
	}
	return r
}

func prepare(ctx context.Context, fitted *kernfit.Model) (m *model, err error) {
	m = &model{
		Model: fitted, fields: fitted.Fields(), exact: map[string]int{}, folded: map[string]int{}, loaded: time.Now(),
		usual: newResultNames(fitted, serving.Options{}),
		means: newResultNames(fitted, serving.Options{MeanOnly: true}),
	}
	anywhere := serving.Thresholds{"0"}
	m.possible = (&serving.Options{Above: anywhere, Below: anywhere}).Names(fitted)
	m.required = make([]bool, len(m.fields))
	for i, field := range m.fields {
		m.headings = append(m.headings, field.Name)
		m.exact[field.Name], m.folded[names.Fold(field.Name)] = i, i
	}
	for _, one := range fitted.Each() {
		for _, in := range usedInputs(one) {
			m.required[m.exact[in.Name]] = true
		}
		m.quick = append(m.quick, newQuickTarget(one, m.exact))
		if err := warm(ctx, one); err != nil {
			return nil, fmt.Errorf("the model cannot predict: %w", err)
		}
	}
	m.description, err = m.describe(ctx)
	return m, err
}

func usedInputs(one *kernfit.Model) []kernfit.Input {
	return slices.DeleteFunc(one.Inputs(), func(in kernfit.Input) bool { return in.Unused })
}

// warm makes one prediction with its sd, which builds the factor that a model file leaves out.
// It has three points to try, as a formula need not be finite everywhere.
func warm(ctx context.Context, one *kernfit.Model) (err error) {
	for try := range 3 {
		t := &kernfit.Table{}
		for _, in := range usedInputs(one) {
			t.Columns = append(t.Columns, in.Column([]float64{in.Center, in.Max, in.Min}[try:try+1]))
		}
		if _, err = one.Predict(ctx, t); err == nil {
			break
		}
	}
	return err
}

// results returns the names of the columns that a request's options ask for.
func (m *model) results(options *serving.Options) resultNames {
	if options.AsksChances() {
		return newResultNames(m.Model, *options)
	}
	if options.MeanOnly {
		return m.means
	}
	return m.usual
}

func (m *model) reads(column string) bool {
	_, found := m.folded[names.Fold(column)]
	return found
}

// missing is the error for a row that lacks a column. It lists what may be that column misspelled.
func (m *model) missing(row, column string, given []string) error {
	others := slices.DeleteFunc(slices.Clone(given), m.reads)
	if len(others) == 0 {
		return fmt.Errorf("%s: column %q is missing; add it", row, column)
	}
	others = others[:min(len(others), 8)]
	return fmt.Errorf("%s: column %q is missing; add it, or rename one of %.60q", row, column, others)
}
