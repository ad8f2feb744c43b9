// Package spec holds what a user knows before the data are seen, and what they ask
// of a model. Package kernfit has an alias for each type.
package spec

import "gonum.org/v1/gonum/mat"

// Spec says what is known before the data are seen. It is also the YAML file
// that the command reads, and the record inside a saved model.
//
// A number that is given is fixed, in the data's own units. A number left out is learned.
type Spec struct {
	// Target is the column to predict. The default is the last one.
	Target string `yaml:"target,omitempty"`
	// Targets stands in place of Target, for several. In YAML, target is then a list.
	Targets []string `yaml:"targets,omitempty,flow"`
	// Each holds a whole spec for some of the Targets, which then stands in place of this one.
	Each map[string]Spec `yaml:"each,omitempty"`
	// Related names the other columns of results that the target follows.
	Related Related `yaml:"related,omitempty"`
	// Inputs are the columns to predict from. The default is every column with no other role.
	Inputs []string `yaml:"inputs,omitempty,flow"`
	Ignore []string `yaml:"ignore,omitempty,flow"`
	// Categorical lists columns of numbers that are only labels. Text is categorical anyway.
	Categorical []string `yaml:"categorical,omitempty,flow"`
	// Missing lists, by column, the numbers that stand for a blank. In a column that is
	// not listed, a usual code such as -999 does so if it lies far from all other values.
	Missing map[string][]float64 `yaml:"missing,omitempty,flow"`
	Sphere  *Sphere              `yaml:"sphere,omitempty,flow"`
	// Angles lists columns of degrees that wrap at 360, among the inputs or as the target.
	Angles   []string  `yaml:"angles,omitempty,flow"`
	Rotation *Rotation `yaml:"rotation,omitempty,flow"`
	// Outcomes holds the two words of a pass-or-fail target. The mean is the chance of the second.
	Outcomes []string `yaml:"outcomes,omitempty,flow"`
	Bounds   *Bounds  `yaml:"bounds,omitempty,flow"`
	// Transform names the warp of the target: "none", "log", "power", "logit", or "auto" to have it
	// chosen. The default is "auto" under the default kernel, and otherwise "none".
	Transform string `yaml:"transform,omitempty"`
	// Warps holds, by column, the warps of inputs and the numbers of the target's.
	Warps map[string]Warp `yaml:"warps,omitempty"`

	// Mean is a formula for the prior model f0, which the data correct.
	Mean string `yaml:"mean,omitempty"`
	// Parameters are the named numbers in Mean. Where any is unknown, the default trend is none.
	Parameters map[string]Parameter `yaml:"parameters,omitempty"`
	Trend      Trend                `yaml:"trend,omitempty,flow"`
	// Kernel is nil for the default, which also chooses warps, bounds and the kind of noise.
	Kernel  *Kernel  `yaml:"kernel,omitempty"`
	Density *Density `yaml:"density,omitempty"`
	Tails   *Tails   `yaml:"tails,omitempty,flow"`
	Shape   *Shape   `yaml:"shape,omitempty,flow"`

	Noise Noise `yaml:"noise,omitempty"`
	// Strays lists values of the target, such as a code for "missing", whose rows are left out wherever
	// the other rows contradict them. If it is nil, the default kernel finds them. An empty list keeps all rows.
	Strays Values `yaml:"strays,omitempty,flow"`
	// Gamma stands in place of Noise.
	Gamma *Gamma `yaml:"gamma,omitempty"`
	// Measures makes each row a weighted mean of the function, in place of its value.
	Measures *Measures `yaml:"measures,omitempty,flow"`
	// Gradients names, for an input, the column that holds the target's slope by it.
	Gradients map[string]Gradient `yaml:"gradients,omitempty"`
	Facts     []Fact              `yaml:"facts,omitempty"`
	// Observations are facts in bulk. Like the rows, they are saved with a model
	// but are no part of its YAML.
	Observations []Observation `yaml:"-"`

	// Solver is "auto" (the default), "cholesky", "pinv", "cg", "sparse" or "neighbors".
	Solver string `yaml:"solver,omitempty"`
	// Centers is the number of units of a sparse network. At 0 it grows until held-out error stops improving.
	Centers int `yaml:"centers,omitempty"`
	// Neighbors is the number of near rows behind each prediction of the neighbors solver.
	Neighbors int `yaml:"neighbors,omitempty"`
	// Calibration is learned from held-out rows if it is nil and anything else is learned.
	Calibration *Calibration `yaml:"calibration,omitempty,flow"`
	// Draws holds other plausible values of hyperparameters, by name and equally many
	// of each. The error bars then carry the doubt among them.
	Draws Draws `yaml:"draws,omitempty"`
}

