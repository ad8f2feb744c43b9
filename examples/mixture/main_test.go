package main

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kernfit/kernfit"
)

func TestLearnedWeightsHalveTheError(t *testing.T) {
	all, err := specs()
	if err != nil {
		t.Fatal(err)
	}
	// A plant with two additives in place of fifteen is learned far sooner.
	train, test := simulate(1, 120, 7), simulate(2, 250, 7)
	maps.DeleteFunc(all[paper].Kernel.Weights.By, func(name string, _ kernfit.Number) bool {
		return !slices.Contains(train.Headings(), name)
	})
	var trials [methods]trial
	for _, method := range []int{paper, learned} {
		if trials[method], err = try(t.Context(), all[method], train, test); err != nil {
			t.Fatal(err)
		}
	}
	if trials[learned].RMSE > trials[paper].RMSE/2 {
		t.Errorf("learned weights score %v, and the paper's %v", trials[learned], trials[paper])
	}
	if l := lengths(trials[learned].model); slices.Max(l[:5]) > slices.Min(l[5:]) {
		t.Errorf("the five sharp inputs do not have the shortest lengths: %.3g", l)
	}
	figure := filepath.Join(t.TempDir(), "figure.png")
	if err := draw(t.Context(), figure, trials[paper].model, trials[learned].model, test); err != nil {
		t.Error(err)
	}
}
