package pipe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/cell"
	"github.com/kernfit/kernfit/internal/parquetfile"
	"github.com/kernfit/kernfit/internal/safefile"
)

// These words of a command stand for the call's model, and for the table to reply with.
const (
	modelWord  = "model.kf"
	resultWord = "result.parquet"
)

// command runs the command line on files in a private folder, which lasts as long as the call.
func (j *job) command(ctx context.Context) (reply, error) {
	folder, err := os.MkdirTemp(j.Path, "kernfit-")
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
	var given rows
	if j.Table != nil {
		if given, err = openRows(j.Table); err != nil {
			return reply{}, err
		}
	}
	unplace := strings.NewReplacer(folder+string(filepath.Separator), "").Replace
	output, notes, err := j.session.shell.Run(ctx, arguments, given.Source)
	if err != nil {
		return reply{}, errors.New(unplace(err.Error()))
	}
	r := reply{Text: output}
	for _, note := range notes {
		r.Notes = append(r.Notes, unplace(note))
	}
	if slices.Contains(j.Words, resultWord) {
		r.Table, err = readResult(filepath.Join(folder, resultWord))
	}
	return r, err
}

// arguments writes the model's file, and returns the call's words with their paths.
func (j *job) arguments(folder string) ([]string, error) {
	arguments := slices.Clone(j.Words)
	for i, word := range arguments {
		if word == modelWord || word == resultWord {
			arguments[i] = filepath.Join(folder, word)
		}
	}
	if j.model != nil {
		if err := safefile.Write(filepath.Join(folder, modelWord), j.model.Save); err != nil {
			return nil, err
		}
	}
	if j.Memory != "" {
		arguments = append(arguments, "--memory="+j.Memory)
	}
	return append(arguments, fmt.Sprint("--seed=", j.Seed)), nil
}

// readResult reads a Parquet file's cells just as they are stored.
func readResult(path string) ([]column, error) {
	const blockRows = 1 << 16
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err := parquetfile.Open(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	if err != nil {
		return nil, err
	}
	columns := make([]column, len(data.Fields))
	for i, field := range data.Fields {
		columns[i] = column{Name: field.Name, Kind: numberKind}
		if field.Type == cell.Text {
			columns[i].Kind = labelKind
		} else if field.Type.IsTime() {
			columns[i].Kind = timeKind
		}
	}
	for block, err := range data.Blocks(blockRows, nil) {
		if err != nil {
			return nil, err
		}
		for i := range columns {
			if err := block.Each(i, func(_ int, v *cell.Value) { columns[i].add(v) }); err != nil {
				return nil, err
			}
		}
	}
	return columns, nil
}
