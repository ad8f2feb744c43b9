package levels

import (
	"fmt"
	"strings"
	"testing"
)

func TestCaseIsDecidedFromTheColumn(t *testing.T) {
	for column, want := range map[string]string{
		"AA Aa aa AA":                      "[AA Aa aa] [0 1 2 0]",
		"AaBb AABB aabb":                   "[AABB AaBb aabb] [1 0 2]",
		"Co CO Ni Co CO":                   "[CO Co Ni] [1 0 2 1 0]",
		"A B A a B A":                      "[A B] [0 1 0 0 1 0]",
		"steel Steel brass Steel steel. x": "[Steel brass x] [0 0 1 0 0 2]",
		"no No no No yes Yes":              "[No Yes] [0 0 0 0 1 1]",
	} {
		d := NewSpellings()
		var codes []float64
		for _, label := range strings.Fields(column) {
			codes = append(codes, d.Code(label))
		}
		if got := fmt.Sprint(Merge(d.Levels, codes).Levels, codes); got != want {
			t.Errorf("%s: got %s, want %s", column, got, want)
		}
	}
}

func TestLabelsFindTheirLevels(t *testing.T) {
	for _, grows := range []bool{false, true} {
		d := New([]string{"AA", "aa", "Steel", "00313", "true", "2.0", "07", "7", "2E7"}, grows)
		for label, want := range map[string]float64{
			"aa.": 1, "STEEL.": 2, "313": 3, "1": 4, "TRUE": 4, "2": 5, "7": 7,
		} {
			if got := d.Code(label); got != want {
				t.Errorf("%q has the code %v, want %v", label, got, want)
			}
		}
		for _, label := range []string{"Aa", "007", "20000000"} {
			if got := d.Code(label); got != Unseen && got < 9 {
				t.Errorf("%q was taken for %s", label, d.Levels[int(got)])
			}
		}
	}
}
