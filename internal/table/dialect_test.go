package table

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomColumns has a full first row that settles the decimal mark and the order of dates.
func randomColumns(random *rand.Rand) []Column {
	rows := 1 + random.IntN(pick(random, 4, 40))
	columns := make([]Column, 2+random.IntN(4))
	for j := range columns {
		c := &columns[j]
		c.Name = pick(random, "x", "Größe (µm)", "load, kN", "a b") + strconv.Itoa(j)
		if c.Kind = Number; j > 0 {
			c.Kind = pick(random, Number, Number, Text, Time)
		}
		for i := range rows {
			number := pick(random, random.NormFloat64()*1e3, float64(random.IntN(9999))/1e3,
				float64(random.IntN(9)), 1e-9*random.Float64())
			label := pick(random, "steel", "alumínio", "a, b", "c;d", `5" pipe`, "two\nlines", "=1+1")
			moment := time.Unix(random.Int64N(2e9), 0).UTC()
			if i == 0 {
				number, moment = 0.25, time.Date(2024, 3, 25, 0, 0, 0, 0, time.UTC)
			} else if j > 0 && random.IntN(10) == 0 {
				number, label, moment = math.NaN(), "", time.Time{}
			}
			switch c.Kind {
			case Number:
				c.Numbers = append(c.Numbers, number)
			case Text:
				c.Labels = append(c.Labels, label)
			default:
				c.Times = append(c.Times, moment)
			}
		}
	}
	return columns
}

// dialect is a way to write a table as text, without the help of this package.
type dialect struct {
	random                         *rand.Rand
	delimiter, lineEnd, tail       string
	mark, blank, pad, layout       string
	quoteAll, withRowNames, gaps   bool
	unitsRow, unitCells, groupsRow bool
	text                           strings.Builder
}

func randomDialect(random *rand.Rand) *dialect {
	d := &dialect{random: random}
	d.delimiter, d.lineEnd = pick(random, ",", ";", "\t", "  "), pick(random, "\n", "\r\n", "\r")
	d.mark, d.blank, d.pad = pick(random, ".", ","), pick(random, "", "NA", "NaN"), pick(random, "", "", " ")
	d.layout = pick(random, time.RFC3339, time.DateTime, "02/01/2006 15:04:05", "1/2/2006 3:04:05 PM",
		"2 Jan 2006 15:04:05")
	d.quoteAll, d.withRowNames, d.gaps = d.coin(), d.coin(), d.coin()
	d.unitsRow, d.unitCells, d.groupsRow = d.coin(), d.coin(), d.coin()
	d.tail = strings.Repeat(d.delimiter, pick(random, 0, 0, 2))
	if d.spaced() {
		d.blank, d.withRowNames, d.groupsRow = "NA", false, false
	}
	return d
}

func (d *dialect) coin() bool   { return d.random.IntN(3) == 0 }
func (d *dialect) spaced() bool { return d.delimiter == "  " }

func (d *dialect) line(text string) { d.text.WriteString(text + d.tail + d.lineEnd) }

