package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/internal/warp"
)

const (
	// extremeBulks is how far a target lies beyond the bulk of them, in its widths, to be a suspect.
	extremeBulks = 4
	// straySDs is how far a stray lies from its prediction, and strayTimes how much further than any other row.
	straySDs, strayTimes = 10, 8
	// leastCoded is the number of strays with one value that makes it a code for "missing".
	leastCoded = 3
)

// bulkOf returns the range of the middle nine tenths of some targets, which are in random order.
func bulkOf(targets []float64) (low, high float64) {
	return stats.Fences(stats.Sorted(targets[:min(len(targets), 10_000)]), 0)
}

// tiersOf lists the rows whose targets lie far beyond the bulk, in groups that wide gaps part from the rest
// and from one another, the nearest first. A long tail has no such gap. The bulk is that of the distinct
// values, so that one code in many rows does not pass for part of it.
func tiersOf(rows dataset.Rows, logged bool) (tiers [][]int) {
	const gap, mostTiers = 2.5, 3
	values := slices.Clone(rows.Targets())
	if logged {
		warp.Log.Forward(values, values)
	}
	distinct := stats.Distinct(values[:min(len(values), 10_000)])
	if len(distinct) < leastScreened/2 {
		return nil
	}
	// Three of twenty may be strays, so the bulk is taken from the quartiles, as a normal variable's would be.
	quarter := len(distinct) / 4
	middle, bulk := distinct[len(distinct)/2], 2.4*(distinct[len(distinct)-1-quarter]-distinct[quarter])
	var far []int
	reach := bulk / 2
	for i, v := range values {
		if values[i] = math.Abs(v - middle); values[i] > (extremeBulks+0.5)*bulk && rows.Mark(i) == frame.Exact {
			far = append(far, i)
		} else {
			reach = max(reach, values[i])
		}
	}
	slices.SortStableFunc(far, func(i, j int) int { return cmp.Compare(values[i], values[j]) })
	for k, i := range far {
		if values[i] > gap*reach && len(tiers) < mostTiers && 3*(len(far)-k) <= len(values) {
			tiers = append(tiers, nil)
		}
		if reach = values[i]; len(tiers) > 0 {
			tiers[len(tiers)-1] = append(tiers[len(tiers)-1], i)
		}
	}
	return tiers
}

// dominant lists the sets of errors that are worth a trial, by position: the largest if it is over a quarter of
// the sum of squares, and the largest few if they are nearly all of it. Each error is over a least size.
func dominant(errors []float64, least float64) (sets [][]int) {
	const most = 10
	order := problem.Span(0, len(errors))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(math.Abs(errors[j]), math.Abs(errors[i])) })
	size := func(k int) float64 { return math.Abs(errors[order[k]]) }
	for count := min(most, len(order)/10); count > 1; count-- {
		if size(count-1) > max(least, 3*size(count)) {
			sets = append(sets, order[:count])
			break
		}
	}
	if size(0) > max(least, floats.Norm(errors, 2)/2) {
		sets = append(sets, order[:1])
	}
	return sets
}

// leastSuspect is the size below which an error is no reason for a second fit. Among many
// rows a stray hardly changes most errors, and it must be several times the largest of them.
// The fewer the rows, the more it inflates the others' errors: by its own size over the root of their number.
func leastSuspect(errors []float64) float64 {
	const many, mostTimes = 100, 10
	if len(errors) < many {
		return 0
	}
	times := min(0.3*math.Sqrt(float64(len(errors))), mostTimes)
	sizes := make([]float64, len(errors))
	for k, e := range errors {
		sizes[k] = math.Abs(e)
	}
	return times * stats.Sorted(sizes)[len(sizes)*9/10]
}

// withValues lists the rows whose target is one of some values.
func withValues(rows dataset.Rows, values []float64) (index []int) {
	for i, y := range rows.Targets() {
		if slices.Contains(values, y) {
			index = append(index, i)
		}
	}
	return index
}

// surprise is how a row that a model has not seen departs from its prediction.
type surprise struct {
	// miss is in the target's units. sds is its size in the prediction's
	// sds: in those units, or on the fitted scale if that is less.
	miss, sds, predicted float64
}

func surprises(ctx context.Context, m *model.Model, rows dataset.Rows) ([]surprise, error) {
	r := model.Request{Level: 0.95}
	latents, err := m.RowLatents(progress.Mute(ctx), rows, r)
	if err != nil {
		return nil, err
	}
	list, distribution := make([]surprise, rows.Len()), m.Distribution(r)
	for i, l := range latents {
		if math.IsNaN(l.Mean) {
			continue
		}
		mean, sd := distribution.Moments(l)
		y := m.Likelihood.Nearest(rows.Targets()[i], mean)
		miss := model.Miss(y, mean, rows.Mark(i))
		list[i] = surprise{miss, math.Abs(miss) / max(sd, 1e-300), mean}
		if fitted := math.Abs(m.FromTarget(y)-l.Mean) / math.Sqrt(l.Variance+l.Noise); fitted < list[i].sds {
			list[i].sds = fitted
		}
	}
	return list, nil
}

