package search

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/dense"
)

// distinct is the least distance between two experiments of one batch.
const distinct = 1e-3

// Explore returns the next experiments, each of the greatest expected improvement
// if those before it come out as predicted. There are fewer than count only if
// the space has no more distinct points. It reports the share that is done.
func (t *Task) Explore(count int, report func(done float64)) (pending [][]float64, err error) {
	o, starts := t.begin()
	// The result to improve on is the prediction at the best row, which noise flatters less than its measurement.
	lowerBound := t.scoring(true, func(mean, variance float64) float64 { return t.merit(mean) - math.Sqrt(variance) })
	known, err := lowerBound.try(starts)
	latest := bestOf(known)
	if err == nil && !latest.scored() {
		latest, err = o.maximize(lowerBound, nil)
	}
	choose := o.maximize
	for record := math.Inf(-1); err == nil && len(pending) < count; report(float64(len(pending)) / float64(count)) {
		var means []float64
		if means, _, err = t.Model.Predict([][]float64{latest.x}, false); err != nil {
			return nil, err
		}
		record = max(record, t.merit(means[0]))
		// A large model cannot afford the covariances that climbing would take.
		if len(pending) == 1 && o.effort < 0.5 {
			if choose, err = o.shortlist(t.improvement(record, nil), starts, count); err != nil {
				return nil, err
			}
		}
		if latest, err = choose(t.improvement(record, pending), starts); errors.Is(err, ErrNowhere) && len(pending) > 0 {
			return pending, nil
		}
		if err == nil && len(pending) == 0 {
			latest.x, err = t.challenge(o, latest.x)
		}
		pending = append(pending, latest.x)
	}
	return pending, err
}

// improvement is the log of the expected gain in merit over a record.
func (t *Task) improvement(record float64, pending [][]float64) objective {
	return func(points [][]float64) ([]float64, error) {
		means, variances, err := t.given(pending, points)
		if err != nil {
			return nil, err
		}
		for i, mean := range means {
			sd := max(math.Sqrt(max(variances[i], 0)), 1e-9*t.Spread)
			gain := math.Log(sd) + logWorth(sd*sd, t.Noise)
			switch {
			case slices.ContainsFunc(pending, func(x []float64) bool { return t.Space.distance(x, points[i]) < distinct }):
				means[i] = math.NaN()
			case t.Sign == 0:
				means[i] = gain + logApproach((mean-t.Value)/sd, max(-record, tolerance*t.Spread)/sd)
			default:
				means[i] = gain + logImprovement((t.merit(mean)-record)/sd)
			}
		}
		return means, nil
	}
}

// given returns the means at some points, and their variances once the function is known at the pending ones.
func (t *Task) given(pending, points [][]float64) (means, variances []float64, err error) {
	if means, variances, err = t.Model.Predict(points, len(pending) == 0); err != nil || len(pending) == 0 {
		return means, variances, err
	}
	var defined []int
	for i, mean := range means {
		if !math.IsNaN(mean) {
			defined = append(defined, i)
		}
	}
	// A joint covariance costs the square of its size, and only its first rows and its diagonal are needed.
	variances = make([]float64, len(points))
	for index := range slices.Chunk(defined, max(96-len(pending), 2*len(pending))) {
		joint := slices.Clone(pending)
		for _, i := range index {
			joint = append(joint, points[i])
		}
		covariance, err := t.Model.Covariance(joint)
		if err != nil {
			return nil, nil, err
		}
		for k, variance := range condition(covariance, len(pending)) {
			variances[index[k]] = variance
		}
	}
	return means, variances, nil
}

// condition returns the variances of the later variables given the first few, by
// steps of Cholesky's method that overwrite the matrix. It passes over a variable
// that those before it already determine.
func condition(covariance dense.Matrix, known int) []float64 {
	variances := make([]float64, covariance.Rows)
	for i := range variances {
		variances[i] = covariance.At(i, i)
	}
	prior := slices.Clone(variances[:known])
	for k := range known {
		row := covariance.Row(k)
		if row[k] <= 1e-8*math.Abs(prior[k]) {
			continue
		}
		for i := k + 1; i < len(row); i++ {
			if variances[i] -= row[i] / row[k] * row[i]; i < known {
				floats.AddScaled(covariance.Row(i), -row[i]/row[k], row)
			}
		}
	}
	return variances[known:]
}
