package modelfile

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// Load reads the model of each target in a file. It runs no code from the file.
func Load(ctx context.Context, r io.Reader, memory int64) ([]*model.Model, error) {
	text, arrays, err := archive.Read(r)
	if err != nil {
		return nil, err
	}
	file, err := readManifest(text)
	if err != nil {
		return nil, err
	}
	l := &loader{targets: slices.Concat([]target{file.target}, file.More, file.Followed), memory: memory}
	l.models = make([]*model.Model, len(l.targets))
	for k := range l.targets {
		t := &l.targets[k]
		t.Arrays = archive.Arrays{}
		for name, array := range arrays {
			if own, ok := strings.CutPrefix(name, prefix(k)); ok {
				t.Arrays[own] = array
			}
		}
		if file.Version == 1 {
			t.migrateFrom1()
		}
	}
	for k := range l.targets {
		if err := l.load(ctx, k, 0); err != nil {
			return nil, fmt.Errorf("cannot load the model: %w", err)
		}
	}
	return l.models[:1+len(file.More)], nil
}

// loader builds the model of each target in a file.
type loader struct {
	targets []target
	models  []*model.Model
	memory  int64
}

// load builds model k, after those that it follows. So many others are waiting for it.
func (l *loader) load(ctx context.Context, k, waiting int) (err error) {
	if l.models[k] != nil {
		return nil
	}
	t, related := &l.targets[k], map[string]compile.Fitted{}
	for name := range t.Spec.Related {
		other := slices.IndexFunc(l.targets, func(t target) bool {
			return len(t.Columns) > 0 && t.Columns[0].Name == name
		})
		if !t.Require(other >= 0 && waiting < len(l.targets), "a target follows itself, or one that is missing") {
			return t.Err()
		}
		if err := l.load(ctx, other, waiting+1); err != nil {
			return err
		}
		related[name] = l.models[other]
	}
	l.models[k], err = t.model(ctx, l.memory, related)
	return err
}

func readManifest(text []byte) (file manifest, err error) {
	var head struct {
		Version int `json:"format_version"`
	}
	if err := json.Unmarshal(text, &head); err != nil || head.Version < 1 {
		return file, fmt.Errorf("%w: it names no format version", fault.ErrDamaged)
	}
	if head.Version > version {
		return file, fault.Data("the model file has format version %d, from a later kernfit; "+
			"this one reads up to version %d, so upgrade it", head.Version, version)
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return file, fmt.Errorf("cannot read the model's description: %w", err)
	}
	return file, nil
}

// model rebuilds the problem from the spec and the rows, then the posterior.
func (t *target) model(ctx context.Context, memory int64, related map[string]compile.Fitted) (*model.Model, error) {
	schema := t.schema()
	if t.Err() != nil {
		return nil, t.Err()
	}
	parts := model.Parts{Rows: t.rows("rows", schema), Record: t.record(), Memory: memory}
	if parts.Unmeasured = parts.Rows.Subset(nil); t.Has("unmeasured") {
		parts.Unmeasured = t.rows("unmeasured", schema)
	}
	if t.Has("strays") {
		parts.Strays = t.rows("strays", schema)
	}
	var err error
	if parts.Setup, err = t.setup(schema, parts.Rows, related); err != nil {
		return nil, err
	}
	p, err := t.problem(parts.Setup, parts.Rows)
	if err != nil {
		return nil, err
	}
	job := plan.Job{Neighbors: t.Spec.Neighbors, Memory: memory}
	saved := posterior.Saved{Store: &t.Store, Data: p, Dim: parts.Prior.Inputs.Dim(), Job: job}
	parts.Posterior, err = posterior.Load(ctx, saved)
	if err != nil {
		return nil, err
	}
	if parts.Checked = posterior.LoadDiagnostics(&t.Store, parts.Rows.Len()); t.Err() != nil {
		return nil, t.Err()
	}
	return model.New(parts)
}

func (t *target) record() model.Record {
	t.Require(t.Rows >= 0 && t.Scale > 0 && (t.Pieces == nil || t.Solver == plan.Sparse),
		"its figures are out of range")
	r := model.Record{
		Rows: t.Rows, Scale: t.Scale, Relearned: t.Relearned, Notes: t.Notes, Choices: t.Choices, Pieces: t.Pieces,
	}
	r.Given = t.Given
	for _, s := range t.Sources {
		r.Sources = append(r.Sources, model.Source(s))
	}
	return r
}

