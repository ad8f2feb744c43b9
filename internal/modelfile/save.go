package modelfile

import (
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
)

// Save writes the models of some targets as a zip of model.json and NumPy arrays.
func Save(w io.Writer, models []*model.Model) error {
	count, models := len(models), slices.Clone(models)
	for k := 0; k < len(models); k++ {
		for _, other := range models[k].Followed() {
			if !slices.Contains(models, other) {
				models = append(models, other)
			}
		}
	}
	targets, arrays := make([]target, len(models)), archive.Arrays{}
	for k, m := range models {
		targets[k] = describe(m)
		for name, array := range targets[k].Arrays {
			arrays[prefix(k)+name] = array
		}
	}
	return archive.Write(w, manifest{version, targets[0], targets[1:count], targets[count:]}, arrays)
}

func describe(m *model.Model) target {
	r := m.Record
	t := target{
		Spec: m.Spec, LineUnit: m.Schema.LineUnit, MatrixWidth: m.Schema.MatrixWidth, Store: *archive.NewStore(),
		Rows: r.Rows, Scale: r.Scale, Relearned: r.Relearned, Notes: r.Notes, Choices: r.Choices, Pieces: r.Pieces,
	}
	t.Given = r.Given
	for _, in := range m.Schema.Inputs {
		t.Inputs = append(t.Inputs, columnOf(in))
	}
	for _, c := range m.Schema.Columns {
		t.Columns = append(t.Columns, columnOf(c.Input))
	}
	for _, s := range r.Sources {
		t.Sources = append(t.Sources, source(s))
	}
	t.putRows("rows", m.Schema, m.Rows.Subset(m.Kept()))
	if m.Unmeasured.Len() > 0 {
		t.putRows("unmeasured", m.Schema, m.Unmeasured)
	}
	if m.Strays.Len() > 0 {
		t.putRows("strays", m.Schema, m.Strays)
	}
	t.putPrior(m)
	if g := m.Diagnostics(); g != nil {
		g.Save(&t.Store)
	}
	m.Posterior.Save(&t.Store)
	return t
}

func (t *target) putRows(name string, schema *dataset.Schema, rows dataset.Rows) {
	var columns [][]float64
	for c := range rows.Inputs.Dim {
		columns = append(columns, rows.Inputs.Column(c))
	}
	for _, role := range mainRoles(schema) {
		columns = append(columns, rows.Columns[role])
	}
	t.PutRows(name, columns...)
	for _, role := range optionalRoles {
		if values, ok := rows.Columns[role]; ok {
			t.Put(name+"_"+string(role), dense.Vector(values))
		}
	}
}

// putPrior adds what the spec's YAML does not hold.
func (t *target) putPrior(m *model.Model) {
	means := m.Reference.Means
	t.RowRule, t.FactRule, t.FactError = rule(means.Rows), rule(means.Facts), means.FactError
	if c := m.Spec.Noise.Covariance; c != nil {
		raw := mat.DenseCopyOf(c).RawMatrix()
		t.Put("covariance", dense.Matrix{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride})
	}
	if m.Spec.Density != nil {
		t.PutPoints("reference_rows", m.Reference.Inputs)
		t.ReferenceRows = m.Reference.Count
	} else if solver := m.Posterior.Solver(); solver == plan.Sparse || solver == plan.Neighbors {
		t.PutPoints("reference_rows", m.Reference.ForBlanks()) // the saved rows are others, or in another order
	}
	if len(m.Spec.Observations) == 0 {
		return
	}
	var sds []float64
	for _, o := range m.Spec.Observations {
		sds = append(sds, o.SD)
	}
	t.PutSet("observations", m.Known.Set)
	t.PutRows("observations", m.Known.Values, sds)
}
