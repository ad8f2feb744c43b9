package inputmap

import (
	"math"

	"github.com/kernfit/kernfit/internal/dense"
	"github.com/kernfit/kernfit/kernel"
)

// Circle winds a column of degrees onto a circle of circumference 360, so that short chords are in degrees too.
type Circle struct{ Column int }

// Reads implements Map.
func (c Circle) Reads() []int { return []int{c.Column} }

// Width implements Map.
func (Circle) Width() int { return 2 }

// Evaluate implements Map. Each derivative turns the angle on by 90 degrees.
func (c Circle) Evaluate(dst dense.Matrix, p kernel.Points) {
	order := float64(len(p.Derivative))
	radius := math.Pow(degree, order-1)
	for i, angle := range p.Column(c.Column) {
		sin, cos := math.Sincos((math.Remainder(angle, 360) + 90*order) * degree)
		dst.Row(0)[i], dst.Row(1)[i] = radius*cos, radius*sin
	}
}