// schema holds the columns to be those that the spec calls for.
func (t *target) schema() *dataset.Schema {
	var headings []string
	for _, c := range slices.Concat(t.Inputs, t.Columns) {
		headings = append(headings, c.Name)
	}
	wanted, err := dataset.WantedColumns(t.Spec, headings)
	s := &dataset.Schema{LineUnit: t.LineUnit, MatrixWidth: t.MatrixWidth}
	sound := err == nil && len(t.Columns) == len(wanted) && len(t.Inputs) > 0 && len(t.Inputs) <= plan.MostColumns
	for _, c := range slices.Concat(t.Inputs, t.Columns) {
		known := slices.Contains([]frame.Kind{frame.Numeric, frame.Categorical, frame.Temporal}, c.Kind)
		sound = sound && (c.Unused || known) && len(c.Levels) <= plan.MostLevels
	}
	if !t.Require(sound && t.Spec.Kernel != nil && t.Spec.Targets == nil, "its columns do not match its spec") {
		return nil
	}
	for _, c := range t.Inputs {
		s.Inputs = append(s.Inputs, c.input())
	}
	for k, c := range t.Columns {
		wanted[k].Input = c.input()
		s.Columns = append(s.Columns, wanted[k].Column)
	}
	t.Require(s.BindMeasures(t.Spec.Measures) == nil, "its columns do not match its measures")
	return s
}

func (t *target) rows(name string, schema *dataset.Schema) dataset.Rows {
	roles, inputs := mainRoles(schema), len(schema.Inputs)
	cells := t.Cells(name, inputs+len(roles), archive.AnySize)
	rows := dataset.Rows{Columns: map[dataset.Role][]float64{}}
	rows.Inputs = archive.Points(cells.View(0, 0, inputs, cells.Cols))
	for k, role := range roles {
		rows.Columns[role] = cells.Row(inputs + k)
	}
	for _, role := range optionalRoles {
		if own := name + "_" + string(role); t.Has(own) {
			rows.Columns[role] = t.Vector(own, rows.Len())
		}
	}
	return rows
}

// checkRows holds the rows to be as a fit leaves them.
func (t *target) checkRows(schema *dataset.Schema, rows dataset.Rows) {
	for _, role := range mainRoles(schema) {
		column := schema.Column(role)
		t.Require(column != nil && column.Optional || stats.FirstNotFinite(rows.Columns[role]) < 0,
			"a row is not finite")
	}
	sited := t.Has("rows_" + string(dataset.SiteFactor))
	for _, role := range []dataset.Role{dataset.SiteShift, dataset.SiteExtra} {
		t.Require(t.Has("rows_"+string(role)) == sited, "the rows' sites are incomplete")
	}
}

// setup puts back into the spec what its YAML does not hold, and binds it.
func (t *target) setup(
	schema *dataset.Schema, rows dataset.Rows, related map[string]compile.Fitted,
) (*compile.Setup, error) {
	t.checkRows(schema, rows)
	s, reference := t.Spec, compile.Reference{Count: t.ReferenceRows, Related: related}
	reference.Inputs = rows.Sample(plan.MostReferenceRows).Inputs
	reference.Means = compile.Means{Rows: t.rule(t.RowRule), Facts: t.rule(t.FactRule), FactError: t.FactError}
	t.Require(t.FactError >= 0, "its figures are out of range")
	if t.Has("covariance") {
		c := t.Matrix("covariance", archive.AnySize, archive.AnySize)
		t.Indices(rows.Columns[dataset.Order], c.Rows)
		if t.Require(c.Rows == c.Cols && c.Rows >= max(rows.Len(), 1), "the covariance does not match the rows") {
			s.Noise.Covariance = mat.NewDense(c.Rows, c.Cols, c.Data)
		}
	}
	if s.Density != nil || t.Has("reference_rows") {
		reference.Inputs = archive.Points(t.Cells("reference_rows", len(schema.Inputs), archive.AnySize))
	}
	if t.Has("observations") {
		s.Observations = t.observations(len(schema.Inputs))
	}
	if t.Err() != nil {
		return nil, t.Err()
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return compile.New(s, schema, reference)
}

func (t *target) rule(r rule) functional.Rule {
	t.Require(r.Side >= 0 && r.Side <= functional.MostSide, "its figures are out of range")
	return functional.Rule(r)
}

func (t *target) observations(inputs int) (list []spec.Observation) {
	set := t.Set("observations", inputs)
	known := t.Matrix("observations", 2, set.Len)
	if t.Err() != nil {
		return nil
	}
	for i, terms := range compile.Terms(set) {
		list = append(list, spec.Observation{Terms: terms, Value: known.At(0, i), SD: known.At(1, i)})
	}
	return list
}

// problem states the observations that the posterior kept. A sparse one has its facts in its sums.
func (t *target) problem(setup *compile.Setup, rows dataset.Rows) (*problem.Problem, error) {
	p, err := setup.Problem(rows, max(t.Rows, 1))
	if err == nil && t.Solver != plan.Sparse {
		p, _, err = setup.WithFacts(p, compile.Finely)
	}
	if err != nil || t.Spec.Tails == nil {
		return p, err
	}
	return p.WithNoiseTimes(1 / t.Scale), nil
}
