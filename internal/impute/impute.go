// Package impute fills in blank inputs from the others of their row, and says how
// far they could be from that. It takes the inputs' normal scores to be jointly
// Gaussian, so that no scale matters and every value lies within the data.
package impute

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// Imputer is the distribution of some columns. It is safe for concurrent use.
type Imputer struct {
	columns   []int
	marginals []marginal
	waves     []Wave
	// precision is the inverse covariance of the scores, or nil if they are taken as independent.
	precision *mat.SymDense
}

// Wave is a cycle in a column, such as the day in a date. The other columns may follow its phase.
type Wave struct {
	Column int
	Period float64
}

// mostRelated is the number of columns past which their covariance would cost too much, and be mostly chance.
const mostRelated = 300

// New learns the distribution of the listed columns of some rows, by expectation and maximization.
func New(rows kernel.Points, columns []int, waves ...Wave) *Imputer {
	im := &Imputer{columns: columns, waves: waves}
	for _, c := range columns {
		im.marginals = append(im.marginals, newMarginal(rows.Column(c)))
	}
	if len(columns) < 2 || len(columns) > mostRelated || rows.Len < 3 {
		return im
	}
	scores, rounds := dense.New(rows.Len, len(columns)+2*len(waves)), 1
	for i := range rows.Len {
		if copy(scores.Row(i), im.scores(rows, i)); slices.ContainsFunc(scores.Row(i), math.IsNaN) {
			rounds = 6
		}
	}
	for range rounds {
		im.precision = im.improve(scores)
	}
	return im
}

// improve returns the precision of some scores, given what the present one expects of their blanks.
func (im *Imputer) improve(scores dense.Matrix) *mat.SymDense {
	dim, n := scores.Cols, float64(scores.Rows)
	filled, sums := scores.Clone(), dense.New(dim, dim)
	for i := range scores.Rows {
		blanks, root := im.condition(filled.Row(i))
		for a, first := range blanks {
			for b, second := range blanks {
				sums.Row(first)[second] += mat.Dot(root.RowView(a), root.RowView(b))
			}
		}
	}
	dense.AddProduct(sums, 1, filled.T(), filled)
	// A few rows' worth of independence keeps the covariance invertible, and chance correlations small.
	prior := 1 + float64(dim)/4
	for c := range dim {
		sums.Row(c)[c] += prior
	}
	covariance := mat.NewSymDense(dim, sums.Data)
	covariance.ScaleSym(1/(n+prior), covariance)
	var (
		factor    mat.Cholesky
		precision mat.SymDense
	)
	if !factor.Factorize(covariance) || factor.InverseTo(&precision) != nil {
		return nil
	}
	return &precision
}

// scores returns those of point i: one for each column, then two for each wave.
func (im *Imputer) scores(p kernel.Points, i int) []float64 {
	scores := make([]float64, len(im.columns))
	for k, c := range im.columns {
		scores[k] = im.marginals[k].score(p.At(i, c))
	}
	for _, w := range im.waves {
		var sin, cos float64 // their means, if the column is blank
		if t := p.At(i, w.Column); !math.IsNaN(t) {
			sin, cos = math.Sincos(2 * math.Pi * t / w.Period)
		}
		scores = append(scores, math.Sqrt2*sin, math.Sqrt2*cos)
	}
	return scores
}

