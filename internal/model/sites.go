package model

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/functional"
	"github.com/kernfit/kernfit/internal/impute"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/kernel"
)

// BlankVariances returns, for each point, the mean square of how far its blanks could
// move the mean from where it is when they are filled in. It is nil if none is blank.
func (m *Model) BlankVariances(ctx context.Context, points kernel.Points) ([]float64, error) {
	incomplete := impute.Incomplete(points)
	if incomplete == nil {
		return nil, nil
	}
	variances := make([]float64, points.Len)
	for index := range slices.Chunk(incomplete, 400) {
		means, _, err := m.Moments(ctx, functional.At(m.Fillings(points, index)), false, nil)
		if err != nil {
			return nil, err
		}
		for k, i := range index {
			own := means[k*(1+impute.Draws):][:1+impute.Draws]
			for _, mean := range own[1:] {
				if gap := mean - own[0]; stats.Finite(gap) {
					variances[i] += gap * gap / impute.Draws
				}
			}
		}
	}
	return variances, nil
}

// Cavities is what is known of some rows apart from their own targets. Its slices have an element for each.
type Cavities struct {
	// Stated holds the rows' observations first, with no sites.
	Stated *problem.Problem
	// Means leaves out the prior model. Variances is the posterior's own, and Blanks may be nil.
	Means, Variances, Blanks []float64
}

// Sites returns those of some rows, given their cavities and any sites that they have.
func (m *Model) Sites(rows dataset.Rows, c Cavities, old []likelihood.Site) []likelihood.Site {
	sites, marks, observed := make([]likelihood.Site, rows.Len()), m.Marks(rows), c.Stated.Observed()
	for i := range sites {
		row := likelihood.Row{Recorded: rows.Targets()[i], Value: observed[i], Site: likelihood.Site{Factor: 1}}
		blanks := 0.0
		if c.Blanks != nil {
			blanks = c.Blanks[i]
		}
		if marks != nil {
			row.Mark = marks[i]
		}
		if old != nil {
			row.Site = old[i]
		}
		mean := c.Means[i] + observed[i] - c.Stated.Values[i]
		row.Cavity = likelihood.Latent{Mean: mean, Variance: c.Variances[i], Noise: c.Stated.Noise.Own(i) + blanks}
		sites[i] = m.Likelihood.Site(row)
		sites[i].Blanks = blanks
	}
	return sites
}

// Sited returns rows that the model has not seen, with the sites that its predictions of them call for.
func (m *Model) Sited(ctx context.Context, rows dataset.Rows) (dataset.Rows, error) {
	rows = rows.WithSites(nil)
	p, err := m.Problem(rows, m.Record.Rows)
	if err != nil {
		return rows, err
	}
	marks := m.Marks(rows)
	start := m.Likelihood.Start(p.Values[:rows.Len()], marks)
	c := Cavities{Stated: p, Means: make([]float64, rows.Len()), Variances: make([]float64, rows.Len())}
	if m.Spec.Gamma == nil {
		if c.Blanks, err = m.BlankVariances(ctx, rows.Inputs); err != nil {
			return rows, err
		}
		simd.Scale(c.Blanks, m.BlankShare())
	}
	if start == nil && c.Blanks == nil {
		return rows, nil
	}
	// A Gaussian row needs its cavity only if it is a bound.
	_, gaussian := m.Likelihood.(likelihood.Gaussian)
	index := slices.DeleteFunc(problem.Span(0, rows.Len()), func(i int) bool {
		return gaussian && (marks == nil || marks[i] == frame.Exact)
	})
	if len(index) > 0 {
		means, variances, err := m.Posterior.Predict(ctx, p.Quantities.Subset(index), true)
		if err != nil {
			return rows, err
		}
		for k, i := range index {
			c.Means[i], c.Variances[i] = means[k], variances[k]
		}
	}
	return rows.WithSites(m.Sites(rows, c, nil)), nil
}
