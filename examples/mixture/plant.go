package main

import (
	"encoding/csv"
	"io"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/examples/internal/study"
)

const noise = 0.02

// plant is a made-up ratio of strength to brittleness, on inputs scaled to
// [-1/2, 1/2]. The resin cures in a window of temperature that mixing shifts,
// the gain from hardener over plasticizer levels off, the filler has a best
// amount, and each further input is an additive that matters a little.
func plant(x []float64) float64 {
	temperature, mixing, hardener, plasticizer, filler := x[0], x[1], x[2], x[3], x[4]
	cure := math.Exp(-study.Square((temperature - 0.1 - 0.3*mixing) / 0.35))
	ratio := 2 + cure*(1+0.5*math.Tanh(3*(hardener-plasticizer))) - 1.5*study.Square(filler-0.1)
	for i, additive := range x[5:] {
		ratio += 0.1 * math.Cos(float64(i)) * additive
	}
	return ratio
}

// simulate returns runs at random settings, measured with noise.
func simulate(seed uint64, runs, inputs int) *kernfit.Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	x := study.Uniform(rng, runs, inputs, -0.5, 0.5)
	return kernfit.Matrix(x, study.Noisy(rng, study.Values(plant, x), noise))
}

func writeCSV(w io.Writer, t *kernfit.Table) error {
	records := [][]string{t.Headings()}
	for i := range t.Len() {
		var record []string
		for _, column := range t.Columns {
			record = append(record, strconv.FormatFloat(column.Numbers[i], 'g', -1, 64))
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}
