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
	// A part sets the site of each row once, apart from the other parts. An exact model settles all of them together.
	{[]string{"sparse", "blanks", "shard"}, 0.002},
	{[]string{"sparse", "limits", "shard"}, 0.01},
	{[]string{"sparse", "bounds", "shard"}, 0.01},
	{[]string{"sparse", "bernoulli", "shard"}, 0.06},
	{[]string{"sparse", "poisson", "shard"}, 0.06},
}
