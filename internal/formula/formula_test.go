package formula

import (
	"math"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/kernel"
)

var columns = []string{"x", "Water (kg)"}

func at(f *Formula, x, w float64, derivative ...int) float64 {
	value := make([]float64, 1)
	f.Evaluate(value, kernel.Points{Data: []float64{x, w}, Len: 1, Dim: 2, Stride: 1, Derivative: derivative})
	return value[0]
}

var _ = Register("hypot", func(args ...float64) float64 { return math.Hypot(args[0], args[1]) })

func TestValuesAndDerivatives(t *testing.T) {
	const x, w, h = 0.7, 1.9, 1e-4
	for text, want := range map[string]func(x, w float64) float64{
		"-X^2 + 1/2 * w": func(x, w float64) float64 {
			return -x*x + w/2
		},
		"x / w - w ** x + pow(x, 3)": func(x, w float64) float64 {
			return x/w - math.Pow(w, x) + x*x*x
		},
		"exp(x*w) * log(w) + log10(x)": func(x, w float64) float64 {
			return math.Exp(x*w)*math.Log(w) + math.Log10(x)
		},
		"sin(pi*x) * cos(w) + tan(x)": func(x, w float64) float64 {
			return math.Sin(math.Pi*x)*math.Cos(w) + math.Tan(x)
		},
		"sqrt(abs(x - w)) + tanh(x)/atan(w)": func(x, w float64) float64 {
			return math.Sqrt(w-x) + math.Tanh(x)/math.Atan(w)
		},
		"x > w ? 1 : max(x, w) * min(x, 1)": func(x, w float64) float64 {
			return w * x
		},
		"hypot(x*x, w)": func(x, w float64) float64 {
			return math.Hypot(x*x, w)
		},
	} {
		f, err := Compile(strings.NewReplacer("pow", "pow", "w", "`water (kg)`").Replace(text), columns)
		if err != nil {
			t.Fatal(err)
		}
		for i, pair := range [][2]float64{
			{at(f, x, w), want(x, w)},
			{at(f, x, w, 1), (want(x, w+h) - want(x, w-h)) / (2 * h)},
			{at(f, x, w, 0, 0), (want(x+h, w) - 2*want(x, w) + want(x-h, w)) / (h * h)},
			{at(f, x, w, 0, 1), (want(x+h, w+h) - want(x+h, w-h) - want(x-h, w+h) + want(x-h, w-h)) / (4 * h * h)},
		} {
			if !(math.Abs(pair[0]-pair[1]) < 1e-5) {
				t.Errorf("%s, case %d: %v, want %v", text, i, pair[0], pair[1])
			}
		}
	}
}

func TestASingularTermDoesNotSpoilOtherSlopes(t *testing.T) {
	f, err := Compile("sqrt(x) + 2*`Water (kg)`", columns)
	if err != nil || at(f, 0, 1, 1) != 2 {
		t.Errorf("got %v", err)
	}
}

func TestCommentsAreRefused(t *testing.T) {
	commented := []string{"x//2", "x // half\n + 1", "x /* 2 */ + 1", "/**/x", "x/**/", "x /* 2", "x # 2", "x//"}
	for _, text := range commented {
		if _, err := Compile(text, columns); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
	f, err := Compile("`é//s` / 2 /\n'/*a*/'", []string{"é//s", "/*a*/"})
	if err != nil || at(f, 12, 3) != 2 {
		t.Errorf("slashes in names: %v", err)
	}
}
