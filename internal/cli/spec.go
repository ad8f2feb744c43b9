package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/names"
	"github.com/kernfit/kernfit/internal/table"
)

// specFlags are the keys of a spec that are flags too. A flag overrides the file.
type specFlags struct {
	path, kernel, noise, gamma, solver string
	targets, inputs, ignore            []string
	centers                            int
}

// withTargets gives a spec the targets of the flags. Commas part several, unless the whole is a heading.
func (f *specFlags) withTargets(spec kernfit.Spec, headings []string) kernfit.Spec {
	var targets []string
	for _, flag := range f.targets {
		if names.Index(flag, headings) >= 0 {
			targets = append(targets, flag)
			continue
		}
		for name := range strings.SplitSeq(flag, ",") {
			targets = append(targets, strings.TrimSpace(name))
		}
	}
	if len(targets) == 1 {
		if own, ok := spec.Each[targets[0]]; ok {
			spec = own
		}
		spec.Target, spec.Targets, spec.Each = targets[0], nil, nil
	} else if len(targets) > 1 {
		spec.Target, spec.Targets = "", targets
	}
	return spec
}

// spec reads the spec file, with any covariance that it names, and applies the flags.
func (f *specFlags) spec() (spec kernfit.Spec, covariancePaths []string, err error) {
	if f.path != "" {
		file, err := os.Open(f.path)
		if err != nil {
			return spec, nil, err
		}
		defer file.Close()
		if spec, err = kernfit.ReadSpec(file); err != nil {
			return spec, nil, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	if err := everySpec(&spec, f.override); err != nil {
		return spec, nil, err
	}
	covariancePaths, err = readCovariances(&spec, filepath.Dir(f.path))
	return spec, covariancePaths, err
}

func (f *specFlags) override(spec *kernfit.Spec) error {
	parse := func(key, value string) (kernfit.Spec, error) {
		part, err := kernfit.ReadSpec(strings.NewReader(key + ":\n  " + strings.ReplaceAll(value, "\n", "\n  ")))
		if wrong, ok := errors.AsType[*kernfit.SpecError](err); ok {
			return part, usagef("--%s %s: %s", key, value, wrong.Cause)
		}
		return part, err
	}
	if f.noise != "" && f.gamma != "" {
		return usagef("--gamma stands in place of --noise; give only one")
	}
	if f.noise != "" || f.gamma != "" {
		spec.Gamma, spec.Noise = nil, kernfit.Noise{Group: spec.Noise.Group, Distribution: spec.Noise.Distribution}
	}
	if f.noise != "" {
		part, err := parse("noise", f.noise)
		if err != nil {
			return err
		}
		part.Noise.Group = cmp.Or(part.Noise.Group, spec.Noise.Group)
		part.Noise.Distribution = cmp.Or(part.Noise.Distribution, spec.Noise.Distribution)
		spec.Noise = part.Noise
	}
	if f.gamma != "" {
		part, err := parse("gamma", f.gamma)
		if spec.Gamma = part.Gamma; err != nil {
			return err
		}
	}
	if f.kernel != "" {
		part, err := parse("kernel", f.kernel)
		if spec.Kernel = part.Kernel; err != nil {
			return err
		}
	}
	if f.inputs != nil {
		spec.Inputs = f.inputs
	}
	spec.Ignore = append(spec.Ignore, f.ignore...)
	if f.solver != "" && f.solver != spec.Solver {
		spec.Solver, spec.Centers, spec.Neighbors = f.solver, 0, 0
	}
	if f.centers != 0 {
		spec.Centers = f.centers
	}
	return nil
}

// everySpec calls a function on a spec, and then on each one that it holds for a target of its own.
func everySpec(spec *kernfit.Spec, do func(*kernfit.Spec) error) error {
	if err := do(spec); err != nil {
		return err
	}
	for _, target := range slices.Sorted(maps.Keys(spec.Each)) {
		own := spec.Each[target]
		if err := do(&own); err != nil {
			return err
		}
		spec.Each[target] = own
	}
	return nil
}

// validateAlone passes over the specs under each. Whether they name targets is known only once the table is open.
func validateAlone(spec *kernfit.Spec) error {
	alone := *spec
	alone.Each = nil
	return alone.Validate()
}

// readCovariances reads the matrices that a spec names, and returns their paths.
func readCovariances(spec *kernfit.Spec, folder string) (paths []string, err error) {
	err = everySpec(spec, func(one *kernfit.Spec) error {
		path := one.Noise.CovarianceFile
		if path == "" {
			return nil
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		rows, err := table.ReadMatrix(path)
		if err != nil {
			return err
		}
		paths, one.Noise.Covariance = append(paths, path), mat.NewDense(len(rows), len(rows), slices.Concat(rows...))
		return nil
	})
	return paths, err
}
