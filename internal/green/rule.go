package green

import (
	"math"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// The trapezoid rule in log t, at this step, is the exact kernel of a spectrum
	// within 2 |Gamma(1 + 2 pi i/step)| = 1.2e-13 of the true one at every frequency.
	step = 0.3
	// firstLogT is where exp(-t) has vanished.
	firstLogT     = 3.6
	maxGaussNodes = 48
	// The mass at least halves with each octave. Half of them allow for a box
	// that is far smaller than the lengths.
	maxOctaves = 128
)

// measure is t^(exponent - 1) exp(-t) dt, times a constant, on the nodes of the
// trapezoid rule. These run down in t, and so up in the rate r = t^(-1/power).
type measure struct {
	power, exponent float64
	logScale        float64
	perOctave       int // the number of nodes over which the rate doubles
	octaves         [maxOctaves]atomic.Pointer[octave]
}

// node is a term of a quadrature rule.
type node struct {
	rate, weight float64
	logRate      float64 // to base 2
}

func newNode(rate, weight float64) node { return node{rate, weight, math.Log2(rate)} }

// newMeasure includes the factor r^derivatives that differentiating brings out.
func newMeasure(order, dim, derivatives int) *measure {
	power := float64(2 * order)
	return &measure{
		power: power, exponent: 1 - float64(dim+derivatives)/power,
		logScale:  math.Log(step / math.Gamma(1-float64(dim)/power)),
		perOctave: int(math.Ceil(power * math.Ln2 / step)),
	}
}

func logT(j int) float64 { return firstLogT - step*float64(j) }

func (m *measure) rate(j int) float64 { return math.Exp(-logT(j) / m.power) }

func (m *measure) node(j int) node {
	return newNode(m.rate(j), math.Exp(m.logScale+m.exponent*logT(j)-math.Exp(logT(j))))
}

// tail bounds the mass from node j on.
func (m *measure) tail(j int) float64 {
	return math.Exp(m.logScale+m.exponent*min(logT(j), 0)) * (max(logT(j), 0)/step - 1/math.Expm1(-m.exponent*step))
}

// octave is a run of trapezoid nodes, with the Gauss rules in r that can stand in for it.
type octave struct {
	nodes []node
	mass  float64
	// The Jacobi matrix of the polynomials that are orthogonal on the nodes.
	diagonal, beside []float64
	jacobi           sync.Once
	rules            [maxGaussNodes]atomic.Pointer[[]node]
}

func (m *measure) octave(index int) *octave {
	return lazily(&m.octaves[index], func() *octave {
		o := &octave{nodes: make([]node, m.perOctave)}
		for j := range o.nodes {
			o.nodes[j] = m.node(index*m.perOctave + j)
			o.mass += o.nodes[j].weight
		}
		return o
	})
}

// lanczos finds the Jacobi matrix.
func (o *octave) lanczos() {
	rates, q := make([]float64, len(o.nodes)), make([]float64, len(o.nodes))
	for j, n := range o.nodes {
		rates[j], q[j] = n.rate, math.Sqrt(n.weight)
	}
	var basis [][]float64
	for norm := math.Sqrt(o.mass); norm > 0 && len(basis) < min(len(rates)-1, maxGaussNodes); {
		floats.Scale(1/norm, q)
		basis = append(basis, q)
		next := floats.MulTo(make([]float64, len(q)), rates, q)
		o.diagonal = append(o.diagonal, floats.Dot(next, q))
		for range 2 {
			for _, earlier := range basis {
				floats.AddScaled(next, -floats.Dot(next, earlier), earlier)
			}
		}
		q, norm = next, floats.Norm(next, 2)
		o.beside = append(o.beside, norm)
	}
}

// gauss returns the rule of n nodes, by the method of Golub and Welsch.
func (o *octave) gauss(n int) []node {
	return *lazily(&o.rules[n-1], func() *[]node {
		jacobi := mat.NewSymDense(n, nil)
		for i := range n {
			jacobi.SetSym(i, i, o.diagonal[i])
			if i > 0 {
				jacobi.SetSym(i-1, i, o.beside[i-1])
			}
		}
		var eigen mat.EigenSym
		if !eigen.Factorize(jacobi, true) {
			return &o.nodes
		}
		var vectors mat.Dense
		eigen.VectorsTo(&vectors)
		rule := make([]node, n)
		for i, rate := range eigen.Values(nil) {
			rule[i] = newNode(rate, o.mass*vectors.At(0, i)*vectors.At(0, i))
		}
		return &rule
	})
}

// rule returns the fewest nodes that integrate prod_i psi(r d_i) within tolerance,
// given bounds on the squared length of d and on the sum of its sizes.
//
// A Gauss rule errs by the squared norm of its monic polynomial, times a
// derivative of order 2n over (2n)!. That derivative is at most the mean of
// (d'w)^2n, which is below both a Gaussian's moment and Minkowski's bound.
func (o *octave) rule(f *factor, squared, sum, tolerance float64) []node {
	o.jacobi.Do(o.lanczos)
	gaussian, minkowski := o.mass, o.mass
	for i, beside := range o.beside {
		twice := float64(2*i + 2)
		gaussian *= beside * beside * squared * f.moments[0] / twice
		minkowski *= beside * beside * sum * sum / (twice * (twice - 1))
		if min(gaussian, minkowski*f.moments[i]) <= tolerance {
			return o.gauss(i + 1)
		}
	}
	return o.nodes
}
