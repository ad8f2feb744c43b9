package kernfit

import (
	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/family"
	"github.com/kernfit/kernfit/internal/formula"
	"github.com/kernfit/kernfit/kernel"
)

// RegisterKernel lets a Spec name a kernel of the program's own, which is then
// learned, differentiated and saved like any other. A program that loads such a
// model registers it too. It is an error to take a name twice.
func RegisterKernel(name string, build func(axes []kernel.Axis) kernel.Kernel) error {
	if build == nil || !family.Register(name, build) {
		return fault.Argument("cannot register the kernel %q: the name is taken, or there is no function", name)
	}
	return nil
}

// RegisterFunction lets formulas call a Go function, so that a prior model can be
// any code: with "plant" registered, Mean can be "plant(temperature, pressure)".
// The function must be safe for concurrent use. A program that loads such a model
// registers it too. It is an error to take a name twice.
func RegisterFunction(name string, f func(args ...float64) float64) error {
	if f == nil || !formula.Register(name, f) {
		return fault.Argument("cannot register the function %q: the name is taken, or there is no function", name)
	}
	return nil
}
