package kernfit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernfit/kernfit/internal/names"
)

// The limits on a table.
const (
	maxColumns = 5000
	maxLevels  = 10_000
	maxSize    = 1e100 // of a number, so that no square overflows
)

// Input is a column that a model predicts from. In a point, a category is its
// index in Levels, and a time is the days since 1970 began in UTC.
type Input struct {
	Field
	Levels []string `json:"levels,omitempty"`
	// Min and Max span the training rows, and Center and Scale are the mean and
	// sd of all but stray ones.
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	Center float64 `json:"center"`
	Scale  float64 `json:"scale"`
	// Unused marks a column that was left out, such as one that never varied.
	// It keeps its place in a point, but a table need not have it.
	Unused bool `json:"unused,omitempty"`
}

const secondsPerDay = 86400

func days(t time.Time) float64 {
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsPerDay
}

// Column turns coordinates of points back into the cells that they stand for.
func (in Input) Column(values []float64) Column {
	c := Column{Name: in.Name}
	switch in.Kind {
	case Categorical:
		c.Labels = make([]string, len(values))
		for i, v := range values {
			if v >= 0 && v < float64(len(in.Levels)) {
				c.Labels[i] = in.Levels[int(v)]
			}
		}
	case Temporal:
		c.Times = make([]time.Time, len(values))
		for i, v := range values {
			if finite(v) {
				c.Times[i] = time.UnixMilli(int64(math.Round(v * secondsPerDay * 1000))).UTC()
			}
		}
	default:
		c.Numbers = values
	}
	return c
}

// Coordinate returns what a setting is in a point. A setting is a number, a
// category's label, or a date as text or a time.Time.
func (in Input) Coordinate(setting any) (float64, error) {
	text := strings.TrimSpace(fmt.Sprint(setting))
	switch in.Kind {
	case Categorical:
		if code := newDictionary(in.Levels, false).code(text); code >= 0 {
			return code, nil
		}
		return 0, fmt.Errorf("%s has no level %q; %s", in.Name, text, names.Hint(text, in.Levels))
	case Temporal:
		if t, ok := setting.(time.Time); ok {
			return days(t), nil
		}
		for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04"} {
			if t, err := time.Parse(layout, text); err == nil {
				return days(t), nil
			}
		}
		return 0, fmt.Errorf("%s takes a date such as 2025-03-04, not %q", in.Name, text)
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, refuse(err != nil || !(math.Abs(v) <= maxSize), "%s takes a number, not %q", in.Name, text)
}

// unseen is the code of a level that no training row has.
const unseen = -1

// dictionary gives each level of a category its code.
type dictionary struct {
	levels []string
	codes  map[string]float64 // by folded label
	cache  map[string]float64 // by label as it is written
	grows  bool
}

func newDictionary(levels []string, grows bool) *dictionary {
	d := &dictionary{slices.Clone(levels), map[string]float64{}, map[string]float64{}, grows}
	for code, level := range levels {
		d.codes[foldLevel(level)] = float64(code)
	}
	return d
}

// foldLevel also drops a full stop that was typed after a label.
func foldLevel(label string) string {
	folded := names.Fold(label)
	return cmp.Or(strings.TrimSuffix(folded, "."), folded)
}

// code returns NaN for a blank. Past the limit on levels, it returns unseen.
// A dictionary that does not grow is safe for concurrent use.
func (d *dictionary) code(label string) float64 {
	if code, ok := d.cache[label]; ok {
		return code
	}
	folded := foldLevel(label)
	code, ok := d.codes[folded]
	switch {
	case folded == "":
		return math.NaN()
	case !ok && !d.grows:
		return d.sameNumber(folded)
	case !ok && len(d.levels) == maxLevels:
		return unseen
	case !ok:
		code = float64(len(d.levels))
		d.levels, d.codes[folded] = append(d.levels, strings.Clone(strings.TrimSpace(label))), code
	}
	if d.grows && len(d.cache) < 4*maxLevels {
		d.cache[strings.Clone(label)] = code
	}
	return code
}

// sameNumber finds the level 2 for the label 2.0, and the other way round.
func (d *dictionary) sameNumber(label string) float64 {
	if number, err := strconv.ParseFloat(label, 64); err == nil {
		for _, spelling := range []string{formatLevel(number), formatLevel(number) + ".0"} {
			if code, ok := d.codes[spelling]; ok {
				return code
			}
		}
	}
	return unseen
}

func formatLevel(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// encode returns a table's column as coordinates, with NaN for a missing cell. It may share the table's memory.
func encode(t *Table, c *Column, kind Kind, levels *dictionary) ([]float64, error) {
	rows := t.Len()
	if c.length() != rows || max(len(c.Numbers), len(c.Labels), len(c.Times)) != rows {
		return nil, fmt.Errorf("column %q of %s has %d cells, and the others have %d", c.Name, t.title(), c.length(), rows)
	}
	if c.kind() == Numeric && kind == Numeric {
		for i, v := range c.Numbers {
			if math.Abs(v) > maxSize {
				return nil, t.errorAt(i, c.Name, "%g is too large; numbers must be finite, and within 1e100", v)
			}
		}
		return c.Numbers, nil
	}
	values := make([]float64, rows)
	for i := range values {
		switch {
		case c.Labels != nil && kind == Categorical:
			values[i] = levels.code(c.Labels[i])
		case c.Labels != nil && c.Labels[i] == "", c.Times != nil && c.Times[i].IsZero(), c.Numbers != nil && math.IsNaN(c.Numbers[i]):
			values[i] = math.NaN()
		case c.Times != nil && kind == Temporal:
			values[i] = days(c.Times[i])
		case c.Times != nil && kind == Categorical:
			values[i] = levels.code(c.Times[i].UTC().Format(time.RFC3339Nano))
		case kind == Categorical:
			values[i] = levels.code(formatLevel(c.Numbers[i]))
		default:
			return nil, t.errorAt(i, c.Name, "this holds a %s, where a %s is needed", c.kind(), kind)
		}
	}
	return values, nil
}

// findColumn returns the position of a heading, or an error that names the nearest one.
func findColumn(name string, headings []string, role string) (int, error) {
	if i := names.Index(name, headings); i >= 0 {
		return i, nil
	}
	return -1, fmt.Errorf("%s: there is no column %q; %s", role, name, names.Hint(name, headings))
}

func sameName(a, b string) bool { return a == b || names.Fold(a) == names.Fold(b) }
