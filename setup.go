package kernfit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/kernel"
)

// setup is a spec bound to the columns of some data. It makes problems of rows.
type setup struct {
	spec   Spec
	schema *schema
	prior  problem.Prior
	dims   []dimension
	// densityRows are the points behind the prior's density, if it has one.
	densityRows  kernel.Points
	densityCount int // the rows that they stand for
	// bulk holds the spec's Observations.
	bulk statements
	// reader encodes tables under the schema, and is safe for concurrent use.
	reader *encoder
	boxed  bool // some kernel has a box
}

// newSetup binds all of the prior but its kernel. The rows are those to measure density on, out of count.
func newSetup(spec Spec, s *schema, densityRows kernel.Points, count int) (*setup, error) {
	u := &setup{spec: spec, schema: s, boxed: slices.ContainsFunc(spec.Kernel.leaves(), func(k *Kernel) bool { return len(k.Box) > 0 })}
	u.reader = newEncoder(s, &u.spec, false)
	if err := cmp.Or(u.bindDimensions(), u.bindMean(), u.bindTrend()); err != nil {
		return nil, err
	}
	if spec.Density == nil {
		return u, nil
	}
	return u, u.bindDensity(densityRows, count)
}

// liftedDim is the number of columns of the points that the kernel sees.
func (u *setup) liftedDim() int {
	if u.prior.Sphere != nil {
		return len(u.schema.Inputs) + 3
	}
	return len(u.schema.Inputs)
}

func (u *setup) blueprint(g *guesser) *blueprint {
	return &blueprint{dims: u.dims, unused: u.schema.unused(), guess: g, rulers: map[int][]int{}}
}

// bindDimensions lists what the kernel can read: the inputs in use, less any that only a formula needs.
func (u *setup) bindDimensions() error {
	inputs := u.schema.Inputs
	if s := u.spec.Sphere; s != nil {
		u.prior.Sphere = &problem.Sphere{Latitude: names.Index(s.Latitude, u.schema.inputNames()), Longitude: names.Index(s.Longitude, u.schema.inputNames())}
		if lat, lon := u.prior.Sphere.Latitude, u.prior.Sphere.Longitude; min(lat, lon) < 0 || lat == lon || inputs[lat].Kind != Numeric || inputs[lon].Kind != Numeric {
			return errors.New("sphere needs two different columns of numbers, in degrees")
		}
	}
	for c, in := range inputs {
		onSphere := u.prior.Sphere != nil && (c == u.prior.Sphere.Latitude || c == u.prior.Sphere.Longitude)
		if !in.Unused && !onSphere && (len(u.spec.Inputs) == 0 || names.Index(in.Name, u.spec.Inputs) >= 0) {
			u.dims = append(u.dims, dimension{in, []kernel.Axis{{Column: c, Categorical: in.Kind == Categorical}}})
		}
	}
	if s := u.prior.Sphere; s != nil {
		const kmPerDegree = 111.2
		lat, lon, n := inputs[s.Latitude], inputs[s.Longitude], len(inputs)
		// Longitudes that straddle the date line look far more spread than they are.
		scale := kmPerDegree * math.Hypot(lat.Scale, min(lon.Scale*math.Cos(lat.Center*math.Pi/180), 5*lat.Scale, 60))
		position := Input{Field: Field{Name: sphereName, Kind: Numeric}, Scale: scale, Max: 3.5 * scale}
		u.dims = append(u.dims, dimension{position, []kernel.Axis{{Column: n}, {Column: n + 1}, {Column: n + 2}}})
	}
	return refuse(len(u.dims) == 0, "none of the columns under inputs varies")
}

// compile reads a formula over the inputs that are numbers or dates.
func (u *setup) compile(key, text string) (*formula.Formula, error) {
	f, err := formula.Compile(text, u.schema.inputNames())
	if err != nil {
		return nil, fmt.Errorf("%s %w", key, err)
	}
	for _, c := range f.Columns {
		if in := u.schema.Inputs[c]; in.Kind == Categorical || in.Unused {
			return nil, fmt.Errorf("%s %q: %s is a category or is not in use, so has no number to compute with", key, text, in.Name)
		}
	}
	return f, nil
}

func (u *setup) bindMean() error {
	if u.spec.Mean == "" {
		return nil
	}
	f, err := u.compile("mean", u.spec.Mean)
	if err != nil {
		return err
	}
	if u.spec.logged() {
		f = f.Log()
	}
	u.prior.Mean = f
	return nil
}

