package main

import (
	"path/filepath"
	"testing"
)

func TestOnlyTheRegularizedFitHolds(t *testing.T) {
	f, err := run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if f.exact.swing < 1000*noise {
		t.Errorf("the pseudoinverse fit swings by only %g", f.exact.swing)
	}
	if f.regularized.swing > 10*noise || f.regularized.rmse > noise {
		t.Errorf("the regularized fit swings by %g, and has an RMSE of %g", f.regularized.swing, f.regularized.rmse)
	}
	if before, after := *f.spectrum.Condition, *f.spectrum.RegularizedCondition; after > before/1e6 {
		t.Errorf("gamma takes the condition only from %g to %g", before, after)
	}
	if err := f.draw(filepath.Join(t.TempDir(), "figure.png")); err != nil {
		t.Error(err)
	}
}
