package kernfit

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/kernel"
)

// family is a kind of kernel that a spec can name.
type family struct {
	keys  string // those it takes beside inputs and variance
	build func(k *Kernel, on layout) (kernel.Kernel, error)
}

// layout is where a kernel reads its points, axis by axis.
type layout struct {
	axes   []kernel.Axis
	center []float64
	box    [][2]float64
}

func plain(keys string, build func([]kernel.Axis) kernel.Kernel) family {
	return family{keys, func(_ *Kernel, on layout) (kernel.Kernel, error) { return build(on.axes), nil }}
}

var (
	familyMutex sync.RWMutex
	families    = map[string]family{
		"gaussian":           plain("length rho", kernel.Gaussian),
		"rational_quadratic": plain("length alpha", kernel.RationalQuadratic),
		"periodic":           plain("length period", kernel.Periodic),
		"thin_plate":         plain("length", kernel.ThinPlate),
		"cubic":              plain("length", kernel.Cubic),
		"matern": {"length nu", func(k *Kernel, on layout) (kernel.Kernel, error) {
			return kernel.Matern(int(k.Nu), on.axes), nil
		}},
		"spherical": {"length", func(_ *Kernel, on layout) (kernel.Kernel, error) {
			return kernel.Spherical(on.axes), refuse(len(on.axes) > 3, "it is a covariance on at most 3 inputs, not %d; list them under inputs, or use matern", len(on.axes))
		}},
		"linear": {"length center", func(_ *Kernel, on layout) (kernel.Kernel, error) {
			return kernel.Linear(on.center, on.axes), nil
		}},
		"polynomial": {"length center degree offset", func(k *Kernel, on layout) (kernel.Kernel, error) {
			return kernel.Polynomial(k.Degree, on.center, on.axes), nil
		}},
		"operator": {"order weights box", func(k *Kernel, on layout) (kernel.Kernel, error) {
			return kernel.Operator(k.Order, on.box, on.axes)
		}},
	}
)

// RegisterKernel lets a Spec name a kernel of the program's own, which is then
// learned, differentiated and saved like any other. A program that loads such a
// model registers it too. It is an error to take a name twice.
func RegisterKernel(name string, build func(axes []kernel.Axis) kernel.Kernel) error {
	familyMutex.Lock()
	defer familyMutex.Unlock()
	if _, taken := families[name]; taken || (&Kernel{Family: name}).combines() || build == nil {
		return fmt.Errorf("cannot register the kernel %q: the name is taken, or there is no function", name)
	}
	families[name] = plain("length parameters", build)
	return nil
}

// RegisterFunction lets formulas call a Go function, so that a prior model can be
// any code: with "plant" registered, Mean can be "plant(temperature, pressure)".
// The function must be safe for concurrent use. A program that loads such a model
// registers it too. It is an error to take a name twice.
func RegisterFunction(name string, f func(args ...float64) float64) error {
	return refuse(f == nil || !formula.Register(name, f), "cannot register the function %q: the name is taken, or there is no function", name)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func findFamily(name string) (family, error) {
	familyMutex.RLock()
	defer familyMutex.RUnlock()
	f, ok := families[name]
	if !ok {
		return f, fmt.Errorf("there is no kernel %q; %s", name, names.Hint(name, append(sortedKeys(families), "sum", "product")))
	}
	return f, nil
}

func (f family) allKeys() []string { return strings.Fields("inputs variance " + f.keys) }

func (f family) takes(key string) bool { return slices.Contains(f.allKeys(), key) }

func (f family) lacks(name, key string) error {
	return fmt.Errorf("the %s kernel has no %s; %s", name, key, names.Hint(key, f.allKeys()))
}

// checkFamily refuses a setting that the kernel's family does not have, or lacks.
func (k *Kernel) checkFamily() error {
	f, err := findFamily(k.Family)
	if err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(*k).Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key != "-" && !value.IsZero() && !f.takes(key) {
			return f.lacks(k.Family, key)
		}
	}
	return cmp.Or(
		refuse(!slices.Contains([]float64{0, 0.5, 1.5, 2.5}, k.Nu), "matern nu is %g; write 0.5, 1.5 or 2.5, or use gaussian for a smoother function", k.Nu),
		refuse(f.takes("degree") && (k.Degree < 1 || k.Degree > 30), "the polynomial kernel needs a degree from 1 to 30"),
		refuse(f.takes("order") && k.Order < 1, "the operator kernel needs an order, above half its number of inputs"),
		refuse(!k.Rho.IsZero() && !k.Length.IsZero(), "rho stands in place of length; give only one"),
	)
}
