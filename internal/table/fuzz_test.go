package table

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// FuzzRead checks that any bytes give a short error or whole, finite columns that can be written.
func FuzzRead(f *testing.F) {
	for _, c := range readable {
		f.Add([]byte(c.text))
	}
	for _, c := range layouts {
		f.Add([]byte(c.text))
	}
	for _, c := range refused {
		f.Add([]byte(c.text))
	}
	for _, ending := range endings {
		f.Add(writeColumns(f, "t"+ending, randomColumns(rand.New(rand.NewPCG(1, 1)))))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file := newFile("t", Options{})
		b, err := gatherAndClose(file.opened(file.openAny(file.record(bytes.NewReader(data)))))
		if err != nil {
			if message := err.Error(); strings.Count(message, "\n") > 1 || strings.Contains(message, "disagree") {
				t.Fatal(err)
			}
			return
		}
		for _, c := range b.Columns {
			if slices.ContainsFunc(c.Numbers, func(x float64) bool { return math.IsInf(x, 0) }) {
				t.Fatalf("column %q is infinite", c.Name)
			}
		}
		if !slices.IsSorted(b.Lines) {
			t.Fatalf("lines are out of order: %v", b.Lines)
		}
		passThrough(t, string(data), endings[len(data)%len(endings)], Options{})
		_, _ = gatherAndClose(Open(save(t, data), targetY))
	})
}
