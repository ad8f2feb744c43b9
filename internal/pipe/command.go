package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// These words of a command stand for the call's model and table, and for the table to reply with.
const (
	modelWord  = "model.kf"
	tableWord  = "table.parquet"
	resultWord = "result.parquet"
)

// command runs the command line on files in a private folder, which lasts as long as the call.
func (j *job) command(ctx context.Context) (reply, error) {
	folder, err := os.MkdirTemp("", "kernfit-")
	if err != nil {
		return reply{}, err
	}
	remove := func() { _ = os.RemoveAll(folder) } // the answer stands, even if the folder stays
	defer remove()
	defer context.AfterFunc(ctx, remove)() // for work that outlasts the grace

	arguments, err := j.arguments(folder)
	if err != nil {
		return reply{}, err
	}
	unplace := strings.NewReplacer(folder+string(filepath.Separator), "").Replace
	output, notes, err := j.session.shell.Run(ctx, arguments)
	if err != nil {
		return reply{}, errors.New(unplace(err.Error()))
	}
	r := reply{Text: output}
	for _, note := range notes {
		r.Notes = append(r.Notes, unplace(note))
	}
	if slices.Contains(j.Words, resultWord) {
		r.Table, err = j.readResult(ctx, filepath.Join(folder, resultWord))
	}
	return r, err
}

// arguments writes the files that the call's words name, and returns the words with their paths.
func (j *job) arguments(folder string) ([]string, error) {
	arguments := slices.Clone(j.Words)
	for i, word := range arguments {
		path := filepath.Join(folder, word)
		var err error
		switch {
		case word == modelWord && j.model != nil:
			err = create(path, j.model.Save)
		case word == tableWord:
			err = create(path, j.writeTable)
		case word != resultWord:
			continue
		}
		if err != nil {
			return nil, err
		}
		arguments[i] = path
	}
	if j.Memory != "" {
		arguments = append(arguments, "--memory="+j.Memory)
	}
	return append(arguments, fmt.Sprint("--seed=", j.Seed)), nil
}

func create(path string, content func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(content(file), file.Close())
}

func (j *job) writeTable(out io.Writer) error {
	t, err := decodeTable(j.Table)
	if err != nil {
		return err
	}
	w, err := table.NewWriter(out, tableWord, t.Headings(), nil)
	if err != nil {
		return err
	}
	return errors.Join(w.Write(source.Made(t).Batch, nil), w.Close())
}

// readResult reads all columns of a table. A category of the model's stays one, though its levels look like numbers.
func (j *job) readResult(ctx context.Context, path string) ([]column, error) {
	data, err := source.Open(path, table.Options{})
	if err != nil {
		return nil, err
	}
	defer data.Close()
	var fields []kernfit.Field
	if j.model != nil {
		fields = j.model.Fields()
	}
	for _, heading := range data.Headings() {
		fields = append(fields, kernfit.Field{Name: heading})
	}
	var whole []column
	for t, err := range data.Batches(ctx, fields) {
		if err != nil {
			return nil, err
		}
		batch := encodeTable(t)
		for i, before := range whole {
			batch[i].Values = append(before.Values, batch[i].Values...)
			batch[i].Cells = append(before.Cells, batch[i].Cells...)
		}
		whole = batch
	}
	return whole, nil
}
