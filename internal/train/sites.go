package train

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/impute"
	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/internal/progress"
	"github.com/kernfit/kernfit/internal/prose"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/internal/stats"
	"github.com/kernfit/kernfit/spec"
)

// startSites returns the rows' sites before there is a fit, or nil if they are Gaussian and complete.
func startSites(u *compile.Setup, rows dataset.Rows, observed *problem.Problem) ([]likelihood.Site, error) {
	if rows.Len() == 0 {
		return nil, nil
	}
	family, _ := likelihood.Find(u.Spec.Noise.Distribution)
	if rows.Marks() != nil && (family.OwnScale || u.Spec.Gamma != nil) {
		return nil, fault.Conflict("a bound such as <0.5 in the target", "gamma, counts or pass and fail",
			"give such rows a number, or fit with Gaussian noise")
	}
	if b := u.Spec.Bounds; b != nil && b.Censor && u.Spec.Gamma != nil {
		return nil, fault.Conflict("bounds that censor", "gamma", "give a noise sd in its place, or neither")
	}
	sites := u.Likelihood.Start(observed.Values[:rows.Len()], u.Marks(rows))
	if u.Spec.IsAngle(u.Target()) {
		unwind(sites, observed.Values, u, rows)
	}
	if sites == nil && u.Spec.Gamma == nil && impute.Incomplete(rows.Inputs) != nil {
		return slices.Repeat([]likelihood.Site{{Factor: 1}}, rows.Len()), nil
	}
	return sites, nil
}

// fitSites gives the rows their sites under the spec, which is complete. They
// depend on nothing else, so that the learned spec gives the same model again.
func (d *draft) fitSites(ctx context.Context) error {
	s, err := d.newSiteFit(d.Setup, nil)
	if s == nil || err != nil {
		return err
	}
	rounds, tolerance := 300, 1e-10
	if n := s.rows.Len(); d.onlyBlanks() {
		rounds = 2 // their spread is a rough figure, and hardly moves the fit that it comes from
	} else if n > plan.CheckedRows {
		rounds, tolerance = 6, 0.05
	} else if !s.reweights {
		rounds, tolerance = 40, 1e-3*max(float64(n)/30, 0.01)
	}
	if err := s.iterate(ctx, rounds, tolerance); err != nil {
		return err
	}
	sites, err := s.all(ctx)
	if err != nil {
		return err
	}
	d.Rows, d.siting = d.Rows.WithSites(sites), s.fitted
	outliers := slices.DeleteFunc(problem.Span(0, len(sites)), func(i int) bool {
		return sites[i].Factor < likelihood.OutlierFactor
	})
	if len(outliers) > 0 {
		d.note("%s noise gave little weight to %s: %s", d.Spec.Noise.Distribution,
			prose.Plural(len(outliers), "outlier"), d.Rows.Lines(d.Schema.LineUnit, outliers))
	}
	return nil
}

// onlyBlanks reports whether the rows would be Gaussian, were they complete.
func (d *draft) onlyBlanks() bool {
	_, gaussian := d.Likelihood.(likelihood.Gaussian)
	return gaussian && d.Marks(d.Rows) == nil
}

// siteFit finds sites as a fixed point, on the first of the rows. Those stand for all, as their order is random.
type siteFit struct {
	*compile.Setup
	draft *draft
	// reweights says that it takes all the rows, however many.
	reweights bool
	rows      dataset.Rows
	stated    *problem.Problem // with no sites
	sites     []likelihood.Site
	// fitted is the model under the sites before the last, with the residuals and variances of its cavities.
	fitted               *model.Model
	residuals, variances []float64
}

// newSiteFit starts from some sites, or afresh. It returns nil if the rows need none.
func (d *draft) newSiteFit(u *compile.Setup, start []likelihood.Site) (*siteFit, error) {
	s := &siteFit{Setup: u, draft: d, reweights: slices.Contains(u.Spec.Features(), plan.Reweighting)}
	observed, err := u.Observe(d.Rows)
	if err != nil {
		return nil, err
	}
	if s.sites = slices.Clone(start); start == nil {
		if s.sites, err = startSites(u, d.Rows, observed); s.sites == nil || err != nil {
			return nil, err
		}
	}
	if s.rows = d.Rows.WithSites(nil); !s.reweights && s.rows.Len() > plan.SiteRows {
		s.rows, s.sites = s.rows.Subset(problem.Span(0, plan.SiteRows)), s.sites[:plan.SiteRows]
	}
	if s.stated, err = u.Problem(s.rows, d.Record.Rows); err != nil {
		return nil, err
	}
	s.stated, _, err = u.WithFacts(s.stated, compile.Roughly)
	return s, err
}

// iterate updates the sites until they change by less than a tolerance.
func (s *siteFit) iterate(ctx context.Context, rounds int, tolerance float64) error {
	report := progress.Stage(ctx, "reweighting")
	for round := range rounds {
		change, err := s.update(progress.Mute(ctx))
		if err != nil || change <= tolerance {
			return err
		}
		report(1 - 1/float64(round+2))
	}
	return nil
}

