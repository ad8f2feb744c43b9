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
		r.Table, err = readResult(filepath.Join(folder, resultWord))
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
	columns, err := decodeAll(j.Table)
	if err != nil {
		return err
	}
	var headings []string
	for _, c := range columns {
		headings = append(headings, c.Name)
	}
	w, err := table.NewWriter(out, tableWord, headings, nil)
	if err != nil {
		return err
	}
	return errors.Join(w.Write(table.NewBatch(columns), nil), w.Close())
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
