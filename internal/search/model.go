package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/acquire"
	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/space"
)

// Query asks for a function's value at each point, then for its slope at the last point along some coordinates.
type Query struct {
	Points [][]float64
	Along  []int
}

// Model is the posterior of a function.
type Model interface {
	// Predict returns means and, if asked, variances. Where there is none, the mean is NaN and the variance 0.
	Predict(q Query, withVariance bool) (means, variances []float64, err error)
	// Covariance returns the joint covariance of quantities that have a mean.
	Covariance(q Query) (dense.Matrix, error)
	// Smooth reports whether the function has a slope along each of some coordinates.
	Smooth(along []int) bool
}

// belief is a model as it would be once some pending points are measured. Results are taken to come out as
// predicted, which leaves the mean as it is and takes away variance around them.
type belief struct {
	Model
	pending [][]float64
	noise   float64 // the variance of those measurements
	// leastSD keeps a variance that is lost to rounding from reading as certainty.
	leastSD float64
}

func (b belief) normal(mean, variance float64) acquire.Normal {
	return acquire.Normal{Mean: mean, SD: max(math.Sqrt(max(variance, 0)), b.leastSD)}
}

// at returns the belief at each point.
func (b belief) at(points [][]float64) ([]acquire.Normal, error) {
	means, variances, err := b.Predict(Query{Points: points}, len(b.pending) == 0)
	if err != nil {
		return nil, err
	}
	if len(b.pending) > 0 {
		variances = make([]float64, len(points))
		if err := b.condition(variances, points, means); err != nil {
			return nil, err
		}
	}
	normals := make([]acquire.Normal, len(points))
	for i := range normals {
		normals[i] = b.normal(means[i], variances[i])
	}
	return normals, nil
}

// condition sets the variance of each point that has a mean, given the pending ones.
func (b belief) condition(variances []float64, points [][]float64, means []float64) error {
	var defined []int
	for i, mean := range means {
		if !math.IsNaN(mean) {
			defined = append(defined, i)
		}
	}
	// A joint covariance costs the square of its size, and only its first rows and its diagonal are needed.
	known := len(b.pending)
	for index := range slices.Chunk(defined, max(24, 2*known)) {
		joint := slices.Clone(b.pending)
		for _, i := range index {
			joint = append(joint, points[i])
		}
		covariance, err := b.Covariance(Query{Points: joint})
		if err != nil {
			return err
		}
		pivots := eliminate(covariance, known, b.noise)
		for k, i := range index {
			variances[i] = conditional(covariance, pivots, known+k, known+k)
		}
	}
	return nil
}

// eliminate takes the first steps of Cholesky's method in place, with noise on those variables, and returns the rows
// that it used. It passes over a variable that those before it already determine.
func eliminate(covariance dense.Matrix, known int, noise float64) (pivots []int) {
	prior := make([]float64, known)
	for k := range prior {
		covariance.Row(k)[k] += noise
		prior[k] = covariance.At(k, k)
	}
	for k := range known {
		row := covariance.Row(k)
		if row[k] <= 1e-8*math.Abs(prior[k]) {
			continue
		}
		pivots = append(pivots, k)
		for i := k + 1; i < known; i++ {
			floats.AddScaled(covariance.Row(i), -row[i]/row[k], row)
		}
	}
	return pivots
}

// conditional returns the covariance of two later variables, given those that were eliminated.
func conditional(covariance dense.Matrix, pivots []int, i, j int) float64 {
	value := covariance.At(i, j)
	for _, k := range pivots {
		row := covariance.Row(k)
		value -= row[i] / row[k] * row[j]
	}
	return value
}

// slopes returns the slopes of the mean and the variance at a point, along some coordinates. They are exact if the
// model has them, since the slope of the variance of f is twice the covariance of f with its slope.
func (b belief) slopes(s space.Space, x []float64, along []int) (ofMean, ofVariance []float64, err error) {
	if !b.Smooth(along) {
		return b.differences(s, x, along)
	}
	means, _, err := b.Predict(Query{[][]float64{x}, along}, false)
	if err != nil {
		return nil, nil, err
	}
	if floats.HasNaN(means) {
		return b.differences(s, x, along)
	}
	ofMean, ofVariance = means[1:], make([]float64, len(along))
	// The covariances of slopes with each other are not needed, so only a few slopes are asked for at a time.
	known, points := len(b.pending), append(slices.Clone(b.pending), x)
	chunk := 4 + known/4
	for from := 0; from < len(along); from += chunk {
		some := along[from:min(from+chunk, len(along))]
		covariance, err := b.Covariance(Query{points, some})
		if err != nil {
			return nil, nil, err
		}
		pivots := eliminate(covariance, known, b.noise)
		for i := range some {
			ofVariance[from+i] = 2 * conditional(covariance, pivots, known, known+1+i)
		}
	}
	return ofMean, ofVariance, nil
}

// differences stands in for slopes where the function is rough. It takes one side where the other has no prediction.
func (b belief) differences(s space.Space, x []float64, along []int) (ofMean, ofVariance []float64, err error) {
	const share = 1e-5 // of a range
	points := [][]float64{x}
	for _, c := range along {
		for _, side := range []float64{-share, share} {
			axis, moved := s.Axes[c], slices.Clone(x)
			moved[c] = min(max(x[c]+side*axis.Stretch(x[c]), axis.Low), axis.High)
			points = append(points, moved)
		}
	}
	normals, err := b.at(points)
	if err != nil {
		return nil, nil, err
	}
	defined := func(i int) int {
		if math.IsNaN(normals[i].Mean) {
			return 0
		}
		return i
	}
	ofMean, ofVariance = make([]float64, len(along)), make([]float64, len(along))
	for i, c := range along {
		below, above := defined(1+2*i), defined(2+2*i)
		if width := points[above][c] - points[below][c]; width > 0 {
			low, high := normals[below], normals[above]
			ofMean[i], ofVariance[i] = (high.Mean-low.Mean)/width, (high.SD-low.SD)*(high.SD+low.SD)/width
		}
	}
	return ofMean, ofVariance, nil
}
