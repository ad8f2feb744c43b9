package table

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"
)

func saveNumbers(b *testing.B, rows, columns int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text []byte
	for j := range columns {
		text = fmt.Appendf(text, "x%d,", j)
	}
	text[len(text)-1] = '\n'
	for range rows {
		for range columns {
			text = append(strconv.AppendFloat(text, random.NormFloat64(), 'g', -1, 64), ',')
		}
		text[len(text)-1] = '\n'
	}
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	return save(b, text)
}

func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{30, 100_000, 1_000_000} {
		b.Run(fmt.Sprintf("%dx11", rows), func(b *testing.B) {
			path := saveNumbers(b, rows, 11)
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

func BenchmarkPassThrough(b *testing.B) {
	path := saveNumbers(b, 100_000, 20)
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