// contradicted lists those of some rows that a model without them shows to be stray. Such a row is far from
// its prediction, and misses by several times more than any other row, so that a steep edge is not taken for
// one. Nor is it the tip of a peak that the others show rising. A value that is known to stray needs less proof.
func contradicted(ctx context.Context, m *model.Model, rows dataset.Rows, known []float64) (index []int, err error) {
	list, err := surprises(ctx, m, rows)
	if err != nil || m.PassFail() {
		return nil, err
	}
	others := 0.0
	if len(withValues(rows, known)) < rows.Len() {
		held, err := m.HeldOut(ctx)
		if err != nil {
			return nil, err
		}
		others = floats.Norm(m.Errors(held), math.Inf(1))
	}
	low, high := bulkOf(m.Rows.Targets())
	least := strayTimes * others
	if high-low < math.Inf(1) {
		least = max(least, (high-low)/4)
	}
	for i, s := range list {
		size := math.Abs(s.miss)
		rise := s.predicted - high
		if s.miss < 0 {
			rise = low - s.predicted
		}
		tip := size < 3*(high-low) && rise > size/8
		again := s.sds >= straySDs/2 && slices.Contains(known, rows.Targets()[i])
		if again || s.sds >= straySDs && size >= least && !tip {
			index = append(index, i)
		}
	}
	return index, nil
}

// sieve takes the strays out of a stream.
type sieve struct {
	// A suspect has a known value, or lies outside [low, high].
	known     []float64
	low, high float64
	// judge returns a model that has none of them. It is built only if there is a suspect.
	judge  func() (*model.Model, error)
	strays dataset.Rows
	seen   map[int]bool // their orders, as a stream may pass again
}

// newSieve takes a sample of the rows that has no stray. finds says whether to look beyond the known values.
func newSieve(sample dataset.Rows, known []float64, finds bool, judge func() (*model.Model, error)) *sieve {
	s := &sieve{known: stats.Distinct(known), judge: sync.OnceValues(judge), seen: map[int]bool{}}
	s.low, s.high, s.strays = math.Inf(-1), math.Inf(1), sample.Subset(nil)
	if finds && sample.Len() > 0 {
		low, high := floats.Min(sample.Targets()), floats.Max(sample.Targets())
		s.low, s.high = low-2*(high-low), high+2*(high-low)
	}
	return s
}

// sift returns the rows less their strays. Many different extremes in one batch are a part of the data, and stay.
func (s *sieve) sift(ctx context.Context, rows dataset.Rows) (dataset.Rows, error) {
	var listed, extreme []int
	for i, y := range rows.Targets() {
		if slices.Contains(s.known, y) {
			listed = append(listed, i)
		} else if y < s.low || y > s.high {
			extreme = append(extreme, i)
		}
	}
	if len(stats.Distinct(problem.Pick(rows.Targets(), extreme))) > 3+rows.Len()/100 {
		extreme = nil
	}
	suspects := slices.Sorted(slices.Values(slices.Concat(listed, extreme)))
	if len(suspects) == 0 {
		return rows, nil
	}
	m, err := s.judge()
	if err != nil {
		return rows, err
	}
	found, err := contradicted(ctx, m, rows.Subset(suspects), s.known)
	if err != nil {
		return rows, err
	}
	found = problem.Pick(suspects, found)
	fresh := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return s.seen[rows.Order(i)] })
	for _, i := range fresh {
		s.seen[rows.Order(i)] = true
	}
	s.strays = s.strays.Join(rows.Subset(fresh))
	return rows.Subset(problem.Without(rows.Len(), found)), nil
}

// withStrays returns the model that tells of some rows which were left out, and lists their values in its spec.
// It keeps those that are no code for "missing", since one of them may be a discovery.
func withStrays(parts model.Parts, strays dataset.Rows) (*model.Model, error) {
	if strays.Len() == 0 {
		return model.New(parts)
	}
	counts, target := map[float64]int{}, parts.Target()
	for _, y := range strays.Targets() {
		counts[y]++
	}
	s := parts.Spec
	s.Strays = stats.Distinct(slices.Concat(s.Strays, strays.Targets()))
	var codes []string
	for _, y := range s.Strays {
		if counts[y] >= leastCoded {
			codes = append(codes, strconv.FormatFloat(y, 'g', -1, 64))
		}
	}
	if len(codes) > 0 {
		choice := fmt.Sprintf("%s in %s is taken for a code for no value (strays)", prose.List(codes, 4), target)
		if !slices.Contains(parts.Record.Choices, choice) {
			parts.Record.Choices = append(slices.Clip(parts.Record.Choices), choice)
		}
	}
	parts.Record.Notes = append(slices.Clip(parts.Record.Notes), fmt.Sprintf(
		"left out %s as stray: %s is far from all that the other rows predict; "+
			"correct it, or keep it by a spec with strays: []",
		strays.Lines(parts.Schema.LineUnit, problem.Span(0, strays.Len())), target))
	lone := slices.DeleteFunc(strays.InOrder(), func(i int) bool { return counts[strays.Targets()[i]] >= leastCoded })
	if strays = strays.Subset(lone).WithSites(nil); parts.Strays.Len() > 0 {
		strays = parts.Strays.Join(strays)
	}
	parts.Strays = strays.Sample(plan.MostStrayRows)
	var err error
	if parts.Setup, err = parts.With(s); err != nil {
		return nil, err
	}
	return model.New(parts)
}