func (d *dialect) row(name string, cells []string) {
	if d.withRowNames {
		cells = append([]string{name}, cells...)
	}
	for i, cell := range cells {
		if d.quoteAll || strings.Contains(cell, d.delimiter) || strings.ContainsAny(cell, "\"\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		cells[i] = d.pad + cell + d.pad
	}
	if d.line(strings.Join(cells, d.delimiter)); d.gaps && d.coin() {
		d.line("")
	}
}

// each returns a cell for each column.
func each(columns []Column, cell func(c *Column) string) (cells []string) {
	for i := range columns {
		cells = append(cells, cell(&columns[i]))
	}
	return cells
}

func (d *dialect) number(value float64) string {
	return strings.Replace(fmt.Sprint(value), ".", d.mark, 1)
}

func (d *dialect) cell(c *Column, row int) string {
	switch {
	case c.Kind == Number && !math.IsNaN(c.Numbers[row]) && d.unitCells && c.Unit != "":
		return d.number(c.Numbers[row]) + " " + c.Unit
	case c.Kind == Number && !math.IsNaN(c.Numbers[row]):
		return d.number(c.Numbers[row])
	case c.Kind == Text && c.Labels[row] != "":
		return c.Labels[row]
	case c.Kind == Time && !c.Times[row].IsZero():
		return c.Times[row].Format(d.layout)
	case c.Kind != Text && d.coin():
		return pick(d.random, "-", "?", ".")
	}
	return d.blank
}

func (d *dialect) writeTop(columns []Column) {
	if d.coin() {
		if d.line("Trial 4"); d.coin() {
			d.line("")
		}
	}
	gaps := d.gaps
	if d.gaps = false; d.groupsRow {
		d.row("", each(columns, func(*Column) string { return "Readings" }))
	}
	d.row("", each(columns, func(c *Column) string { return c.Name }))
	for i := range columns {
		if c := &columns[i]; c.Kind == Number && (d.unitsRow || d.unitCells && i > 0) {
			c.Unit = pick(d.random, "°C", "kg/m³", "min")
		}
	}
	if d.unitsRow {
		d.row("", each(columns, func(c *Column) string { return cmp.Or(c.Unit, "-") }))
	}
	d.gaps = gaps
}

// writeSummary may add a total or an average, whose label takes the place of the first number.
func (d *dialect) writeSummary(columns []Column) {
	rows, average := len(columns[0].Numbers), d.coin()
	summable := false
	cells := each(columns, func(c *Column) string {
		values := slices.DeleteFunc(slices.Clone(c.Numbers), math.IsNaN)
		if len(values) < 2 || c == &columns[0] {
			return d.blank
		}
		if summable = true; average {
			return d.number(stat.Mean(values, nil))
		}
		return d.number(floats.Sum(values))
	})
	if cells[0] = pick(d.random, "Total", "Moyenne", "Gesamt:"); summable && rows > 2 && d.coin() {
		d.row("", cells)
	}
}

func (d *dialect) writeNotes() {
	if d.coin() {
		d.line("")
		d.line(pick(d.random, "Measured on line 2", "* oven was cold", "Source: lab"))
	}
}

// inRandomDialect gives the columns the units that it writes.
func inRandomDialect(t *testing.T, random *rand.Rand, columns []Column) (data []byte, text string) {
	d := randomDialect(random)
	for _, c := range columns {
		for i := range c.Labels {
			if d.spaced() { // which has no way to write a line break
				c.Labels[i] = strings.ReplaceAll(c.Labels[i], "\n", " ")
			}
		}
	}
	d.writeTop(columns)
	above := d.coin()
	if above {
		d.writeSummary(columns)
	}
	for i := range columns[0].Numbers {
		d.row(strconv.Itoa(i), each(columns, func(c *Column) string { return d.cell(c, i) }))
	}
	if !above {
		d.writeSummary(columns)
	}
	d.writeNotes()
	text = d.text.String()
	data, err := pick[encoding.Encoding](random, unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	).NewEncoder().Bytes([]byte(text))
	must(t, err)
	if random.IntN(10) == 0 {
		var zipped bytes.Buffer
		w := gzip.NewWriter(&zipped)
		_, err := w.Write(data)
		must(t, err)
		must(t, w.Close())
		data = zipped.Bytes()
	}
	return data, text
}

func TestEveryDialectGivesTheSameColumns(t *testing.T) {
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 0))
		want := randomColumns(random)
		data, text := inRandomDialect(t, random, want)
		got, err := gatherAndClose(Open(save(t, data), Options{}))
		if err != nil {
			t.Errorf("seed %d: %v in %.220q", seed, err, text)
			continue
		}
		if got, want := describe(got), describe(NewBatch(want)); got != want {
			t.Errorf("seed %d: in %.220q\n got %.150s\nwant %.150s", seed, text, got, want)
		}
	}
}