// Warp is an increasing map from a column's own units to the scale on which the prior holds.
type Warp struct {
	Family string
	// Numbers holds the family's own. Those left out are learned, or taken from the data.
	Numbers map[string]Number
}

// Values is a list that says something even when it is empty.
type Values []float64

// IsZero reports whether the list is left out.
func (v Values) IsZero() bool { return v == nil }

// Calibration holds factors on the two parts of a prediction's sd. In YAML, one number stands for both.
type Calibration struct {
	Function float64 `yaml:"function"`
	Noise    float64 `yaml:"noise"`
	// Tail shapes the errors at that sd: 0 is normal, and more has a sharper peak and heavier tails.
	Tail float64 `yaml:"tail,omitempty"`
	// Optimism is the factor by which held-out errors grow when the kernel, too, is learned
	// without the rows. It is at least 1 in a calibration that was learned, and otherwise 0.
	Optimism float64 `yaml:"optimism,omitempty"`
}

// Number is a hyperparameter. The zero Number is learned.
type Number struct {
	Value float64
	Fixed bool
	// Start, Min and Max, where not zero, guide the learning.
	Start, Min, Max float64

	duration bool // written with a unit, such as 7d
}

// Fixed returns a number that is not learned.
func Fixed(value float64) Number { return Number{Value: value, Fixed: true} }

// PerInput is a number for each input: the one in By, or else All. Where All is
// learned, each input gets its own. On a date, the unit is the day.
type PerInput struct {
	All Number
	By  map[string]Number
	// Shared asks for one learned number for all inputs. In YAML it is the word shared.
	Shared bool
}

// Kernel is a covariance function. The manual's page on kernels gives each
// family's formula and the fields that it takes.
type Kernel struct {
	// Family is "gaussian", "matern", "rational_quadratic", "periodic", "spherical",
	// "linear", "polynomial", "thin_plate", "cubic", "operator", "blend", "additive", a name given to
	// kernfit.RegisterKernel, or "sum" or "product" of the Parts. A whole kernel may be "none".
	Family string   `yaml:"-"`
	Parts  []Kernel `yaml:"-"`

	Inputs   []string              `yaml:"inputs,omitempty,flow"` // the default is all
	Nu       float64               `yaml:"nu,omitempty"`          // 0.5, 1.5 or 2.5; at 0, chosen by evidence
	Degree   int                   `yaml:"degree,omitempty"`
	Order    int                   `yaml:"order,omitempty"`
	Variance Number                `yaml:"variance,omitempty"`
	Length   PerInput              `yaml:"length,omitempty"`
	Rho      Number                `yaml:"rho,omitempty"` // exp(-rho |x - x'|^2), in place of Length
	Weights  PerInput              `yaml:"weights,omitempty"`
	Period   PerInput              `yaml:"period,omitempty"`
	Alpha    Number                `yaml:"alpha,omitempty"`
	Offset   Number                `yaml:"offset,omitempty"`
	Center   PerInput              `yaml:"center,omitempty"`
	Box      map[string][2]float64 `yaml:"box,omitempty,flow"`
	// Variances are those of a blend's four profiles, from the smoothest to the roughest.
	Variances []Number `yaml:"variances,omitempty,flow"`
	// Knots holds, for each input of an additive kernel, where it can bend. The default is at quantiles.
	Knots map[string]Numbers `yaml:"knots,omitempty"`
	// Parameters are those of a registered kernel that follow its lengths.
	Parameters []Number `yaml:"parameters,omitempty,flow"`
}

// Trend lists terms whose coefficients have a flat prior. It is one of "none",
// "constant" (the default) and "linear", or any number of formulas.
type Trend []string

