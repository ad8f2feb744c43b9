package pipe

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/safefile"
	"github.com/kernfit/kernfit/internal/serving"
)

// job is a call, with what its action needs.
type job struct {
	*call
	session *session
	model   *kernfit.Model
	options []kernfit.Option
}

var actions = map[string]struct {
	do         func(*job, context.Context) (reply, error)
	needsModel bool
}{
	"fit":     {(*job).fit, false},
	"load":    {(*job).load, true},
	"save":    {(*job).save, true},
	"write":   {(*job).write, false},
	"update":  {(*job).update, true},
	"predict": {(*job).predict, true},
	"sample":  {(*job).sample, true},
	"verdict": {(*job).verdict, true},
	"command": {(*job).command, false},
}

func (j *job) fit(ctx context.Context) (reply, error) {
	spec, err := j.session.shell.Spec(j.Text, j.Path, j.Targets)
	if err != nil {
		return reply{}, fmt.Errorf("the spec: %w", err)
	}
	data, err := openRows(j.Table)
	if err != nil {
		return reply{}, err
	}
	model, err := kernfit.Fit(ctx, data, spec, j.options...)
	if err != nil {
		return reply{}, err
	}
	return j.keep(model, data)
}

func (j *job) update(ctx context.Context) (reply, error) {
	data, err := openRows(j.Table)
	if err != nil {
		return reply{}, err
	}
	model, err := j.model.Update(ctx, data, j.options...)
	if err != nil {
		return reply{}, err
	}
	return j.keep(model, data)
}

// keep holds a new model, and replies with its file, and with the notes on it and on its data.
func (j *job) keep(model *kernfit.Model, data rows) (reply, error) {
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		return reply{}, err
	}
	info, err := describe(model, file.Bytes())
	if err != nil {
		return reply{}, err
	}
	j.session.models[j.Keep] = model
	return reply{Model: info, Notes: slices.Concat(data.Notes(), model.Notes())}, nil
}

func (j *job) load(context.Context) (reply, error) {
	info, err := describe(j.model, nil)
	return reply{Model: info}, err
}

func describe(model *kernfit.Model, file []byte) (*modelInfo, error) {
	spec, err := json.Marshal(model.Spec())
	if err != nil {
		return nil, err
	}
	info := &modelInfo{File: file, Targets: model.Targets(), Spec: string(spec)}
	for _, one := range model.Each() {
		for _, in := range one.Inputs() {
			if !slices.Contains(info.Inputs, in.Name) {
				info.Inputs = append(info.Inputs, in.Name)
			}
		}
	}
	return info, nil
}

func (j *job) save(context.Context) (reply, error) {
	return reply{}, safefile.Write(j.Path, j.model.Save)
}

func (j *job) write(context.Context) (reply, error) {
	return reply{}, safefile.Write(j.Path, func(w io.Writer) error {
		_, err := io.WriteString(w, j.Text)
		return err
	})
}

// points returns the call's table, with the columns that the model reads.
func (j *job) points(ctx context.Context) (*kernfit.Table, error) {
	data, err := openRows(j.Table)
	if err != nil {
		return nil, err
	}
	return data.read(ctx, j.model.Fields())
}

func (j *job) predict(ctx context.Context) (reply, error) {
	var options serving.Options
	for _, name := range slices.Sorted(maps.Keys(j.Options)) {
		if err := options.Set(name, j.Options[name]); err != nil {
			return reply{}, err
		}
	}
	points, err := j.points(ctx)
	if err != nil {
		return reply{}, err
	}
	answer, err := options.Predict(ctx, j.model, points, j.options...)
	if err != nil {
		return reply{}, err
	}
	columns := numberColumns(options.Names(j.model), answer.Columns)
	return reply{Table: columns, Notes: j.session.shell.Warnings(answer.Warnings)}, nil
}

func (j *job) sample(ctx context.Context) (reply, error) {
	points, err := j.points(ctx)
	if err != nil {
		return reply{}, err
	}
	var headings []string
	var draws [][]float64
	for _, one := range j.model.Each() {
		functions, err := one.Sample(ctx, points, j.Draws, j.options...)
		if err != nil {
			return reply{}, err
		}
		for d, values := range functions {
			headings, draws = append(headings, fmt.Sprint(one.Target(), "_", d+1)), append(draws, values)
		}
	}
	return reply{Table: numberColumns(headings, draws)}, nil
}

func (j *job) verdict(ctx context.Context) (reply, error) {
	text, err := j.session.shell.Verdict(ctx, j.model, j.options...)
	return reply{Text: text}, err
}
