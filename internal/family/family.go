// Package family lists the kinds of kernel that a spec can name, with the keys that each takes.
package family

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/kernel"
)

// Family is a kind of kernel.
type Family struct {
	keys string // those it takes beside inputs and variance
	// Build returns the kernel at a variance and lengths of 1.
	Build func(Form) (kernel.Kernel, error)
}

// Form is what is settled of a kernel before its parameters are. The slices have an element for each axis.
type Form struct {
	Axes          []kernel.Axis
	Center        []float64
	Box           [][2]float64
	Knots         [][]float64
	Nu            float64
	Degree, Order int
}

func plain(keys string, build func([]kernel.Axis) kernel.Kernel) Family {
	return Family{keys, func(f Form) (kernel.Kernel, error) { return build(f.Axes), nil }}
}

var (
	mutex    sync.RWMutex
	families = map[string]Family{
		"gaussian":           plain("length rho", kernel.Gaussian),
		"rational_quadratic": plain("length alpha", kernel.RationalQuadratic),
		"periodic":           plain("length period", kernel.Periodic),
		"blend":              plain("length variances", kernel.Blend),
		"additive": {"length knots", func(f Form) (kernel.Kernel, error) {
			return kernel.Additive(f.Knots, f.Axes), nil
		}},
		"thin_plate": plain("length", kernel.ThinPlate),
		"cubic":      plain("length", kernel.Cubic),
		"matern": {"length nu", func(f Form) (kernel.Kernel, error) {
			if f.Nu == 0 {
				return nil, errors.New("nu is not given")
			}
			return kernel.Matern(int(f.Nu), f.Axes), nil
		}},
		"spherical": {"length", func(f Form) (kernel.Kernel, error) {
			if len(f.Axes) > 3 {
				return nil, fmt.Errorf("it is a covariance on at most 3 inputs, not %d; "+
					"list them under inputs, or use matern", len(f.Axes))
			}
			return kernel.Spherical(f.Axes), nil
		}},
		"linear": {"length center", func(f Form) (kernel.Kernel, error) {
			return kernel.Linear(f.Center, f.Axes), nil
		}},
		"polynomial": {"length center degree offset", func(f Form) (kernel.Kernel, error) {
			return kernel.Polynomial(f.Degree, f.Center, f.Axes), nil
		}},
		"operator": {"order weights box", func(f Form) (kernel.Kernel, error) {
			return kernel.Operator(f.Order, f.Box, f.Axes)
		}},
	}
)

// Register adds a program's own family. It reports false if the name is taken.
func Register(name string, build func(axes []kernel.Axis) kernel.Kernel) bool {
	mutex.Lock()
	defer mutex.Unlock()
	if _, taken := families[name]; taken || name == "sum" || name == "product" {
		return false
	}
	families[name] = plain("length parameters", build)
	return true
}

// Find returns a family, or an error that names the nearest one.
func Find(name string) (Family, error) {
	mutex.RLock()
	defer mutex.RUnlock()
	f, ok := families[name]
	if !ok {
		known := append(slices.Sorted(maps.Keys(families)), "sum", "product")
		return f, fmt.Errorf("there is no kernel %q; %s", name, names.Hint(name, known))
	}
	return f, nil
}

// Keys lists all that a spec can say of the family.
func (f Family) Keys() []string { return strings.Fields("inputs variance " + f.keys) }

// Takes reports whether the family has a key.
func (f Family) Takes(key string) bool { return slices.Contains(f.Keys(), key) }
