// Package report writes a model up as one HTML page: the verdict in plain words,
// then the evidence for it in pictures.
//
// The page has no script and loads nothing, so it opens offline and prints as it
// looks. It is under 3 MB for each target.
package report

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/view"
)

//go:embed *.html style.css
var files embed.FS

var layout = template.Must(template.New("page.html").Funcs(template.FuncMap{"clip": clip}).ParseFS(files, "*"))

// These keep the page small. Escaping can make text five times as long.
const (
	mostNotes     = 30
	mostSpecBytes = 200_000
)

// page is what the template shows.
type page struct {
	Title, Basis string
	TradeOffs    []*chart
	Chapters     []*chapter
	Spec         string
}

// chapter is all that is said of one target. A part that is empty is left out.
type chapter struct {
	Target, Basis string
	Verdict       verdict
	Choices       []string
	Notes         []string
	Parameters    *parameters
	NewRow        string
	Curve         *curve
	Forecast      *chart
	Maps          *atlas
	Checks        []*chart
	Shares        []share
	Interactions  []string
	Effects       *effects
	Worst         *worstRows
	Figures       []tile
	Inverse       []*chart
	Advice        []string
}

// Write writes the report on a model. Of the options it takes [kernfit.Memory], [kernfit.MostPoints],
// [kernfit.Seed] and [kernfit.Progress]. It writes nothing until all is computed.
func Write(ctx context.Context, w io.Writer, model *kernfit.Model, options ...kernfit.Option) error {
	if model == nil {
		return errors.New("there is no model to report on")
	}
	p := &page{Title: clip(4*mostNameLetters, english.WordSeries(model.Targets(), "and"))}
	var studies []*study
	for _, one := range model.Each() {
		s, err := newStudy(ctx, one, options)
		if err != nil {
			return err
		}
		studies, p.Chapters = append(studies, s), append(p.Chapters, s.chapter(ctx))
	}
	if p.Basis = p.Chapters[0].Basis; len(studies) > 1 {
		p.Basis = count(len(studies), "target") + sources(model)
	}
	p.TradeOffs = draw(ctx, p.Chapters[0], "the trade-off", func(ctx context.Context) ([]*chart, error) {
		return tradeOffs(ctx, studies)
	})
	if spec := model.Spec().String(); len(spec) <= mostSpecBytes {
		p.Spec = spec
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return layout.Execute(w, p)
}

func (s *study) chapter(ctx context.Context) *chapter {
	c := &chapter{
		Target: s.target, Basis: s.basis(), Verdict: s.verdict(), Shares: s.shares(),
		Choices: first(s.Choices(), mostNotes), Notes: findings(s.Summary.Notes),
		Worst: s.worstRows(), Figures: s.figures(), Advice: s.advice(),
		Parameters: s.parameters(), NewRow: s.Summary.ExpectedFor,
	}
	s.pairs = draw(ctx, c, "the interactions", s.interactions)
	c.Interactions = each(s.pairs, describeInteraction)
	c.Checks = draw(ctx, c, "the checks", s.checks)
	if len(s.Inputs) == 1 && s.Inputs[0].Ranges() && s.Trust() != view.Constant {
		c.Curve = draw(ctx, c, "the curve", s.curve)
		c.Forecast = draw(ctx, c, "the forecast", s.forecast)
	} else if s.hasPatterns() {
		c.Effects = draw(ctx, c, "the effects", s.effects)
		c.Maps = draw(ctx, c, "the maps", s.maps)
	}
	c.Inverse = slices.Concat(draw(ctx, c, "the spectrum and the path", s.regularization), s.filter())
	if c.Maps != nil && c.Maps.variogram != nil {
		c.Inverse = append(c.Inverse, c.Maps.variogram)
	}
	return c
}

// draw makes one part of a chapter. One that cannot be made, as where a formula has no value, leaves a note,
// and does not cost the others.
func draw[T any](ctx context.Context, c *chapter, what string, part func(context.Context) (T, error)) T {
	drawn, err := part(ctx)
	if err != nil {
		c.Notes = append(c.Notes, what+" could not be drawn")
		c.Advice = append(c.Advice, fmt.Sprintf("%s could not be drawn: %v", what, err))
	}
	return drawn
}