// update gives each row the site that its cavity calls for. It returns how far that moves
// the rows' predictions of themselves: the largest change in a pull, in sds of the row.
func (s *siteFit) update(ctx context.Context) (change float64, err error) {
	p, n := compile.WithSites(s.stated, s.sites), s.rows.Len()
	parts := model.Parts{Setup: s.Setup, Rows: s.rows.WithSites(s.sites), Memory: s.draft.Memory}
	parts.Record = model.Record{Rows: s.draft.Record.Rows, Scale: 1}
	if parts.Posterior, s.residuals, s.variances, err = posterior.Cavities(ctx, p, s.draft.options); err != nil {
		return 0, err
	}
	if s.fitted, err = model.New(parts); err != nil {
		return 0, err
	}
	c := model.Cavities{Stated: s.stated, Means: make([]float64, n), Variances: make([]float64, n)}
	for i := range n {
		c.Means[i], c.Variances[i] = p.Values[i]-s.residuals[i], min(max(s.variances[i]-p.Noise.Own(i), 0), 1e200)
	}
	if c.Blanks, err = s.fitted.BlankVariances(ctx, s.rows.Inputs); err != nil {
		return 0, err
	}
	simd.Scale(c.Blanks, s.BlankShare())
	s.sites = s.fitted.Sites(s.rows, c, s.sites)
	next := compile.WithSites(s.stated, s.sites)
	for i := range n {
		before, after := max(c.Variances[i]+p.Noise.Own(i), 1e-300), max(c.Variances[i]+next.Noise.Own(i), 1e-300)
		least := min(before, after, c.Variances[i]+s.stated.Noise.Own(i)+s.sites[i].Blanks+1e-300)
		pull := (next.Values[i]-c.Means[i])/after - s.residuals[i]/before
		change = max(change, math.Abs(pull)*math.Sqrt(least), math.Abs(least/after-least/before))
	}
	return change, nil
}

// all returns the sites of all the draft's rows.
func (s *siteFit) all(ctx context.Context) ([]likelihood.Site, error) {
	rows := s.draft.Rows
	if rows.Len() == s.rows.Len() {
		return s.sites, nil
	}
	rest, err := s.fitted.Sited(ctx, rows.Subset(problem.Span(s.rows.Len(), rows.Len())))
	return s.rows.WithSites(s.sites).Join(rest).Sites(), err
}

// blanksMatter reports whether the variance that blanks add has changed, since some
// sites, by enough to move the numbers: by a few hundredths of a typical row's.
func (s *siteFit) blanksMatter(before []likelihood.Site) bool {
	change := 0.0
	for i, site := range s.sites {
		change += math.Abs(math.Log1p((site.Blanks - before[i].Blanks) / s.variances[i]))
	}
	return change > 0.03*float64(len(s.sites))
}

// blankShare returns the factor on the blanks' sd that best suits the incomplete rows' held-out residuals.
// It is below 1 where a blank has a meaning of its own, and above where the other inputs mislead.
func (s *siteFit) blankShare() spec.Number {
	const leastRows, priorSD = 8, 0.7
	incomplete := impute.Incomplete(s.rows.Inputs)
	if len(incomplete) < leastRows {
		return s.Spec.Noise.Blanks
	}
	used, best, least := s.fitted.Rows.Sites(), 1.0, math.Inf(1)
	for step := -12; step <= 3; step++ {
		factor := math.Exp(0.2 * float64(step))
		cost := math.Pow(math.Log(factor)/priorSD, 2)
		for _, i := range incomplete {
			variance := s.variances[i] - used[i].Blanks + s.sites[i].Blanks*factor*factor/s.BlankShare()
			if stats.Finite(variance) && variance > 0 {
				cost += math.Log(variance) + min(s.residuals[i]*s.residuals[i]/variance, 25)
			}
		}
		if cost < least {
			best, least = factor, cost
		}
	}
	return spec.Fixed(best)
}

// learnSites settles the rows' sites in turn with the numbers.
func (l *learner) learnSites(ctx context.Context) error {
	if l.sites == nil || l.best == nil {
		return nil
	}
	reweights := slices.Contains(l.Spec.Features(), plan.Reweighting)
	rounds := map[bool]int{true: 30, false: 4}[reweights]
	if l.Rows.Len() > plan.SiteRows && !l.onlyBlanks() {
		rounds = map[bool]int{true: 4, false: 1}[reweights]
	}
	if err := l.alternate(ctx, rounds); err != nil || !reweights {
		return err
	}
	// Once the outliers are known, the search starts afresh without their pull.
	if err := l.search(ctx); err != nil {
		return err
	}
	return l.alternate(ctx, rounds)
}

func (l *learner) alternate(ctx context.Context, rounds int) error {
	const settled = 0.02
	for range rounds {
		setup, err := l.With(l.learnedSpec())
		if err != nil {
			return err
		}
		s, err := l.newSiteFit(setup, l.sites)
		if err != nil {
			return err
		}
		used := s.sites
		change, err := s.update(progress.Mute(ctx))
		if err != nil {
			return err
		}
		if !s.reweights && !l.onlyBlanks() && change > 5*settled {
			if err := s.iterate(ctx, 4, 5*settled); err != nil {
				return err
			}
		}
		if !l.given.Noise.Blanks.Fixed {
			l.blanks = s.blankShare()
		}
		if l.sites, err = s.all(ctx); err != nil {
			return err
		}
		if l.onlyBlanks() && !s.blanksMatter(used) {
			return nil
		}
		if err := l.searchOn(ctx); err != nil || change <= settled || !s.reweights && change <= 10*settled {
			return err
		}
	}
	return nil
}

// sited gives streamed rows their sites.
func (d *draft) sited(ctx context.Context, rows dataset.Rows) (dataset.Rows, error) {
	if d.siting == nil {
		return rows, nil
	}
	return d.siting.Sited(progress.Mute(ctx), rows)
}
