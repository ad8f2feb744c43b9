package table

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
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
			number := pick(random, random.NormFloat64()*1e3, float64(random.IntN(9999))/1e3, float64(random.IntN(9)), 1e-9*random.Float64())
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

// inRandomDialect writes columns without the help of this package.
func inRandomDialect(t *testing.T, random *rand.Rand, columns []Column) (data []byte, text string) {
	coin := func() bool { return random.IntN(3) == 0 }
	delimiter, lineEnd := pick(random, ",", ";", "\t"), pick(random, "\n", "\r\n", "\r")
	mark, blank, pad := pick(random, ".", ","), pick(random, "", "NA", "NaN"), pick(random, "", "", " ")
	layout := pick(random, time.RFC3339, time.DateTime, "02/01/2006 15:04:05", "1/2/2006 3:04:05 PM", "2 Jan 2006 15:04:05")
	quoteAll, withRowNames, gaps := coin(), coin(), coin()
	tail := strings.Repeat(delimiter, pick(random, 0, 0, 2))
	row := func(name string, cells []string) {
		if withRowNames {
			cells = append([]string{name}, cells...)
		}
		for i, cell := range cells {
			if quoteAll || strings.ContainsAny(cell, delimiter+"\"\n") {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			cells[i] = pad + cell + pad
		}
		if text += strings.Join(cells, delimiter) + tail + lineEnd; gaps && coin() {
			text += tail + lineEnd
		}
	}
	if coin() {
		text = "Trial 4" + tail + lineEnd + pick(random, "", tail+lineEnd)
	}
	var headings []string
	for _, c := range columns {
		headings = append(headings, c.Name)
	}
	row("", headings)
	for i := range columns[0].Numbers {
		cells := make([]string, len(columns))
		for j, c := range columns {
			switch cells[j] = blank; {
			case c.Kind == Number && !math.IsNaN(c.Numbers[i]):
				cells[j] = strings.Replace(fmt.Sprint(c.Numbers[i]), ".", mark, 1)
			case c.Kind == Text && c.Labels[i] != "":
				cells[j] = c.Labels[i]
			case c.Kind == Time && !c.Times[i].IsZero():
				cells[j] = c.Times[i].Format(layout)
			}
		}
		row(strconv.Itoa(i), cells)
	}
	data, err := pick[encoding.Encoding](random, unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)).NewEncoder().Bytes([]byte(text))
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
			t.Fatalf("seed %d: %v in %q", seed, err, text)
		}
		if got, want := show(got.Columns, 0), show(want, 0); got != want {
			t.Fatalf("seed %d: in %q\n got %s\nwant %s", seed, text, got, want)
		}
	}
}
