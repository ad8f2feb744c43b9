package warp

// None leaves values as they are.
var None Warp = identity{}

func init() { Register("none", Family{New: func([]float64) (Warp, error) { return None, nil }}) }

type identity struct{}

func (identity) Forward(dst, y []float64)                    { copy(dst, y) }
func (identity) Inverse(dst, z []float64)                    { copy(dst, z) }
func (identity) Derivatives(float64) (first, second float64) { return 1, 0 }

// NormalMoments returns the mean and sd of the inverse of a normal variable.
func (identity) NormalMoments(mean, sd float64) (float64, float64) { return mean, sd }
