package kernfit_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/kernfit/kernfit"
)

func seriesOf(columns ...kernfit.Column) *kernfit.Model {
	y := kernfit.Column{Name: "y"}
	for i := range columns[0].Len() {
		y.Numbers = append(y.Numbers, math.Sin(float64(i)))
	}
	data := &kernfit.Table{Columns: append(columns, y)}
	return must(kernfit.Fit(background, data, specOf(roughMap+"target: y")))
}

func TestAheadKeepsTheCalendar(t *testing.T) {
	on := func(month, day, hour int) time.Time {
		return time.Date(2021, time.Month(month), day, hour, 0, 0, 0, time.UTC)
	}
	for name, c := range map[string]struct {
		rows int
		at   func(i int) time.Time
		want string
	}{
		"months":         {13, func(i int) time.Time { return on(1+i, 1, 0) }, "22-02-01 00, 22-03-01 00"},
		"month ends":     {14, func(i int) time.Time { return on(2+i, 0, 0) }, "22-03-31 00, 22-04-30 00"},
		"missing months": {9, func(i int) time.Time { return on(1+i+i/4, 15, 0) }, "21-12-15 00, 22-01-15 00"},
		"quarters":       {6, func(i int) time.Time { return on(1+3*i, 1, 0) }, "22-07-01 00, 22-10-01 00"},
		"years":          {3, func(i int) time.Time { return on(1+12*i, 1, 0) }, "24-01-01 00, 25-01-01 00"},
		"four weeks":     {5, func(i int) time.Time { return on(1, 4+28*i, 0) }, "21-05-24 00, 21-06-21 00"},
		"days":           {30, func(i int) time.Time { return on(1, 1+i, 0) }, "21-01-31 00, 21-02-01 00"},
		"working days":   {19, func(i int) time.Time { return on(1, 4+i+i/5*2, 0) }, "21-01-29 00, 21-02-01 00"},
		"hours":          {23, func(i int) time.Time { return on(1, 1, i) }, "21-01-01 23, 21-01-02 00"},
		"opening hours":  {79, func(i int) time.Time { return on(1, 1+i/8, 9+i%8) }, "21-01-10 16, 21-01-11 09"},
	} {
		when := kernfit.Column{Name: "when"}
		for i := range c.rows {
			when.Times = append(when.Times, c.at(i))
		}
		var got []string
		for _, next := range must(seriesOf(when).Ahead(2, nil)).Columns[0].Times {
			got = append(got, next.Format("06-01-02 15"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestAheadStepsAlongANumber(t *testing.T) {
	for want, seen := range map[string][]float64{
		"[1.2 1.3]":   {0.5, 0.6, 0.7, 0.9, 1, 1.1},
		"[2025 2030]": {1990, 2000, 2005, 2010, 2015, 2020},
		"[14 17]":     {0, 1, 4, 11}, // the median gap
	} {
		got := must(seriesOf(kernfit.Column{Name: "t", Numbers: seen}).Ahead(2, nil)).Columns[0].Numbers
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	months := kernfit.Column{Name: "year"}
	for i := range 120 {
		months.Numbers = append(months.Numbers, math.Round(1000*(1990+float64(i)/12))/1000)
	}
	near(t, "ten years on", must(seriesOf(months).Ahead(121, nil)).Columns[0].Numbers[120:], []float64{2010}, 0.002)
}

func TestAheadHoldsTheOtherInputs(t *testing.T) {
	m := seriesOf(
		kernfit.Column{Name: "week", Numbers: []float64{1, 1, 2, 2, 3, 3}},
		kernfit.Column{Name: "shop", Labels: []string{"a", "b", "a", "b", "a", "b"}},
		kernfit.Column{Name: "price", Numbers: []float64{5, 7, 6, 4, 8, 5}},
	)
	_, err := m.Ahead(2, nil)
	refused(t, err, "hold all but one of week and price")
	_, err = m.Ahead(0, nil)
	refused(t, err, "steps ahead")
	c := must(m.Ahead(2, map[string]any{"price": 6})).Columns
	if got := fmt.Sprint(c[0].Numbers, c[1].Labels, c[2].Numbers); got != "[4 5 4 5] [a a b b] [6 6 6 6]" {
		t.Errorf("got %s", got)
	}
}

func TestMadePointsCoverEveryTarget(t *testing.T) {
	blank := math.NaN()
	m := must(kernfit.Fit(background, &kernfit.Table{Columns: []kernfit.Column{
		{Name: "t", Numbers: []float64{1, 2, 3, 4, 5, 6}},
		{Name: "early", Numbers: []float64{3, 1, 4, 1, blank, blank}},
		{Name: "late", Numbers: []float64{blank, blank, 5, 9, 2, 6}},
	}}, specOf(roughMap+"target: [early, late]")))
	near(t, "the next step", must(m.Ahead(1, nil)).Columns[0].Numbers, []float64{7}, 0)
	near(t, "the grid", must(m.Grid(kernfit.Region{}, 2)).Columns[0].Numbers, []float64{1, 6}, 0)
}
