package kernfit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
)

// Shard returns a part: the sums of one piece of data over the units and
// hyperparameters of a sparse model. The model's own rows are not in it. A part
// is a usable model, and [Merge] adds parts up.
func (m *Model) Shard(ctx context.Context, data Data, options ...Option) (part *Model, err error) {
	defer recovered(&err)
	ctx, s, err := settle(ctx, m.memory, options)
	sparse, ok := m.posterior.(*posterior.Sparse)
	if err = cmp.Or(err, refuse(data == nil, "there is no table"),
		refuse(!ok, "only a sparse model can be sharded; fit a sample with solver: sparse"),
		refuse(len(m.setup.spec.Facts)+m.setup.bulk.set.Len > 0, "facts would count once in every part; fit the sample without them")); err != nil {
		return nil, err
	}
	return m.sum(ctx, sparse, data, s)
}

// PartError says which part [Merge] refuses, and why.
type PartError struct {
	Index int
	Cause string
}

func (e *PartError) Error() string { return fmt.Sprintf("part %d %s", e.Index+1, e.Cause) }

// Merge adds parts of one model, in any grouping, into a part that has all their rows.
func Merge(ctx context.Context, parts []*Model, options ...Option) (merged *Model, err error) {
	defer recovered(&err)
	if len(parts) == 0 {
		return nil, errors.New("there are no parts to merge")
	}
	seen := map[string]bool{}
	for i, part := range parts {
		if part == nil || part.record.Parts == nil {
			return nil, &PartError{i, "is no part; make parts with shard, since the rows of a fitted sample would count twice"}
		}
		if !part.sharesUnits(parts[0]) {
			return nil, &PartError{i, "comes from a different model than the parts before it"}
		}
		for _, piece := range part.record.Parts {
			if seen[piece] {
				return nil, &PartError{i, "holds the same piece of data as a part before it, so its rows would count twice"}
			}
			seen[piece] = true
		}
	}
	ctx, s, err := settle(ctx, parts[0].memory, options)
	if err != nil {
		return nil, err
	}
	return parts[0].sum(ctx, parts[0].posterior.(*posterior.Sparse), nil, s, parts...)
}

func (m *Model) sharesUnits(other *Model) bool {
	shape := func(m *Model) []any {
		spec, sums := m.setup.spec, m.posterior.(*posterior.Sparse).Sums
		spec.Gamma = nil // it is restated for each part's rows
		return []any{spec.String(), m.setup.schema.inputNames(), m.Network().Units, sums.Map.Data, sums.Baseline, float32(m.posterior.Data().Noise.Levels[problem.RowLevel])}
	}
	return reflect.DeepEqual(shape(m), shape(other))
}

// keptRows is the size of the sample that a sparse model keeps, to be judged by.
const keptRows = 3000

// sum returns the sparse model, over m's units, of some data and of other such models' rows.
func (m *Model) sum(ctx context.Context, sparse *posterior.Sparse, data Data, s settings, others ...*Model) (*Model, error) {
	u := *m.setup
	u.schema = u.schema.clone()
	if u.spec.student() {
		return nil, errors.New("student noise reweights all the rows together, and a sparse model keeps only their sums; fit all the data again")
	}
	out := &Model{setup: &u, rows: m.rows.subset(nil), memory: s.memory, record: record{Scale: 1, Parts: []string{}}}
	var parts []*posterior.Sparse
	for _, other := range others {
		parts = append(parts, other.posterior.(*posterior.Sparse))
		out.rows, out.record.Rows = out.rows.join(other.rows.subset(other.keptIndex())), out.record.Rows+other.Rows()
		out.record.Parts = append(out.record.Parts, other.record.Parts...)
		for c, in := range other.setup.schema.Inputs {
			u.schema.Inputs[c].Min, u.schema.Inputs[c].Max = min(u.schema.Inputs[c].Min, in.Min), max(u.schema.Inputs[c].Max, in.Max)
		}
	}
	var more posterior.Stream
	if data != nil {
		more = func(visit func(*problem.Problem) error) error { return out.take(ctx, data, sparse.Data(), visit) }
	}
	sums, err := sparse.Sum(ctx, more, parts...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(others, func(other *Model) bool { return other.record.Parts == nil }) {
		out.record.Parts = nil
	}
	if u.spec.Gamma != nil { // the sums fix gamma m, and not gamma
		u.spec.Gamma = &Gamma{Value: sparse.Data().Noise.Levels[problem.RowLevel] / float64(max(out.Rows(), 1))}
	}
	out.rows = out.rows.subset(problem.Spaced(problem.Span(0, out.rows.Len), keptRows))
	sample, _, err := u.assemble(out.rows, nil, max(out.Rows(), 1), false)
	if err != nil {
		return nil, err
	}
	post, err := posterior.NewSparse(ctx, sparse.Network().Units, sums, sample.Slice(0, out.rows.Len))
	if err != nil {
		return nil, err
	}
	return out, cmp.Or(out.explainSolver(ctx, post), out.settle(post))
}

// take streams data into a sparse model, under the kernel and noise of like. It
// counts the rows, keeps a sample, and records a digest of them.
func (m *Model) take(ctx context.Context, data Data, like *problem.Problem, visit func(*problem.Problem) error) error {
	u, digest, taken, kept := m.setup, sha256.New(), 0, 0
	cells, novel := []byte{}, map[string]bool{}
	left, err := newEncoder(u.schema, &u.spec, false).each(ctx, data, func(r rows) error {
		p, err := u.observe(r)
		if err != nil || r.Len == 0 {
			return err
		}
		for i := range r.Len {
			cells = cells[:0]
			for c := range r.Dim - bookkeeping {
				cells = binary.LittleEndian.AppendUint64(cells, math.Float64bits(r.At(i, c)))
			}
			digest.Write(cells)
		}
		if sample := problem.Spaced(problem.Span(0, r.Len), keptRows); kept < 8*keptRows {
			m.rows, kept = m.rows.join(r.subset(sample)), kept+len(sample)
		}
		for c, in := range u.schema.Inputs {
			if in.Kind == Categorical && slices.Contains(r.Column(c), unseen) {
				novel[in.Name] = true
			}
		}
		taken += r.Len
		u.schema.widenTo(r)
		return posterior.StreamOf(like.Observing(p))(visit)
	})
	m.record.Rows, m.record.Notes = m.record.Rows+taken, left.note(u.schema.Unit)
	for _, name := range sortedKeys(novel) {
		m.note("%s has levels that no unit has, so their rows count as those of one new level; fit a sample with every level to tell them apart", name)
	}
	if piece := hex.EncodeToString(digest.Sum(nil)[:16]); taken > 0 {
		err = cmp.Or(err, refuse(slices.Contains(m.record.Parts, piece), "the model holds this piece of data already"))
		m.record.Parts = append(m.record.Parts, piece)
	}
	return err
}

// keptIndex lists the rows that the posterior has, in its order.
func (m *Model) keptIndex() (index []int) {
	for _, row := range m.posterior.Data().Source {
		if row >= 0 {
			index = append(index, int(row))
		}
	}
	return index
}
