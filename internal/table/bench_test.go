package table

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"testing"
)

// saveRows writes rows of ten inputs and a target, in the format of an ending.
func saveRows(b *testing.B, sort string, rows int, ending string) string {
	random := rand.New(rand.NewPCG(1, 1))
	columns := make([]Column, 11)
	for j := range columns {
		c := &columns[j]
		c.Name = fmt.Sprint("x", j)
		for range rows {
			switch x := random.NormFloat64(); {
			case sort == "labeled" && j < 3:
				c.Labels = append(c.Labels, []string{"steel", "brass", "cast iron"}[random.IntN(3)])
			case sort == "long":
				c.Numbers = append(c.Numbers, x)
			default:
				c.Numbers = append(c.Numbers, math.Round(1000*x)/100)
			}
		}
	}
	b.ReportAllocs()
	return save(b, writeColumns(b, "t"+ending, columns))
}

func BenchmarkRead(b *testing.B) {
	for _, sort := range []string{"long", "short", "labeled"} {
		for _, rows := range []int{30, 300_000} {
			for _, ending := range []string{".csv", ".parquet"} {
				b.Run(fmt.Sprintf("%s-%d%s", sort, rows, ending), func(b *testing.B) {
					path := saveRows(b, sort, rows, ending)
					for b.Loop() {
						f, err := Open(path, Options{})
						must(b, err)
						for _, err := range f.Batches(b.Context()) {
							must(b, err)
						}
						must(b, f.Close())
					}
				})
			}
		}
	}
}

func BenchmarkPassThrough(b *testing.B) {
	path := saveRows(b, "long", 200_000, ".csv")
	for b.Loop() {
		f, err := Open(path, Options{Once: true})
		must(b, err)
		w, err := NewWriter(io.Discard, "", f.Headings(), []string{"y"})
		must(b, err)
		for batch, err := range f.Batches(b.Context()) {
			must(b, err)
			must(b, w.Write(batch, [][]float64{batch.Columns[0].Numbers}))
		}
		must(b, w.Close())
		must(b, f.Close())
	}
}
