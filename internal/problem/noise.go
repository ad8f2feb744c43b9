package problem

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
)

// The levels of noise. Each is a variance.
const (
	Given      = iota // 1, for observations whose Factor is their variance, and for Covariance
	RowLevel          // of the data rows
	GroupLevel        // of the error that a batch shares
	SlopeLevel        // of the first column of slopes; the others follow
)

// Noise is the covariance S of the observations' errors.
type Noise struct {
	Levels []float64
	// Observation i has its own variance Factor[i] Levels[Class[i]], plus Extra[i] unless that is nil.
	Factor []float64
	Class  []int32
	Extra  []float64
	// Group holds each observation's batch, counted from 1, or is nil.
	Group []int32
	// Row holds each observation's row of Covariance, counted from 1, or is nil.
	Row        []int32
	Covariance dense.Matrix // with its diagonal moved to Factor
}

// Own returns the variance of the error that observation i shares with no batch.
func (n *Noise) Own(i int) float64 {
	if n.Extra == nil {
		return n.scaled(i)
	}
	return n.scaled(i) + n.Extra[i]*n.Levels[Given]
}

func (n *Noise) scaled(i int) float64 { return n.Factor[i] * n.Levels[n.Class[i]] }

// Variance returns element i of the diagonal.
func (n *Noise) Variance(i int) float64 {
	if n.Group != nil && n.Group[i] > 0 {
		return n.Own(i) + n.Levels[GroupLevel]
	}
	return n.Own(i)
}

// Independent reports whether S is diagonal.
func (n *Noise) Independent() bool { return n.Group == nil && n.Row == nil }

// addShared adds all of S but the Own variances to a block between two lists of observations.
func addShared(dst dense.Matrix, a *Noise, i int, b *Noise, j int) {
	if a.Independent() {
		return
	}
	for r := range dst.Rows {
		row := dst.Row(r)
		if a.Group != nil && a.Group[i+r] > 0 {
			group, variance := a.Group[i+r], a.Levels[GroupLevel]
			for c, other := range b.Group[j:][:len(row)] {
				if other == group {
					row[c] += variance
				}
			}
		}
		if a.Row != nil && a.Row[i+r] > 0 {
			from := a.Covariance.Row(int(a.Row[i+r]) - 1)
			for c, other := range b.Row[j:][:len(row)] {
				if other > 0 {
					row[c] += a.Levels[Given] * from[other-1]
				}
			}
		}
	}
}

// pullback adds the derivative of a block's weighted sum by each log level.
func (n *Noise) pullback(gradient []float64, weights dense.Matrix, i, j int) {
	for k := max(i, j); k < min(i+weights.Rows, j+weights.Cols); k++ {
		gradient[n.Class[k]] += weights.At(k-i, k-j) * n.scaled(k)
	}
	for r := 0; n.Group != nil && r < weights.Rows; r++ {
		group, sum := n.Group[i+r], 0.0
		for c, w := range weights.Row(r) {
			if n.Group[j+c] == group && group > 0 {
				sum += w
			}
		}
		gradient[GroupLevel] += sum * n.Levels[GroupLevel]
	}
}

func (n *Noise) subset(index []int) Noise {
	return Noise{
		n.Levels, Pick(n.Factor, index), Pick(n.Class, index), Pick(n.Extra, index),
		Pick(n.Group, index), Pick(n.Row, index), n.Covariance,
	}
}

func (n *Noise) slice(from, to int) Noise {
	return Noise{
		n.Levels, n.Factor[from:to], n.Class[from:to], cut(n.Extra, from, to),
		cut(n.Group, from, to), cut(n.Row, from, to), n.Covariance,
	}
}

func (n *Noise) concat(more *Noise) Noise {
	first, all := len(n.Class), len(n.Class)+len(more.Class)
	return Noise{
		n.Levels, slices.Concat(n.Factor, more.Factor), slices.Concat(n.Class, more.Class),
		join(n.Extra, more.Extra, first, all), join(n.Group, more.Group, first, all), join(n.Row, more.Row, first, all),
		n.Covariance,
	}
}

// join lists a and then, from position first on, b. One that is nil counts as zeros, and two stay nil.
func join[T any](a, b []T, first, all int) []T {
	if a == nil && b == nil {
		return nil
	}
	both := make([]T, all)
	copy(both, a)
	copy(both[first:], b)
	return both
}
