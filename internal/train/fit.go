// Package train runs the stages of a fit, and returns an immutable model.
package train

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kernfit/kernfit/frame"
	"github.com/kernfit/kernfit/internal/compile"
	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/defaults"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/plan"
	"github.com/kernfit/kernfit/internal/posterior"
	"github.com/kernfit/kernfit/internal/problem"
	"github.com/kernfit/kernfit/spec"
)

// Settings are those of one call.
type Settings struct {
	Memory int64
	Seed   uint64
	// related holds the models that a spec may follow.
	related map[string]compile.Fitted
}

// stages is a fit, from top to bottom. Each reads what those above it have left in the draft.
var stages = []func(*draft, context.Context) error{
	(*draft).startMeans, // says how to take means, if rows or facts are any, until the kernel is known
	(*draft).estimate,   // learns the numbers that the spec leaves out
	(*draft).fitSites,   // turns the rows that are not Gaussian, or not complete, into pseudo-observations
	(*draft).tryCounts,  // learns again if the target scatters as counts do
	(*draft).weighRows,  // counts noisy rows less
	(*draft).solve,      // finds the posterior under the spec that is now complete
	(*draft).checkFacts, // refuses exact facts that contradict each other
	(*draft).explain,    // notes a solver that is not the plain one
	(*draft).constrain,  // makes the posterior obey the shape
	(*draft).varyNoise,  // lets the error bars follow the prediction and the inputs
	(*draft).calibrate,  // sets the error bars by held-out rows
	(*draft).tell,       // records what the default chose
}

// Fit learns a model of one target. It does not change the spec, which must be valid and must not change later.
func Fit(ctx context.Context, data frame.Data, given spec.Spec, s Settings) (*model.Model, error) {
	training, err := dataset.Load(ctx, data, given, s.Memory, s.Seed)
	if err != nil {
		return nil, err
	}
	if err := compile.CheckCovariance(ctx, given.Noise, training.Seen); err != nil {
		return nil, err
	}
	given.Missing = training.Missing
	j := &job{Settings: s, Training: training, given: given, data: data}
	m, err := j.fitWithoutStrays(ctx)
	if err != nil {
		return nil, err
	}
	parts := m.Parts
	parts.Record.Notes = slices.Concat(j.Notes, j.Gaps.Notes(j.Schema.LineUnit), parts.Record.Notes)
	parts.Record.Sources = []model.Source{source(j.Name, j.Seen)}
	return model.New(parts)
}

// source leaves out the table's folder, so that a model file tells nothing of the machine that made it.
func source(name string, end int) model.Source {
	if name != "" {
		name = filepath.Base(name)
	}
	return model.Source{Name: name, End: end}
}

// job is one call of Fit, which may fit more than one subset of the rows.
type job struct {
	Settings
	*dataset.Training
	given spec.Spec
	data  frame.Data
	// sieve, if not nil, takes the strays out of rows that are streamed.
	sieve func(context.Context, dataset.Rows) (dataset.Rows, error)
}

// fit runs the stages on some of the rows.
func (j *job) fit(ctx context.Context, rows dataset.Rows) (*model.Model, error) {
	d, err := newDraft(j.given, j.Schema, rows, max(j.Streamed, rows.Len()), j.Settings)
	if err != nil {
		return nil, err
	}
	if d.Unmeasured = j.Unmeasured; j.Streamed > 0 {
		d.options.Streamed, d.options.Stream = j.Streamed, j.stream(ctx, d)
	}
	return d.run(ctx)
}

// draft is a model in the making. A stage that changes its spec gives it a new Setup.
type draft struct {
	model.Parts
	given    spec.Spec
	proposal *defaults.Proposal
	// siting is the model that gives streamed rows their sites, or nil.
	siting  *model.Model
	options posterior.Options
	learned training
	// stated holds all the observations in memory, of which a sparse posterior keeps only some.
	stated *problem.Problem
}

func newDraft(given spec.Spec, schema *dataset.Schema, rows dataset.Rows, count int, s Settings) (*draft, error) {
	sample := rows.Sample(plan.MostReferenceRows)
	reference := compile.Reference{Inputs: sample.Inputs, Targets: sample.Targets(), Count: count, Related: s.related}
	proposal := defaults.Propose(given, schema, rows)
	setup, err := compile.New(proposal.Spec, schema, reference)
	if err != nil {
		return nil, err
	}
	d := &draft{given: given, proposal: proposal, options: posterior.Options{Job: jobOf(given, s.Memory), Seed: s.Seed}}
	d.Parts = model.Parts{Setup: setup, Rows: rows, Record: model.Record{Rows: count, Scale: 1}, Memory: s.Memory}
	return d, nil
}

// jobOf returns what the planner needs to know of a spec.
func jobOf(s spec.Spec, memory int64) plan.Job {
	return plan.Job{
		Solver: s.SolverName(), Features: s.Features(), Centers: s.Centers, Neighbors: s.Neighbors, Memory: memory,
	}
}

func (d *draft) run(ctx context.Context) (*model.Model, error) {
	for _, stage := range stages {
		if err := stage(d, ctx); err != nil {
			return nil, err
		}
	}
	return model.New(d.Parts)
}

// restate gives the draft the setup of a changed copy of its spec. change must not write through the copy's pointers.
func (d *draft) restate(change func(s *spec.Spec)) (err error) {
	s := d.Spec
	change(&s)
	d.Setup, err = d.With(s)
	return err
}

func (d *draft) note(format string, args ...any) {
	d.Record.Notes = append(d.Record.Notes, fmt.Sprintf(format, args...))
}

// batches hands the usable rows of the data to visit, less any that the sieve takes out.
func (j *job) batches(ctx context.Context, e *dataset.Encoder, visit func(dataset.Rows) error) (dataset.Gaps, error) {
	return e.Stream(ctx, j.data, func(rows dataset.Rows) (err error) {
		if j.sieve != nil {
			if rows, err = j.sieve(ctx, rows); err != nil || rows.Len() == 0 {
				return err
			}
		}
		return visit(rows)
	})
}
