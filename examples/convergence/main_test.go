package main

import (
	"path/filepath"
	"testing"
)

func TestMoreUnitsApproachTheExactNetwork(t *testing.T) {
	exact, sparse, err := run(t.Context(), 500, []int{16, 64, 256, 500})
	if err != nil {
		t.Fatal(err)
	}
	for i, n := range sparse[1:] {
		if fewer := sparse[i]; n.gap > fewer.gap/2 || n.objective > fewer.objective {
			t.Errorf("from %d to %d units, the gap goes from %g to %g and the objective from %g to %g",
				fewer.units, n.units, fewer.gap, n.gap, fewer.objective, n.objective)
		}
	}
	if full := sparse[len(sparse)-1]; full.gap > 1e-6 {
		t.Errorf("a unit for every row leaves a gap of %g", full.gap)
	}
	if err := draw(filepath.Join(t.TempDir(), "figure.png"), exact, sparse); err != nil {
		t.Error(err)
	}
}
