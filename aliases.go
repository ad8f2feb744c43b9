package kernfit

import (
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/result"
	"github.com/kernfit/kernfit/spec"
)

// What is known before the data are seen. Package [spec] describes each.
type (
	Spec         = spec.Spec
	Calibration  = spec.Calibration
	Density      = spec.Density
	Fact         = spec.Fact
	Gamma        = spec.Gamma
	Gradient     = spec.Gradient
	Group        = spec.Group
	Kernel       = spec.Kernel
	Measures     = spec.Measures
	Noise        = spec.Noise
	Number       = spec.Number
	Observation  = spec.Observation
	Parameter    = spec.Parameter
	PerInput     = spec.PerInput
	Quantity     = spec.Quantity
	Region       = spec.Region
	Related      = spec.Related
	Shape        = spec.Shape
	Sphere       = spec.Sphere
	Tails        = spec.Tails
	Term         = spec.Term
	Trend        = spec.Trend
	Warp         = spec.Warp
	Bounds       = spec.Bounds
	Rotation     = spec.Rotation
	NoiseFactor  = spec.NoiseFactor
	NoiseFactors = spec.NoiseFactors
	Draws        = spec.Draws
)

// ReadSpec reads a spec as YAML or JSON. An unknown key is an error.
func ReadSpec(r io.Reader) (Spec, error) { return spec.Read(r) }

// Fixed returns a number that is not learned.
func Fixed(value float64) Number { return spec.Fixed(value) }

// Tables. Package [frame] describes each.
type (
	Table  = frame.Table
	Column = frame.Column
	Data   = frame.Data
	Field  = frame.Field
	Input  = frame.Input
	Kind   = frame.Kind
	Mark   = frame.Mark
)

// The kinds of column.
const (
	Numeric     = frame.Numeric
	Categorical = frame.Categorical
	Temporal    = frame.Temporal
)

// What a target's number can stand for.
const (
	Exact  = frame.Exact
	Below  = frame.Below
	Above  = frame.Above
	Failed = frame.Failed
)

// Matrix returns a table with a row of x for each point. Its columns are named
// x1, x2 and so on, and y. To a fitted model, they stand for its inputs in order
// and for its target, whatever those are named. y may be nil for a table to predict at.
func Matrix(x mat.Matrix, y []float64) *Table { return frame.Matrix(x, y) }

// What a model answers. Package [result] describes each.
type (
	Prediction  = result.Prediction
	Importance  = result.Importance
	Coefficient = result.Coefficient
	Network     = result.Network
	PathPoint   = result.PathPoint
	Score       = result.Score
	Spectrum    = result.Spectrum
	Summary     = result.Summary
	Warnings    = result.Warnings
)

// The errors, for errors.As. Package [fault] describes each.
type (
	ArgumentError = fault.ArgumentError
	CellError     = fault.CellError
	ColumnError   = fault.ColumnError
	ConflictError = fault.ConflictError
	DataError     = fault.DataError
	MemoryError   = fault.MemoryError
	PartError     = fault.PartError
	SpecError     = fault.SpecError
)

// ErrDamaged reports a model file that is not as it was written.
var ErrDamaged = fault.ErrDamaged
