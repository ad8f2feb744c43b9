// Package docs_test runs what the manual's pages say.
package docs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

// must returns a value, and stops the tests at an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readText(path string) string { return string(must(os.ReadFile(path))) }

func readSpec(t *testing.T, text string) kernfit.Spec {
	t.Helper()
	spec, err := kernfit.ReadSpec(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func fit(t *testing.T, data kernfit.Data, spec kernfit.Spec) *kernfit.Model {
	t.Helper()
	model, err := kernfit.Fit(t.Context(), data, spec)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func between(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if inside := low <= got && got <= high; !inside {
		t.Errorf("%s is %.10g, want %.10g to %.10g", what, got, low, high)
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	between(t, what, got, want-tolerance, want+tolerance)
}
