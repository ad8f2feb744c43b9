package names

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"a", "y", "cement", "water_ratio"}
	for name, want := range map[string]string{
		"cemnet": "cement", "water": "water_ratio", "Y2": "y", "z": "", "pH": "", "strength": "",
	} {
		if got := Nearest(name, known); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
