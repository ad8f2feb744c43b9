// Package holdout decides what must be left out with a row for its error to be that
// of a new one: its replicates, its group, its neighborhood, or all that came after it.
package holdout

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/solve"
	"github.com/kernfit/kernfit/kernel"
)

// Kind is what a new row is taken not to share with the old. Model files hold these numbers.
type Kind int

// The kinds of scheme.
const (
	Rows          Kind = iota // only its noise and its slopes
	Settings                  // its inputs
	Batches                   // its noise group
	Subjects                  // its value of an input that tells subjects apart
	Clusters                  // a tight cluster
	Neighborhoods             // as much around it as lies empty around a point between the rows
	KnownSettings             // as Rows, since every possible setting has been run
)

// Scheme says which rows are left out together.
type Scheme struct {
	Kind Kind
	// Column is the input that names a subject.
	Column int
	// Labels gives each row its group, by the number of one row in it.
	Labels []int
	// around lists, under Neighborhoods, the rows that are left out with one. It serves one goroutine.
	around func(row int) []int
	// between holds, under Clusters and Neighborhoods, points that stand for the new rows.
	between kernel.Points
}

// Choose finds the scheme for some rows, of which a problem holds all or some.
func Choose(ctx context.Context, u *compile.Setup, rows dataset.Rows, p *problem.Problem) (*Scheme, error) {
	s := &Scheme{Labels: problem.Span(0, rows.Len())}
	if batches := rows.Columns[dataset.Group]; batches != nil {
		if labels, count := labelsOf(batches); count > 1 {
			return &Scheme{Kind: Batches, Labels: labels}, nil
		}
	}
	if u.Spec.Measures != nil { // such rows have no place
		return s, nil
	}
	settings := rows.Len()
	for _, group := range rows.Replicates() {
		for _, row := range group {
			s.Labels[row] = group[0]
		}
		settings -= len(group) - 1
	}
	if settings < rows.Len() && (settings < 3 || float64(settings) >= 0.8*possibleSettings(u.Schema, rows)) {
		return &Scheme{Kind: KnownSettings, Labels: problem.Span(0, rows.Len())}, nil
	}
	if 10*settings < 9*rows.Len() {
		s.Kind = Settings
	}
	if column := subjectInput(u.Schema, rows, settings); column >= 0 {
		labels, _ := labelsOf(rows.Inputs.Column(column))
		return &Scheme{Kind: Subjects, Column: column, Labels: labels}, nil
	}
	return s, s.widen(ctx, u, rows, p)
}

// labelsOf gives each value the position of its first like, and counts the distinct ones. Blanks are all distinct.
func labelsOf(values []float64) (labels []int, count int) {
	labels = make([]int, len(values))
	first := map[float64]int{}
	for i, v := range values {
		label, seen := first[v]
		if !seen {
			label, first[v] = i, i
		}
		labels[i] = label
	}
	return labels, len(first)
}

// discrete reports whether an input has no values between those that the rows
// have: it is a category, has two values, or runs through consecutive whole numbers.
func discrete(in frame.Input, values []float64, distinct int) bool {
	return in.Kind == frame.Categorical || distinct <= 2 || whole(values) && float64(distinct) > in.Max-in.Min
}

func whole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != math.Round(v) && !math.IsNaN(v) })
}

// possibleSettings is infinite unless every input is discrete.
func possibleSettings(schema *dataset.Schema, rows dataset.Rows) float64 {
	possible := 1.0
	for _, c := range schema.Used() {
		values := rows.Inputs.Column(c)[:min(rows.Len(), plan.MostGroupedRows)]
		_, distinct := labelsOf(values)
		if !discrete(schema.Inputs[c], values, distinct) {
			return math.Inf(1)
		}
		possible *= float64(distinct)
	}
	return possible
}

// Folds returns those that test some of a problem's rows, in their order. A row's slopes are left out with it.
func (s *Scheme) Folds(p *problem.Problem, tested []int) (folds []solve.Fold) {
	if s.Kind == Neighborhoods {
		return s.neighborhoods(p, tested)
	}
	place, isTested, needed := map[int]int{}, make([]bool, p.Len()), make([]bool, len(s.Labels))
	for _, i := range tested {
		label := s.Labels[p.Source[i].Index]
		if !needed[label] {
			place[label], folds, needed[label] = len(folds), append(folds, solve.Fold{}), true
		}
		fold := &folds[place[label]]
		fold.Out, fold.Tested, isTested[i] = append(fold.Out, i), fold.Tested+1, true
	}
	for label, members := range observationsBy(p, s.Labels, needed) {
		fold := &folds[place[label]]
		fold.Out = append(fold.Out, slices.DeleteFunc(members, func(i int) bool { return isTested[i] })...)
	}
	return folds
}

// observationsBy lists the values and slopes of the rows that have each needed label.
func observationsBy(p *problem.Problem, labels []int, needed []bool) map[int][]int {
	members := map[int][]int{}
	for i, source := range p.Source {
		if (source.Kind == problem.Row || source.Kind == problem.Slope) && needed[labels[source.Index]] {
			members[labels[source.Index]] = append(members[labels[source.Index]], i)
		}
	}
	return members
}

// Groups counts the distinct labels.
func (s *Scheme) Groups() int { return len(slices.Compact(slices.Sorted(slices.Values(s.Labels)))) }

// Partition deals the rows into at most so many parts, and splits no group.
func (s *Scheme) Partition(parts int) (partOf []int) {
	partOf, dealt := make([]int, len(s.Labels)), map[int]int{}
	for row, label := range s.Labels {
		if _, known := dealt[label]; !known {
			dealt[label] = len(dealt) % parts
		}
		partOf[row] = dealt[label]
	}
	return partOf
}

// Describe names the kind of new row that a scheme's errors are those of.
func Describe(kind Kind, column int, schema *dataset.Schema) string {
	switch batch := schema.Column(dataset.Group); {
	case kind == Settings:
		return "a new setting"
	case kind == Batches && batch != nil:
		return "a new " + batch.Name
	case kind == Subjects && column < len(schema.Inputs):
		if in := schema.Inputs[column]; in.Kind == frame.Categorical {
			return "a new " + in.Name
		}
		return "rows with a new value of " + schema.Inputs[column].Name
	case kind == Clusters:
		return "a new cluster of rows"
	case kind == Neighborhoods:
		return "a new point between the rows"
	case kind == KnownSettings:
		return "a new row at a known setting"
	}
	return "a new row"
}
