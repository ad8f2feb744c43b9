package solve

import (
	"slices"

	"github.com/kernfit/kernfit/internal/dense"
)

// Whiten returns what the trend leaves of some values, in coordinates where their errors are independent and of
// variance 1. Its squared norm is v' A v.
func (d *Direct) Whiten(values []float64) []float64 {
	white := d.factor.whitenRows(dense.Vector(slices.Clone(values))).Row(0)
	project(white, d.white.View(1, 0, d.white.Rows-1, d.white.Cols))
	return white
}
