package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRaysRecoverTheField(t *testing.T) {
	f, err := run(t.Context(), 6)
	if err != nil {
		t.Fatal(err)
	}
	if f.rmse > 0.05 || f.coverage < 0.9 {
		t.Errorf("RMSE %g, coverage %g", f.rmse, f.coverage)
	}
	if saved, err := os.ReadFile("rays.csv"); err != nil || string(saved) != asCSV(f.table) {
		t.Errorf("rays.csv is not the table that was fitted: %v", err)
	}
	if corner, center := f.recovered.SD[0], f.recovered.SD[side*side/2+side/2]; corner < 2*center {
		t.Errorf("the sd is %g in a corner that no ray crosses, and %g in the center", corner, center)
	}
	if err := f.draw(filepath.Join(t.TempDir(), "figure.png")); err != nil {
		t.Error(err)
	}
}