// condition replaces each NaN among some scores by its mean given the others. It
// lists those, and returns a matrix R such that R R' is their covariance.
func (im *Imputer) condition(scores []float64) (blanks []int, root *mat.Dense) {
	for k, score := range scores {
		if math.IsNaN(score) {
			blanks, scores[k] = append(blanks, k), 0
		}
	}
	if blanks == nil {
		return nil, nil
	}
	root = mat.NewDense(len(blanks), len(blanks), nil)
	if im.precision == nil {
		for b := range blanks {
			root.Set(b, b, 1)
		}
		return blanks, root
	}
	var (
		own     mat.SymDense
		factor  mat.Cholesky
		inverse mat.TriDense
		mean    mat.VecDense
	)
	own.SubsetSym(im.precision, blanks)
	factor.Factorize(&own) // it is a principal block of a well-conditioned matrix
	_ = inverse.InverseTri(factor.RawU())
	root.Copy(&inverse)
	pulls := mat.NewVecDense(len(blanks), nil)
	for b, k := range blanks {
		for other, score := range scores {
			pulls.SetVec(b, pulls.AtVec(b)-im.precision.At(k, other)*score)
		}
	}
	_ = factor.SolveVecTo(&mean, pulls)
	for b, k := range blanks {
		scores[k] = mean.AtVec(b)
	}
	return blanks, root
}

// Incomplete lists the points that have a blank.
func Incomplete(p kernel.Points) (index []int) {
	var lacking []bool
	for c := range p.Dim {
		for i, v := range p.Column(c) {
			if math.IsNaN(v) {
				if lacking == nil {
					lacking = make([]bool, p.Len)
				}
				lacking[i] = true
			}
		}
	}
	for i, lacks := range lacking {
		if lacks {
			index = append(index, i)
		}
	}
	return index
}

// Draws is the number of fillings that stand for a blank's spread.
const Draws = 12

// Fill replaces the blanks of point i by their medians given its other coordinates.
func (im *Imputer) Fill(p kernel.Points, i int) {
	scores := im.scores(p, i)
	blanks, _ := im.condition(scores)
	for _, k := range blanks {
		p.Column(im.columns[k])[i] = im.marginals[k].value(scores[k])
	}
}

// Scatter fills the blanks of Draws copies of one point, from the first on, so that they spread as the blanks could.
func (im *Imputer) Scatter(p kernel.Points, first int) {
	scores := im.scores(p, first)
	blanks, root := im.condition(scores)
	for b, k := range blanks {
		for d := range Draws {
			score := scores[k]
			for other := range blanks {
				score += root.At(b, other) * design[other%len(design)][d]
			}
			p.Column(im.columns[k])[first+d] = im.marginals[k].value(score)
		}
	}
}

// design holds uncorrelated variables of mean 0 and variance 1, as many as the draws have room for. They
// are Gram and Schmidt's from one stratified normal variable in several orders, and then from its size.
var design = func() (variables [Draws - 1][Draws]float64) {
	const prime = Draws + 1
	for k := range variables {
		v := variables[k][:]
		for d := range v {
			if v[d] = distuv.UnitNormal.Quantile((float64((d+1)*(k+1)%prime) - 0.5) / Draws); k >= Draws/2 {
				v[d] = math.Abs(v[d])
			}
		}
		floats.AddConst(-floats.Sum(v)/Draws, v)
		for _, earlier := range variables[:k] {
			floats.AddScaled(v, -floats.Dot(v, earlier[:])/Draws, earlier[:])
		}
		floats.Scale(1/stats.RMS(v), v)
	}
	return variables
}()

// marginal relates a column's distinct values to the normal scores of their mid-ranks.
type marginal struct{ values, scores []float64 }

func newMarginal(column []float64) (m marginal) {
	sorted := stats.Sorted(slices.DeleteFunc(slices.Clone(column), math.IsNaN))
	for first := 0; first < len(sorted); {
		end := first + sort.Search(len(sorted)-first, func(i int) bool { return sorted[first+i] > sorted[first] })
		m.values = append(m.values, sorted[first])
		m.scores = append(m.scores, distuv.UnitNormal.Quantile(float64(first+end)/float64(2*len(sorted))))
		first = end
	}
	if len(sorted) == 0 {
		return marginal{[]float64{0}, []float64{0}}
	}
	return m
}

func (m marginal) score(v float64) float64 { return stats.Interpolate(m.values, m.scores, v) }
func (m marginal) value(z float64) float64 { return stats.Interpolate(m.scores, m.values, z) }
