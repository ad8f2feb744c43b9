// Package modelfile reads and writes model files. The types here, with their JSON
// names and the names of the arrays, are the format: they change only with its version.
package modelfile

import (
	"fmt"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/archive"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/spec"
)

// version is that of the files which Save writes. Load reads it and all before it.
const version = 2

// manifest is model.json. It describes the first target itself, and lists any others.
type manifest struct {
	Version int `json:"format_version"`
	target
	More []target `json:"more_targets,omitempty"`
	// Followed holds the models that a target follows, but that are of no target themselves.
	Followed []target `json:"followed,omitempty"`
}

// target describes the model of one target.
type target struct {
	Spec    spec.Spec `json:"spec"`
	Inputs  []column  `json:"inputs"`
	Columns []column  `json:"columns"`
	// LineUnit is "line" or "row".
	LineUnit    string `json:"unit"`
	MatrixWidth int    `json:"matrix_width,omitempty"`

	Rows      int      `json:"rows"`
	Scale     float64  `json:"scale"`
	Relearned float64  `json:"relearned,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	Choices   []string `json:"choices,omitempty"`
	Pieces    []string `json:"parts,omitzero"`
	Sources   []source `json:"sources,omitempty"`
	// Given is the spec before any learning.
	Given *spec.Spec `json:"given_spec,omitempty"`
	// ReferenceRows is the number of rows that the array reference_rows stands for.
	ReferenceRows int `json:"density_rows,omitempty"`
	// RowRule and FactRule say how means are taken. With no FactRule, each fact has a rule that adapts to it.
	RowRule   rule    `json:"row_rule,omitzero"`
	FactRule  rule    `json:"fact_rule,omitzero"`
	FactError float64 `json:"fact_error,omitempty"`

	archive.Store
}

type rule struct {
	Shared bool `json:"shared"`
	Side   int  `json:"side"`
}

type source struct {
	Name string `json:"name"`
	End  int    `json:"end"`
}

type column struct {
	Name   string     `json:"name"`
	Kind   frame.Kind `json:"kind"`
	Format string     `json:"format,omitempty"`
	Unit   string     `json:"unit,omitempty"`
	Levels []string   `json:"levels,omitempty"`
	Min    float64    `json:"min"`
	Max    float64    `json:"max"`
	Center float64    `json:"center"`
	Scale  float64    `json:"scale"`
	Zone   int        `json:"zone,omitempty"`
	Unused bool       `json:"unused,omitempty"`
}

func columnOf(in frame.Input) column {
	return column{
		in.Name, in.Kind, in.Format, in.Unit, in.Levels, in.Min, in.Max, in.Center, in.Scale, in.Zone, in.Unused,
	}
}

func (c column) input() frame.Input {
	return frame.Input{
		Field:  frame.Field{Name: c.Name, Kind: c.Kind, Format: c.Format, Unit: c.Unit},
		Levels: c.Levels, Min: c.Min, Max: c.Max, Center: c.Center, Scale: c.Scale, Zone: c.Zone, Unused: c.Unused,
	}
}

// optionalRoles lists the columns that rows may have beside those in their main array. Each has an array of its own.
var optionalRoles = []dataset.Role{
	dataset.Marks, dataset.SiteShift, dataset.SiteFactor, dataset.SiteExtra, dataset.SiteBlanks,
}

// mainRoles lists the columns that follow the inputs in an array of rows.
func mainRoles(s *dataset.Schema) []dataset.Role {
	return append(s.Roles(), dataset.Line, dataset.Order)
}

// prefix goes before the names of a target's arrays.
func prefix(k int) string {
	if k == 0 {
		return ""
	}
	return fmt.Sprintf("target_%d/", k+1)
}
