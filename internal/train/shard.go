package train

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/spec"
)

// Shard returns a part: the sums of one piece of data over a sparse model's units, without that model's own rows.
func Shard(ctx context.Context, m *model.Model, data frame.Data, s Settings) (*model.Model, error) {
	if solver := m.Posterior.Solver(); solver != plan.Sparse {
		return nil, fault.Conflict("a shard", "solver "+solver,
			"only a sparse model can be sharded, so fit a sample with solver: sparse")
	}
	if len(m.Spec.Facts)+len(m.Spec.Observations) > 0 {
		return nil, fault.Conflict("a shard", "facts", "they would count once in every part, so fit the sample without them")
	}
	return sum(ctx, m, data, s)
}

// Merge adds parts of one model into a part that has all their rows.
func Merge(ctx context.Context, parts []*model.Model, s Settings) (*model.Model, error) {
	seen := map[string]bool{}
	for i, part := range parts {
		refuse := func(cause string) error { return &fault.PartError{Index: i, Cause: cause} }
		if part.Record.Pieces == nil {
			return nil, refuse("is no part; make parts with shard, since the rows of a fitted sample would count twice")
		}
		if !reflect.DeepEqual(identity(part), identity(parts[0])) {
			return nil, refuse("comes from a different model than the parts before it")
		}
		for _, piece := range part.Record.Pieces {
			if seen[piece] {
				return nil, refuse("holds the same piece of data as a part before it, so its rows would count twice")
			}
			seen[piece] = true
		}
	}
	return sum(ctx, parts[0], nil, s, parts...)
}

// identity is what all parts of one model share.
func identity(m *model.Model) []any {
	s, sparse := m.Spec, m.Posterior.(*posterior.Sparse)
	s.Gamma = nil // it is restated for each part's rows
	return []any{
		s.String(), m.Schema.InputNames(), compile.Terms(sparse.Network().Units), sparse.Sums.Map.Data,
		sparse.Sums.Baseline, float32(sparse.Data().Noise.Levels[problem.RowLevel]),
	}
}

// sum returns the sparse model, over the units of m, of some data if there are any, and of other such models' rows.
func sum(ctx context.Context, m *model.Model, data frame.Data, s Settings, others ...*model.Model) (*model.Model, error) {
	if slices.Contains(m.Spec.Features(), plan.Reweighting) {
		return nil, fault.Conflict("adding to a sparse model", plan.Reweighting,
			"that reweights all the rows together, and the model keeps only their sums, so fit all the data again")
	}
	setup, err := compile.New(m.Spec, m.Schema.Clone(), m.Reference)
	if err != nil {
		return nil, err
	}
	d, sparse := &draft{}, m.Posterior.(*posterior.Sparse)
	d.Parts = model.Parts{Setup: setup, Rows: m.Rows.Subset(nil), Unmeasured: m.Unmeasured.Subset(nil), Memory: s.Memory}
	d.Record = model.Record{Scale: 1, Pieces: []string{}, Choices: m.Record.Choices}
	var parts []*posterior.Sparse
	for _, other := range others {
		parts = append(parts, other.Posterior.(*posterior.Sparse))
		d.absorb(other)
	}
	var more posterior.Stream
	if data != nil {
		more = func(visit func(*problem.Problem) error) error { return d.take(ctx, data, sparse.Data(), visit) }
	}
	sums, err := sparse.Sum(ctx, more, parts...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(others, func(other *model.Model) bool { return other.Record.Pieces == nil }) {
		d.Record.Pieces = nil
	}
	if d.Spec.Gamma != nil { // the sums fix gamma m, and not gamma
		if err := d.restate(func(s *spec.Spec) { s.Gamma = gammaOf(sparse, d.Record.Rows) }); err != nil {
			return nil, err
		}
	}
	d.Rows = d.Rows.Sample(plan.CheckedRows)
	sample, err := d.Problem(d.Rows, max(d.Record.Rows, 1))
	if err != nil {
		return nil, err
	}
	if d.Posterior, err = posterior.NewSparse(ctx, sparse.Network().Units, sums, sample.Slice(0, d.Rows.Len())); err != nil {
		return nil, err
	}
	if d.Spec.Gamma != nil {
		d.Record.Scale = scaleOf(d.Posterior)
	}
	if err := d.explain(ctx); err != nil {
		return nil, err
	}
	return model.New(d.Parts)
}

// absorb takes in another sparse model's count, sample, pieces and ranges.
func (d *draft) absorb(other *model.Model) {
	d.Rows, d.Unmeasured = d.Rows.Join(other.Rows.Subset(other.Kept())), d.Unmeasured.Join(other.Unmeasured)
	d.Record.Rows += other.Record.Rows
	d.Record.Pieces = append(d.Record.Pieces, other.Record.Pieces...)
	for c, in := range other.Schema.Inputs {
		own := &d.Schema.Inputs[c]
		own.Min, own.Max = min(own.Min, in.Min), max(own.Max, in.Max)
	}
}

// take streams data into a sparse model, under the kernel and noise of like. It
// counts the rows, keeps a sample, and records a digest of them.
func (d *draft) take(
	ctx context.Context, data frame.Data, like *problem.Problem, visit func(*problem.Problem) error,
) error {
	digest, taken, kept, novel := sha256.New(), 0, 0, map[string]bool{}
	gaps, err := d.Encoder.Stream(ctx, data, func(rows dataset.Rows) error {
		p, err := d.Observe(rows)
		if err != nil {
			return err
		}
		d.digest(digest, rows)
		if kept < 8*plan.CheckedRows {
			sample := rows.Sample(plan.CheckedRows)
			d.Rows, kept = d.Rows.Join(sample), kept+sample.Len()
		}
		for c, in := range d.Schema.Inputs {
			if in.Kind == frame.Categorical && slices.Contains(rows.Inputs.Column(c), levels.Unseen) {
				novel[in.Name] = true
			}
		}
		taken += rows.Len()
		d.Schema.Widen(rows)
		return posterior.StreamOf(like.Observing(p))(visit)
	})
	if err != nil {
		return err
	}
	d.Record.Rows, d.Record.Notes = d.Record.Rows+taken, gaps.Notes(d.Schema.LineUnit)
	for _, name := range slices.Sorted(maps.Keys(novel)) {
		d.note("%s has levels that no unit has, so their rows count as those of one new level; "+
			"fit a sample with every level to tell them apart", name)
	}
	piece := hex.EncodeToString(digest.Sum(nil)[:16])
	if slices.Contains(d.Record.Pieces, piece) {
		return fault.Data("the model holds this piece of data already")
	}
	if taken > 0 {
		d.Record.Pieces = append(d.Record.Pieces, piece)
	}
	return nil
}

// digest adds the cells of some rows to a hash, a row at a time.
func (d *draft) digest(h hash.Hash, rows dataset.Rows) {
	var (
		columns [][]float64
		cells   []byte
	)
	for c := range rows.Inputs.Dim {
		columns = append(columns, rows.Inputs.Column(c))
	}
	for _, role := range d.Schema.Roles() {
		columns = append(columns, rows.Columns[role])
	}
	for i := range rows.Len() {
		cells = cells[:0]
		for _, column := range columns {
			cells = binary.LittleEndian.AppendUint64(cells, math.Float64bits(column[i]))
		}
		h.Write(cells)
	}
}
