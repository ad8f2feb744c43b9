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
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// Shard returns a part: the sums of one piece of data over a sparse model's units, without that model's own rows.
func Shard(ctx context.Context, m *model.Model, data frame.Data, s Settings) (*model.Model, error) {
	if solver := m.Posterior.Solver(); solver != plan.Sparse {
		return nil, fault.Conflict("a shard", "solver "+solver,
			"only a sparse model can be sharded, so fit a sample with solver: sparse")
	}
	if len(m.Spec.Facts)+len(m.Spec.Observations) > 0 {
		return nil, fault.Conflict("a shard", "facts",
			"they would count once in every part, so fit the sample without them")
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
	s.Gamma, s.Strays = nil, nil // they are restated for each part's rows
	return []any{
		s.String(), m.Schema.InputNames(), compile.Terms(sparse.Network().Units), sparse.Sums.Map.Data,
		sparse.Sums.Baseline, float32(sparse.Data().Noise.Levels[problem.RowLevel]),
	}
}

func checkSummable(m *model.Model) error {
	if !slices.Contains(m.Spec.Features(), plan.Reweighting) {
		return nil
	}
	return fault.Conflict("adding to a sparse model", plan.Reweighting,
		"that reweights all the rows together, and the model keeps only their sums, so fit all the data again")
}

// total is a sparse model in the making, over the units of another.
type total struct {
	draft
	base   *model.Model
	sample *evenSample
	sieve  *sieve
}

// sum returns the sparse model, over the units of m, of some data if there are any, and of other such models' rows.
func sum(
	ctx context.Context, m *model.Model, data frame.Data, s Settings, others ...*model.Model,
) (*model.Model, error) {
	t, err := newTotal(m, s)
	if err != nil {
		return nil, err
	}
	var parts []*posterior.Sparse
	for _, other := range others {
		parts = append(parts, other.Posterior.(*posterior.Sparse))
		t.absorb(other)
	}
	var more posterior.Stream
	if data != nil {
		more = func(visit func(*problem.Problem) error) error { return t.take(ctx, data, visit) }
	}
	sums, err := m.Posterior.(*posterior.Sparse).Sum(ctx, more, parts...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(others, func(other *model.Model) bool { return other.Record.Pieces == nil }) {
		t.Record.Pieces = nil
	}
	if err := t.solveSums(ctx, sums); err != nil {
		return nil, err
	}
	return withStrays(t.Parts, t.sieve.strays)
}

func newTotal(m *model.Model, s Settings) (*total, error) {
	if err := checkSummable(m); err != nil {
		return nil, err
	}
	setup, err := compile.New(m.Spec, m.Schema.Clone(), m.Reference)
	if err != nil {
		return nil, err
	}
	t := &total{base: m, sample: newEvenSample(m.Rows)}
	t.sieve = newSieve(m.Rows, m.Spec.Strays, screens(m), func() (*model.Model, error) { return m, nil })
	t.Parts = model.Parts{Setup: setup, Unmeasured: m.Unmeasured.Subset(nil), Memory: s.Memory}
	t.Strays = m.Rows.WithSites(nil).Subset(nil)
	t.Record = model.Record{Scale: 1, Pieces: []string{}, Choices: m.Record.Choices, Given: m.Record.Given}
	return t, nil
}

// solveSums gives the draft its posterior, and the sample of rows that it is judged on.
func (t *total) solveSums(ctx context.Context, sums *solve.Sparse) error {
	sparse := t.base.Posterior.(*posterior.Sparse)
	if t.Spec.Gamma != nil { // the sums fix gamma m, and not gamma
		if err := t.restate(func(s *spec.Spec) { s.Gamma = gammaOf(sparse, t.Record.Rows) }); err != nil {
			return err
		}
	}
	t.Rows, t.Strays = t.sample.prune(), t.Strays.Sample(plan.MostStrayRows)
	sample, err := t.Problem(t.Rows, max(t.Record.Rows, 1))
	if err != nil {
		return err
	}
	t.Posterior, err = posterior.NewSparse(ctx, sparse.Network().Units, sums, sample.Slice(0, t.Rows.Len()))
	if err != nil {
		return err
	}
	if t.Spec.Gamma != nil {
		t.Record.Scale = scaleOf(t.Posterior)
	}
	return t.explain(ctx)
}

// absorb takes in another sparse model's count, sample, strays, pieces and ranges.
func (t *total) absorb(other *model.Model) {
	if kept := other.Rows.Subset(other.Kept()); other.Record.Pieces != nil {
		t.sample.add(kept)
	} else {
		t.sample.addSample(kept, other.Record.Rows)
	}
	if t.Unmeasured = t.Unmeasured.Join(other.Unmeasured); other.Strays.Len() > 0 {
		t.Strays = t.Strays.Join(other.Strays)
	}
	if len(other.Spec.Strays) > 0 {
		t.Spec.Strays = stats.Distinct(slices.Concat(t.Spec.Strays, other.Spec.Strays))
	}
	t.Record.Rows += other.Record.Rows
	t.Record.Pieces = append(t.Record.Pieces, other.Record.Pieces...)
	for c, in := range other.Schema.Inputs {
		own := &t.Schema.Inputs[c]
		own.Min, own.Max = min(own.Min, in.Min), max(own.Max, in.Max)
	}
}

// take streams data into the sums. It counts the rows, keeps a sample, and records a digest of them.
func (t *total) take(ctx context.Context, data frame.Data, visit func(*problem.Problem) error) error {
	digest, taken, novel := sha256.New(), 0, map[string]bool{}
	gaps, err := t.Encoder.Stream(ctx, data, func(rows dataset.Rows) error {
		t.digest(digest, rows)
		rows, err := t.sieve.sift(ctx, rows)
		if err != nil || rows.Len() == 0 {
			return err
		}
		if rows, err = t.base.Sited(progress.Mute(ctx), rows); err != nil {
			return err
		}
		p, err := t.Problem(rows, max(t.base.Record.Rows, 1))
		if err != nil {
			return err
		}
		t.sample.add(rows)
		for _, name := range unseenIn(t.Schema, rows) {
			novel[name] = true
		}
		taken += rows.Len()
		t.Schema.Widen(rows)
		return posterior.StreamOf(t.base.Posterior.Data().Observing(p))(visit)
	})
	if err != nil {
		return err
	}
	t.Record.Rows, t.Record.Notes = t.Record.Rows+taken, gaps.Notes(t.Schema.LineUnit)
	for _, name := range slices.Sorted(maps.Keys(novel)) {
		t.note("%s has levels that no unit has, so their rows count as those of one new level; "+
			"fit a sample with every level to tell them apart", name)
	}
	piece := hex.EncodeToString(digest.Sum(nil)[:16])
	if slices.Contains(t.Record.Pieces, piece) {
		return fault.Data("the model holds this piece of data already")
	}
	if taken > 0 {
		t.Record.Pieces = append(t.Record.Pieces, piece)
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
