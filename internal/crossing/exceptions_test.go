package crossing

// usualTolerance is relative to the larger of a number and 1.
const usualTolerance = 1e-5

// allowances widen the tolerance for the combinations that have all the listed names. Each gives its reason.
var allowances = []struct {
	names     []string
	tolerance float64
}{
	{[]string{"sample"}, 0.055},                 // This is 4 standard errors.
	{[]string{"shape"}, 2e-4},                   // A shape holds to 1e-4 of the target's sd.
	{[]string{"student", "learned spec"}, 2e-3}, // Learning and reweighting alternate, and stop short of their limit.
	{[]string{"shape", "sample"}, 0.15},         // An interval under a shape has the width of the free fit's.
	// The sums of a sparse model fix gamma m, where an exact one keeps gamma.
	{[]string{"sparse", "gamma", "update"}, 0.1},
	{[]string{"sparse", "gamma", "shard"}, 0.1},
	// The sums also fix the density of the first rows, where an exact model counts the new ones too.
	{[]string{"sparse", "density", "update"}, anyFinite},
	{[]string{"sparse", "density", "shard"}, anyFinite},
	// A sparse model sets the site of each row once, where an exact one settles all of them together.
	{[]string{"sparse", "blanks", "update"}, 0.06},
	{[]string{"sparse", "blanks", "shard"}, 0.06},
	{[]string{"sparse", "limits", "update"}, 0.01},
	{[]string{"sparse", "limits", "shard"}, 0.01},
	{[]string{"sparse", "bounds", "update"}, 0.01},
	{[]string{"sparse", "bounds", "shard"}, 0.01},
	{[]string{"sparse", "bernoulli", "update"}, 0.06},
	{[]string{"sparse", "bernoulli", "shard"}, 0.06},
	{[]string{"sparse", "poisson", "update"}, 0.06},
	{[]string{"sparse", "poisson", "shard"}, 0.06},
	// The sums of a part hold the related target's predictions as they were, where an exact model follows the new ones.
	{[]string{"sparse", "related", "shard"}, 0.03},
}

// anyFinite is the tolerance where a solver's answer means something else than the exact one.
const anyFinite = 1e100

// contradictions lists the combinations whose new rows may be refused as data. Among so few rows the rule
// picks a gamma near 0, which repeats contradict, and a model whose calibration is given does not learn again.
var contradictions = [][]string{{"gamma by loo", "update", "sphere"}, {"gamma by loo", "update", "default kernel"}}
