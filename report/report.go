// Package report writes a model up as one HTML page: the verdict in plain words,
// then the evidence for it in pictures.
//
// The page has no script and loads nothing, so it opens offline and prints as it
// looks. It is under 3 MB for any model.
package report

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/kernfit/kernfit"
)

//go:embed page.html style.css
var files embed.FS

var layout = template.Must(template.New("page.html").Funcs(template.FuncMap{"clip": clip}).ParseFS(files, "*"))

// These keep the page small. Escaping can make text five times as long.
const (
	mostNotes     = 30
	mostSpecBytes = 200_000
)

// page is what the template shows. A part that is empty is left out.
type page struct {
	Target, Basis string
	Verdict       verdict
	Curve         []*chart
	Maps          []*chart
	Spatial       bool // the maps are of a place, so they come first
	Checks        []*chart
	Worst         *worstRows
	Shares        []share
	Effects       []*chart
	HeldAt        string
	Inverse       []*chart
	Figures       []tile
	Notes         []string
	Spec          string
}

// Write writes the report on a model. Of the options it takes [kernfit.Memory],
// [kernfit.Seed] and [kernfit.Progress]. It writes nothing until all is computed.
func Write(ctx context.Context, w io.Writer, model *kernfit.Model, options ...kernfit.Option) error {
	if model == nil {
		return errors.New("there is no model to report on")
	}
	s, err := newStudy(ctx, model, options)
	if err != nil {
		return err
	}
	p := &page{Target: s.target, Basis: s.basis(), Verdict: s.verdict(), Worst: s.worstRows(), Shares: s.shares(), Figures: s.figures()}
	// A picture that cannot be made, as where a formula has no value, does not cost the others.
	draw := func(what string, charts func(context.Context) ([]*chart, error)) []*chart {
		drawn, err := charts(ctx)
		if err != nil {
			p.Notes = append(p.Notes, fmt.Sprintf("%s could not be drawn: %v", what, err))
		}
		return drawn
	}
	p.Checks = draw("the held-out checks", s.checks)
	p.Maps = slices.Concat(draw("the maps", s.maps), draw("the variogram", s.variogram))
	if plane, ok := s.plane(); ok {
		p.Spatial = plane.spatial
	}
	if len(s.inputs) == 1 && s.inputs[0].ranges() {
		p.Curve = draw("the curve", s.curve)
	} else {
		p.Effects, p.HeldAt = draw("the effects", s.effects), s.heldAt()
	}
	p.Inverse = slices.Concat(draw("the spectrum and the path", s.regularization), s.filter())
	p.Notes = append(p.Notes, first(s.Notes, mostNotes)...)
	if spec := s.Spec.String(); len(spec) <= mostSpecBytes {
		p.Spec = spec
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return layout.Execute(w, p)
}

// first returns up to n elements.
func first[T any](all []T, n int) []T { return all[:min(n, len(all))] }
