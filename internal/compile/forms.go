package compile

import (
	"slices"

	"github.com/kernfit/kernfit/spec"
)

// smoothness lists the choices of nu.
var smoothness = []float64{1.5, 2.5, 0.5}

// Forms lists a kernel with each choice of the nu that it leaves out. The first
// two kernels that do so choose apart, and any others follow the second.
func Forms(k *spec.Kernel) (forms []spec.Kernel) {
	settled := func(leaf *spec.Kernel) bool { return leaf.Family != "matern" || leaf.Nu != 0 }
	open := func(k *spec.Kernel) []*spec.Kernel {
		return slices.DeleteFunc(k.Leaves(), settled)
	}
	for choice := range []int{1, 3, 9}[min(len(open(k)), 2)] {
		chosen := k.Clone()
		for i, leaf := range open(&chosen) {
			leaf.Nu = smoothness[[]int{choice % 3, choice / 3}[min(i, 1)]]
		}
		forms = append(forms, chosen)
	}
	return forms
}
