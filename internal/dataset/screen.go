package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/levels"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/prose"
)

// screen marks the inputs that cannot help as unused, and says why. It spares those that are named.
// The ignored columns may be other targets.
func (c cells) screen(s *Schema, named map[string]bool, ignored []string) (notes []string) {
	notes = leaveOutResults(s, named, append([]string{s.Target().Name}, ignored...))
	if group := s.Column(Group); group != nil {
		notes = append(notes, mergeSpellings(&group.Input, c.others[Group])...)
	}
	for _, column := range s.Used() {
		in := &s.Inputs[column]
		merged := mergeSpellings(in, c.inputs[column])
		if cause := useless(in, c.inputs[column]); cause != "" && !named[in.Name] {
			notes = append(notes, leaveOut(in, cause))
		} else {
			notes = append(notes, merged...)
		}
	}
	counters := slices.DeleteFunc(s.Used(), func(column int) bool {
		return named[s.Inputs[column].Name] || !isCounter(&s.Inputs[column], c.inputs[column])
	})
	if len(counters) == len(s.Used()) {
		return notes // a series that has nothing but its count
	}
	for _, column := range counters {
		const cause = "which only numbers the rows; list it under inputs to use it"
		notes = append(notes, leaveOut(&s.Inputs[column], cause))
	}
	return notes
}

func leaveOut(in *frame.Input, cause string) (note string) {
	in.Unused, in.Levels = true, nil
	return fmt.Sprintf("left out %s, %s", in.Name, cause)
}

// mergeSpellings gives one level to the labels of a category that differ by a slip of letter case.
func mergeSpellings(in *frame.Input, codes []float64) (notes []string) {
	if in.Kind != frame.Categorical {
		return nil
	}
	merger := levels.Merge(in.Levels, codes)
	if in.Levels = merger.Levels; merger.Merged != nil {
		notes = append(notes, fmt.Sprintf("in %s, merged the spellings %s", in.Name, listGroups(merger.Merged)))
	}
	if merger.Apart != nil {
		notes = append(notes, fmt.Sprintf("in %s, kept apart the levels %s", in.Name, listGroups(merger.Apart)))
	}
	return notes
}

func listGroups(groups [][]string) string {
	const mostGroups, mostSpellings = 3, 4
	var listed []string
	for _, group := range groups[:min(len(groups), mostGroups)] {
		var quoted []string
		for _, spelling := range group[:min(len(group), mostSpellings)] {
			quoted = append(quoted, fmt.Sprintf("%.40q", spelling))
		}
		listed = append(listed, prose.List(quoted, mostSpellings))
	}
	if more := len(groups) - mostGroups; more > 0 {
		listed = append(listed, fmt.Sprintf("%d more", more))
	}
	return strings.Join(listed, ", and likewise ")
}

// useless says why an input cannot help, or returns "".
func useless(in *frame.Input, values []float64) string {
	n, blanks, over := len(values), 0, 0
	for _, v := range values {
		if math.IsNaN(v) {
			blanks++
		} else if in.Kind == frame.Categorical && v == levels.Unseen {
			over++
		}
	}
	switch {
	case 2*blanks > n && n-blanks < 10:
		return fmt.Sprintf("which is blank in %d of %d rows", blanks, n)
	case in.Kind == frame.Categorical && n > 2 && 20*len(in.Levels) > 19*(n-blanks-over):
		return "whose labels are all different, or nearly"
	}
	return ""
}

// checkLevels refuses a category in use whose dictionary has overflowed.
func (c cells) checkLevels(s *Schema) error {
	columns := slices.Clone(c.inputs)
	for _, role := range s.Roles() {
		columns = append(columns, c.others[role])
	}
	for k, in := range s.all() {
		if !in.Unused && in.Kind == frame.Categorical && slices.Contains(columns[k], levels.Unseen) {
			return fault.Data("column %q has more than %d levels, which is the limit; ignore it, or merge its levels",
				in.Name, plan.MostLevels)
		}
	}
	return nil
}

// dropEmptyLevels renumbers each category to the levels that the listed rows have. Others become unseen.
func (c cells) dropEmptyLevels(s *Schema, index []int) {
	for _, column := range s.Used() {
		in, values := &s.Inputs[column], c.inputs[column]
		if in.Kind != frame.Categorical {
			continue
		}
		codes, used := slices.Repeat([]float64{levels.Unseen}, len(in.Levels)), []int{}
		for _, i := range index {
			if old := int(values[i]); codes[old] == levels.Unseen {
				codes[old], used = float64(len(used)), append(used, old)
			}
		}
		for i, old := range values {
			if !math.IsNaN(old) {
				values[i] = codes[int(old)]
			}
		}
		in.Levels = problem.Pick(in.Levels, used)
	}
}
