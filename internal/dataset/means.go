package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/spec"
)

// Measures is the spec's, bound to a schema. Its formulas read a row's settings: the inputs, then the columns that
// only they read. A row has the centroid of its region in the inputs that it is a mean over.
type Measures struct {
	averaged []int // those inputs
	bounds   [][2]*formula.Formula
	dated    []bool // whether a bound is written as a date
	weight   *formula.Formula
	line     bool
}

// measureRole is that of column k among those which only the measures read.
func measureRole(k int) Role { return Role("measure " + strconv.Itoa(k)) }

// boundFormula writes a bound as a formula, and reports whether it is a date.
func boundFormula(bound any, headings []string) (text string, dated bool) {
	text = fmt.Sprint(bound)
	if v, err := strconv.ParseFloat(text, 64); err == nil && stats.Finite(v) {
		return strconv.FormatFloat(v, 'e', -1, 64), false
	}
	if _, isTime := bound.(time.Time); !isTime && names.Index(text, headings) >= 0 {
		return strconv.Quote(text), false
	}
	if days, err := (frame.Input{Field: frame.Field{Kind: frame.Temporal}}).Coordinate(bound); err == nil {
		return strconv.FormatFloat(days, 'e', -1, 64), true
	}
	return text, false
}

// measureColumns lists the headings that the measures read, and that are no inputs.
func measureColumns(s spec.Spec, headings []string) (columns []string, err error) {
	m := s.Measures
	if m == nil {
		return nil, nil
	}
	averaged := m.Inputs()
	headings = slices.DeleteFunc(slices.Clone(headings), func(h string) bool { return slices.Contains(averaged, h) })
	read := func(key, title, text string, known []string) error {
		f, err := formula.Compile(text, known)
		if err != nil {
			return fault.SpecAt(m.Line(key), "measures: %s %v", title, err)
		}
		for _, c := range f.Columns {
			if c < len(headings) && !slices.Contains(columns, known[c]) && names.Index(known[c], s.Inputs) < 0 {
				columns = append(columns, known[c])
			}
		}
		return nil
	}
	for _, input := range averaged {
		for _, bound := range m.Bounds()[input] {
			text, _ := boundFormula(bound, headings)
			if err := read(input, "the bound of "+input, text, headings); err != nil {
				return nil, err
			}
		}
	}
	if m.Weight != "" {
		err = read("", "the weight", m.Weight, slices.Concat(headings, averaged))
	}
	slices.Sort(columns)
	return columns, err
}

// castMeasured lets the inputs that the rows are means over take roles, as if they were columns.
func (c *casting) castMeasured() error {
	for _, input := range c.spec.Measures.Inputs() {
		if slices.Contains(c.headings, input) {
			return fault.SpecAt(c.spec.Measures.Line(input),
				"measures: the rows are means over %s, so it cannot also be a column; rename one", input)
		}
		c.headings = append(slices.Clip(c.headings), input)
	}
	return nil
}

// Settings describes those of a row.
func (s *Schema) Settings() []frame.Input {
	settings := slices.Clone(s.Inputs)
	for k := 0; s.Column(measureRole(k)) != nil; k++ {
		settings = append(settings, s.Column(measureRole(k)).Input)
	}
	return settings
}

// settings returns those of each row.
func (r Rows) settings() kernel.Points {
	var more []float64
	for k := 0; r.Columns[measureRole(k)] != nil; k++ {
		more = append(more, r.Columns[measureRole(k)]...)
	}
	if more == nil {
		return r.Inputs
	}
	all := functional.NewPoints(r.Len(), r.Inputs.Dim+len(more)/r.Len())
	for c := range r.Inputs.Dim {
		copy(all.Column(c), r.Inputs.Column(c))
	}
	copy(all.Data[r.Inputs.Dim*r.Len():], more)
	return all
}

