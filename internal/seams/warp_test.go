package seams

import (
	"math"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/internal/warp"
)

func init() {
	warp.Register("test_cube_root", warp.Family{
		New: func([]float64) (warp.Warp, error) { return cubeRoot{}, nil },
		Refuses: func(y float64) string {
			if y == 0 {
				return "has no slope under a cube root"
			}
			return ""
		},
	})
}

type cubeRoot struct{}

func (cubeRoot) Forward(dst, y []float64) {
	for i, v := range y {
		dst[i] = math.Cbrt(v)
	}
}

func (cubeRoot) Inverse(dst, z []float64) {
	for i, v := range z {
		dst[i] = v * v * v
	}
}

func (cubeRoot) Derivatives(y float64) (first, second float64) {
	return math.Cbrt(y) / (3 * y), -2 * math.Cbrt(y) / (9 * y * y)
}

func TestAWarpIsOneFile(t *testing.T) {
	roots, y := make([]float64, 12), make([]float64, 12)
	for i := range roots {
		roots[i] = 2 + math.Sin(float64(i)/2) + 0.1*math.Cos(float64(i*i))
	}
	cubeRoot{}.Inverse(y, roots)
	const yaml = prior + "noise: 0.1\n"
	m, plain := must(fit(y, yaml+"transform: test_cube_root")), must(fit(roots, yaml))
	got, latent := must(m.Predict(t.Context(), table(y))), must(plain.Predict(t.Context(), table(y)))

	// The cube of a normal variable has the mean mu^3 + 3 mu sd^2, and the cubes of its quantiles.
	means, logJacobian := make([]float64, len(y)), 0.0
	for i, mu := range latent.Mean {
		means[i] = mu*mu*mu + 3*mu*latent.SD[i]*latent.SD[i]
		logJacobian -= math.Log(3*roots[i]*roots[i]) / float64(len(y))
	}
	cubeRoot{}.Inverse(latent.Mean, latent.Mean)
	cubeRoot{}.Inverse(latent.Upper, latent.Upper)
	near(t, "the means", got.Mean, means, 1e-6)
	near(t, "the medians", got.Median, latent.Mean, 1e-9)
	near(t, "the upper bounds", got.Upper, latent.Upper, 1e-9)
	nlpd, latentNLPD := must(m.Score(t.Context(), table(y))).NLPD, must(plain.Score(t.Context(), table(roots))).NLPD
	near(t, "the nlpd", []float64{nlpd}, []float64{latentNLPD - logJacobian}, 1e-9)

	y[4] = 0
	if _, err := fit(y, yaml+"transform: test_cube_root"); err == nil || !strings.Contains(err.Error(), "row 5") {
		t.Errorf("a value that the warp refuses gives %v", err)
	}
}
