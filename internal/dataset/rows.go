package dataset

import (
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/kernel"
)

// The roles of the columns that rows have beside those that are read.
const (
	Line  Role = "line"     // by which messages know the row
	Order Role = "position" // in the data, counted from 0
	Marks Role = "marks"    // the target's frame.Mark, where any is not exact

	SiteShift  Role = "site_shifts"
	SiteFactor Role = "site_factors"
	SiteExtra  Role = "site_variances"
	SiteBlanks Role = "site_blanks"
)

// Rows is rows as numbers. It is not changed once it is made.
type Rows struct {
	Inputs  kernel.Points
	Columns map[Role][]float64
}

// Len is the number of rows.
func (r Rows) Len() int { return r.Inputs.Len }

// Targets returns the recorded values.
func (r Rows) Targets() []float64 { return r.Columns[Target] }

// Line returns the number by which messages know row i.
func (r Rows) Line(i int) int { return int(r.Columns[Line][i]) }

// Order returns the place of row i in the data.
func (r Rows) Order(i int) int { return int(r.Columns[Order][i]) }

// Mark returns what the target of row i stands for.
func (r Rows) Mark(i int) frame.Mark {
	if marks := r.Columns[Marks]; marks != nil {
		return frame.Mark(marks[i])
	}
	return frame.Exact
}

// Marks returns that of every row, or nil if all are exact.
func (r Rows) Marks() (marks []frame.Mark) {
	for _, mark := range r.Columns[Marks] {
		marks = append(marks, frame.Mark(mark))
	}
	return marks
}

// With returns the rows with one column set, or taken away if it is nil.
func (r Rows) With(role Role, values []float64) Rows {
	r.Columns = maps.Clone(r.Columns)
	if r.Columns[role] = values; values == nil {
		delete(r.Columns, role)
	}
	return r
}

// Sites returns the rows' pseudo-observations, or nil if they are Gaussian as they stand.
func (r Rows) Sites() []likelihood.Site {
	shifts, factors, extras := r.Columns[SiteShift], r.Columns[SiteFactor], r.Columns[SiteExtra]
	if factors == nil {
		return nil
	}
	sites := make([]likelihood.Site, r.Len())
	for i := range sites {
		sites[i] = likelihood.Site{Shift: shifts[i], Factor: factors[i], Extra: extras[i]}
	}
	for i, variance := range r.Columns[SiteBlanks] {
		sites[i].Blanks = variance
	}
	return sites
}

// WithSites is the inverse of Sites.
func (r Rows) WithSites(sites []likelihood.Site) Rows {
	var shifts, factors, extras, blanks []float64
	for _, site := range sites {
		shifts, factors, extras = append(shifts, site.Shift), append(factors, site.Factor), append(extras, site.Extra)
		blanks = append(blanks, site.Blanks)
	}
	return r.With(SiteShift, shifts).With(SiteFactor, factors).With(SiteExtra, extras).With(SiteBlanks, blanks)
}

// Subset copies the listed rows.
func (r Rows) Subset(index []int) Rows {
	subset := Rows{functional.Gather(r.Inputs, index), map[Role][]float64{}}
	for role, values := range r.Columns {
		subset.Columns[role] = problem.Pick(values, index)
	}
	return subset
}

// Sample copies at most count evenly spaced rows.
func (r Rows) Sample(count int) Rows {
	return r.Subset(problem.Spaced(problem.Span(0, r.Len()), count))
}

// Join copies the rows, then some more. Where only one has marks or sites, the other's are plain.
func (r Rows) Join(more Rows) Rows {
	joined := Rows{functional.Join(r.Inputs, more.Inputs), map[Role][]float64{}}
	for _, from := range []Rows{r, more} {
		for role := range from.Columns {
			joined.Columns[role] = append(append([]float64{}, r.orPlain(role)...), more.orPlain(role)...)
		}
	}
	return joined
}

func (r Rows) orPlain(role Role) []float64 {
	if values, ok := r.Columns[role]; ok {
		return values
	}
	if role == SiteFactor {
		return slices.Repeat([]float64{1}, r.Len())
	}
	return make([]float64, r.Len())
}

// Lines names some rows for a message. unit is the schema's LineUnit.
func (r Rows) Lines(unit string, index []int) string {
	var numbers []int
	for _, i := range index {
		numbers = append(numbers, r.Line(i))
	}
	slices.Sort(numbers)
	return prose.Numbered(unit, numbers, len(numbers))
}

// InOrder lists the rows as the data had them.
func (r Rows) InOrder() []int {
	index, order := problem.Span(0, r.Len()), r.Columns[Order]
	slices.SortStableFunc(index, func(i, j int) int { return int(order[i] - order[j]) })
	return index
}

// Replicates lists the groups of rows that measure the same thing, each in order.
func (r Rows) Replicates() (groups [][]int) {
	r.Inputs = r.settings()
	hashes := make([]uint64, r.Len())
	for c := range r.Inputs.Dim {
		for i, v := range r.Inputs.Column(c) {
			hashes[i] = bits.RotateLeft64((hashes[i]^math.Float64bits(v+0))*0x9e3779b97f4a7c15, 29)
		}
	}
	first, groupOf := make(map[uint64]int32, r.Len()), map[int32]int{}
	for i, hash := range hashes {
		earlier, seen := first[hash]
		if !seen {
			first[hash] = int32(i)
		} else if slices.Compare(functional.Point(r.Inputs, i), functional.Point(r.Inputs, int(earlier))) == 0 {
			if _, ok := groupOf[earlier]; !ok {
				groupOf[earlier], groups = len(groups), append(groups, []int{int(earlier)})
			}
			groups[groupOf[earlier]] = append(groups[groupOf[earlier]], i)
		}
	}
	return groups
}

// Agree reports whether some rows all have the same target.
func (r Rows) Agree(group []int) bool {
	targets := r.Targets()
	return !slices.ContainsFunc(group, func(i int) bool { return targets[i] != targets[group[0]] })
}

// Copies marks the rows that have a twin in all their inputs and their target.
// Leaving one out proves nothing, as the twin stays in.
func (r Rows) Copies() (marks []bool, count int) {
	marks = make([]bool, r.Len())
	for _, group := range r.Replicates() {
		if !r.Agree(group) {
			continue
		}
		for _, i := range group {
			marks[i], count = true, count+1
		}
	}
	return marks, count
}