func (u *setup) bindTrend() error {
	word := u.spec.Trend.word()
	if word == "constant" || word == "linear" {
		u.prior.Trend = append(u.prior.Trend, problem.Constant{})
	}
	for c, in := range u.schema.Inputs {
		if word == "linear" && !in.Unused && in.Kind != Categorical {
			u.prior.Trend = append(u.prior.Trend, problem.Linear{Column: c, Center: in.Center, Scale: in.Scale})
		}
	}
	for i := 0; word == "" && i < len(u.spec.Trend); i++ {
		f, err := u.compile("trend", u.spec.Trend[i])
		if err != nil {
			return err
		}
		u.prior.Trend = append(u.prior.Trend, f)
	}
	return nil
}

// mostDensityRows bounds the cost of the density at each point.
const mostDensityRows = 20_000

func (u *setup) bindDensity(rows kernel.Points, count int) error {
	if rows.Len == 0 {
		return errors.New("density needs rows of data")
	}
	given, err := u.blueprint(nil).spread("density width", u.spec.Density.Width, u.dims)
	if err != nil {
		return err
	}
	var (
		axes   []kernel.Axis
		widths []float64
	)
	for d, dim := range u.dims {
		if given[d].IsZero() && dim.Kind == Categorical {
			given[d] = Fixed(1)
		} else if given[d].IsZero() {
			given[d] = Fixed(cmp.Or(dim.Max-dim.Min, 1))
		}
		if err := cmp.Or(given[d].check("density width", false), refuse(!given[d].Fixed, "density width is not learned; give a number, or leave it out")); err != nil {
			return err
		}
		axes, widths = append(axes, dim.axes...), append(widths, slices.Repeat([]float64{given[d].Value}, len(dim.axes))...)
	}
	u.spec.Density = &Density{byInput(u.dims, func(d int) float64 { return given[d].Value })}
	u.densityRows = functional.Gather(rows, problem.Spaced(problem.Span(0, rows.Len), mostDensityRows))
	placed := u.densityRows
	u.densityCount = count
	if u.prior.Sphere != nil {
		placed = u.prior.Sphere.Place(placed)
	}
	u.prior.Density = problem.NewDensity(placed, float64(count)/float64(placed.Len), axes, widths, len(u.dims))
	return nil
}

// checkSmooth refuses functionals that take a derivative which a kernel's functions do not have.
func checkSmooth(k kernel.Kernel, set functional.Set) error {
	for _, part := range set.Parts {
		if derivative := part.Points.Derivative; !k.Differentiable(derivative) {
			what, remedy := "a slope", "nu: 1.5 or 2.5"
			if len(derivative) == 2 {
				what, remedy = "a second derivative", "nu: 2.5"
			}
			return fmt.Errorf("the kernel is too rough for its functions to have %s; fit with matern %s, with gaussian, or with an operator of higher order", what, remedy)
		}
	}
	return nil
}

// outside returns the first functional with a point outside an operator's box, with the cause, or -1.
func (u *setup) outside(set functional.Set) (int, string) {
	for _, leaf := range u.spec.Kernel.leaves() {
		for _, name := range sortedKeys(leaf.Box) {
			box, c := leaf.Box[name], names.Index(name, u.schema.inputNames())
			for p := 0; c >= 0 && !u.schema.Inputs[c].Unused && p < len(set.Parts); p++ {
				x := set.Parts[p].Points.Column(c)
				if t := slices.IndexFunc(x, func(v float64) bool { return v < box[0] || v > box[1] }); t >= 0 {
					owner, _ := set.Parts[p].Term(t)
					return owner, fmt.Sprintf("%s = %g is outside the kernel's box [%g, %g]", name, x[t], box[0], box[1])
				}
			}
		}
	}
	return -1, ""
}

// quantities applies the prior to functionals. place names one of them for an error.
func (u *setup) quantities(set functional.Set, place func(i int, cause string) error) (problem.Quantities, error) {
	if i, cause := u.outside(set); i >= 0 {
		return problem.Quantities{}, place(i, cause)
	}
	q := u.prior.Quantities(set)
	if i, inMean := q.NotFinite(); inMean && u.spec.logged() {
		return q, place(i, fmt.Sprintf("mean %q is not a finite number above 0 there, as transform: log needs", u.spec.Mean))
	} else if inMean {
		return q, place(i, fmt.Sprintf("mean %q is not finite there", u.spec.Mean))
	} else if i >= 0 {
		return q, place(i, "a term of the trend is not finite there")
	}
	return q, nil
}