// Sphere makes two columns of degrees into one input, "position", on which
// distance is the chord in km.
type Sphere struct {
	Latitude  string `yaml:"latitude"`
	Longitude string `yaml:"longitude"`
}

// Density relaxes the prior where the data are dense.
type Density struct {
	// Width is the reach of each row. The default is each input's range.
	Width PerInput `yaml:"width,omitempty"`
}

// Tails makes the prior an elliptically contoured Student density, which gives
// way to data that are larger than it expects.
type Tails struct {
	DOF float64 `yaml:"dof"`
}

// Shape restricts the function over the range of the data.
type Shape struct {
	Increasing []string `yaml:"increasing,omitempty"`
	Decreasing []string `yaml:"decreasing,omitempty"`
	Min        *float64 `yaml:"min,omitempty"`
	Max        *float64 `yaml:"max,omitempty"`
}

// Noise describes the errors of the rows. At most one of SD, SDColumn and the covariance is given.
type Noise struct {
	SD       Number `yaml:"sd,omitempty"`
	SDColumn string `yaml:"sd_column,omitempty"`
	// CovarianceFile is where the command finds Covariance, which has a row for each row of the data.
	CovarianceFile string     `yaml:"covariance,omitempty"`
	Covariance     mat.Matrix `yaml:"-"`
	Group          *Group     `yaml:"group,omitempty,flow"`
	// Distribution is "gaussian", "student" to shrug off outliers, "poisson" for counts or
	// "bernoulli" for pass or fail. The default kernel chooses, and any other takes "gaussian".
	Distribution string `yaml:"distribution,omitempty"`
	// Varies lists factors on SD. If it is nil, the default kernel looks for some.
	Varies NoiseFactors `yaml:"varies,omitempty"`
	// Blanks is the factor on the sd that blank inputs add to a row. Left out, it is learned from such rows, or is 1.
	Blanks Number `yaml:"blanks,omitempty"`
}

// Group is an error that the rows of a batch share.
type Group struct {
	By string `yaml:"by"`
	SD Number `yaml:"sd,omitempty"`
}

// Gamma is the weight of the norm in c = (K + gamma m I)^-1 v, for m rows. With
// it, a variance left out is 1, and the scale of the error bars comes from the fit.
type Gamma struct {
	Value float64
	// By, if not empty, chooses the value: "loo", "gcv" or "evidence".
	By string
}

// Gradient is a column of measured slopes. An empty cell was not measured.
type Gradient struct {
	Column string `yaml:"column"`
	SD     Number `yaml:"sd,omitempty"`
}

// Quantity is a value or derivative of the function at a point, or its mean over
// a box. At and Over together name every input. A setting is a number, a
// category's label, or a date as text or a time.Time.
type Quantity struct {
	At   map[string]any    `yaml:"at,omitempty,flow"`
	Over map[string][2]any `yaml:"over,omitempty,flow"`
	// Derivative names one input for a slope, and two for a second derivative.
	Derivative []string `yaml:"derivative,omitempty,flow"`
	// Weight is a formula that multiplies the function under the mean.
	Weight string `yaml:"weight,omitempty"`
}

// Fact is a known quantity. It is exact unless it has an SD or is Noisy.
type Fact struct {
	Quantity `yaml:",inline"`
	Value    float64 `yaml:"value"`
	SD       float64 `yaml:"sd,omitempty"`
	// Noisy gives the fact the noise of a row, given or learned, in place of an SD.
	Noisy bool `yaml:"noisy,omitempty"`
}

// Observation is a known weighted sum of derivatives at points, such as a line
// integral or one point of a differential equation. It is exact unless it has an SD.
type Observation struct {
	Terms     []Term
	Value, SD float64
}

// Term is one term of an Observation.
type Term struct {
	Weight float64
	// At is a point, as for Model.Mean.
	At []float64
	// Derivative lists up to two inputs by their position.
	Derivative []int
}

// Region is a part of the inputs' space. An input is held At a setting, or ranges
// Over two. One that is not named ranges as the training rows do. Settings are as in a [Quantity].
type Region struct {
	At   map[string]any
	Over map[string][2]any
}