// BindMeasures sets the schema's, once its columns have their roles.
func (s *Schema) BindMeasures(given *spec.Measures) (err error) {
	if given == nil {
		return nil
	}
	m, known := &Measures{line: len(given.Along) > 0}, []string{}
	for _, setting := range s.Settings() {
		known = append(known, setting.Name)
	}
	for c, in := range s.Inputs {
		bounds, ok := given.Bounds()[in.Name]
		if !ok {
			continue
		}
		m.averaged, m.dated = append(m.averaged, c), append(m.dated, false)
		m.bounds = append(m.bounds, [2]*formula.Formula{})
		for end, d := 0, len(m.bounds)-1; end < 2; end++ {
			text, dated := boundFormula(bounds[end], known)
			if m.bounds[d][end], err = formula.Compile(text, known); err != nil {
				return fault.Spec("measures: the bound of %s %v", in.Name, err)
			}
			m.dated[d] = m.dated[d] || dated
		}
	}
	if len(m.averaged) != len(given.Bounds()) || len(m.averaged) == 0 {
		return fault.Spec("measures: each name under over or along must be an input")
	}
	if s.Measures = m; given.Weight != "" {
		m.weight, err = formula.Compile(given.Weight, known)
	}
	return err
}

// Averaged reports whether the rows are means over an input.
func (s *Schema) Averaged(input int) bool {
	return s.Measures != nil && slices.Contains(s.Measures.averaged, input)
}

// Reads lists the settings that the bounds and the weight compute with.
func (m *Measures) Reads() []int {
	read := slices.Clone(m.averaged)
	for _, ends := range m.bounds {
		read = slices.Concat(read, ends[0].Columns, ends[1].Columns)
	}
	if m.weight != nil {
		read = append(read, m.weight.Columns...)
	}
	return read
}

// Regions returns the one that each row is a mean over.
func (m *Measures) Regions(r Rows) []functional.Region {
	settings, regions := r.settings(), make([]functional.Region, r.Len())
	for i := range regions {
		point, count := functional.Point(settings, i), len(m.averaged)
		region := functional.Region{Point: point[:r.Inputs.Dim], Extra: point[r.Inputs.Dim:], Columns: m.averaged}
		region.Low, region.High, region.Line = make([]float64, count), make([]float64, count), m.line
		for d, ends := range m.bounds {
			ends[0].Evaluate(region.Low[d:d+1], settings.Slice(i, i+1))
			ends[1].Evaluate(region.High[d:d+1], settings.Slice(i, i+1))
		}
		if m.weight != nil {
			region.Weight = m.weight
		}
		regions[i] = region
	}
	return regions
}

// center gives some cells the centroids of their regions. One that has none is at 0, and is refused later by its line.
func (s *Schema) center(c cells) {
	if s.Measures == nil {
		return
	}
	all := make([]int, c.len())
	for i := range all {
		all[i] = i
	}
	for _, column := range s.Measures.averaged {
		c.inputs[column] = make([]float64, c.len())
	}
	for i, region := range s.Measures.Regions(c.gather(s, all)) {
		centroid := region.Centroid()
		for _, column := range region.Columns {
			if stats.Finite(centroid[column]) {
				c.inputs[column][i] = centroid[column]
			}
		}
	}
}

// describeAveraged gives each input that the rows are means over its range, and the kind and unit of its bounds.
func (s *Schema) describeAveraged(r Rows) {
	if s.Measures == nil {
		return
	}
	settings := s.Settings()
	for d, c := range s.Measures.averaged {
		in, ends := &s.Inputs[c], s.Measures.bounds[d]
		if s.Measures.dated[d] {
			in.Kind = frame.Temporal
		}
		for _, column := range slices.Concat(ends[0].Columns, ends[1].Columns) {
			if from := settings[column]; from.Kind == frame.Temporal {
				in.Kind, in.Format, in.Zone = from.Kind, from.Format, from.Zone
			} else if in.Unit == "" && in.Kind == frame.Numeric {
				in.Unit = from.Unit
			}
		}
	}
	s.widenToBounds(r)
}

func (s *Schema) widenToBounds(r Rows) {
	if s.Measures == nil {
		return
	}
	for _, region := range s.Measures.Regions(r) {
		for d, c := range region.Columns {
			if low, high, in := region.Low[d], region.High[d], &s.Inputs[c]; stats.Finite(low + high) {
				in.Min, in.Max = min(in.Min, low, high), max(in.Max, low, high)
			}
		}
	}
}
