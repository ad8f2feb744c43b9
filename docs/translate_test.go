package docs_test

import (
	"encoding/csv"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

func readCSV(name string) [][]string {
	return must(csv.NewReader(strings.NewReader(readText("testdata/" + name))).ReadAll())
}

func number(cell string) float64 { return must(strconv.ParseFloat(cell, 64)) }

func readTable(name string) *kernfit.Table {
	records, table := readCSV(name), &kernfit.Table{}
	for j, heading := range records[0] {
		column := kernfit.Column{Name: heading}
		for _, record := range records[1:] {
			column.Numbers = append(column.Numbers, number(record[j]))
		}
		table.Columns = append(table.Columns, column)
	}
	return table
}

func TestTranslationsPredictWhatTheOtherToolDoes(t *testing.T) {
	recorded := map[string][][]string{}
	for _, record := range append(readCSV("python.csv")[1:], readCSV("gstat.csv")[1:]...) {
		recorded[record[0]] = append(recorded[record[0]], record[1:])
	}
	rows, points := readTable("rows.csv"), readTable("points.csv")
	tableRow := regexp.MustCompile("(?m)^\\| `(.*)` \\| `(\\{.*)` \\| (\\w*)")
	examples := tableRow.FindAllStringSubmatch(readText("translate.md"), -1)
	if len(examples) != len(recorded) {
		t.Fatalf("the page has %d calls and the records %d; run the scripts in testdata", len(examples), len(recorded))
	}
	for _, example := range examples {
		call, spec, interval := example[1], example[2], example[3]
		t.Run(call, func(t *testing.T) {
			if len(recorded[call]) != points.Len() {
				t.Fatal("the call has no record; run the scripts in testdata")
			}
			var options []kernfit.Option
			if interval == "function" {
				options = append(options, kernfit.WithoutNoise())
			}
			got := must(fit(t, rows, readSpec(t, spec)).Predict(t.Context(), points, options...))
			for i, want := range recorded[call] {
				near(t, "the mean", got.Mean[i], number(want[0]), 1e-6)
				if sd := number(want[1]); !math.IsNaN(sd) {
					near(t, "the sd", got.SD[i], sd, 1e-6)
				}
			}
		})
	}
}
