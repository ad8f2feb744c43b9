package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/safefile"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// tableFlags adds the flags that settle how a table is read.
func tableFlags(command *cobra.Command) *table.Options {
	o, flags := &table.Options{}, command.Flags()
	flags.StringVar(&o.Sheet, "sheet", "", "sheet of a workbook (default: the first with a table)")
	flags.StringVar(&o.Encoding, "encoding", "", "of a text table, such as shift_jis (default: UTF-8 or Windows-1252)")
	flags.Var(&choice{&o.Decimal, []string{"point", "comma"}}, "decimal",
		"decimal mark, where the table leaves it in doubt")
	flags.Var(&choice{&o.Dates, []string{"dmy", "mdy"}}, "dates",
		"order of day and month, where the table leaves it in doubt")
	return o
}

// choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
}

func (c *choice) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.value = word
	return nil
}

func (c *choice) String() string { return *c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

// withTable opens a table for as long as use runs, and then tells what was set aside in it.
func withTable(path string, o *table.Options, use func(*source.Source) error) error {
	data, err := source.Open(path, *o)
	if err != nil {
		return err
	}
	err = use(data)
	for _, note := range data.Notes() {
		if term.IsTerminal(int(os.Stderr.Fd())) {
			_, _ = fmt.Fprint(os.Stderr, "\r\x1b[K") // a progress bar may be on this line
		}
		_, _ = fmt.Fprintf(os.Stderr, "kernfit: %s\n", printable(data.Name()+": "+note))
	}
	return errors.Join(err, data.Close())
}

// loadModel reads a model file, or standard input for "-".
func (a *app) loadModel(path string) (*kernfit.Model, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	model, err := kernfit.Load(file, kernfit.Memory(int64(a.memory)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// checkOutput refuses, before any work, an output that is one of the inputs or has no folder to go in.
func checkOutput(path string, inputs ...string) error {
	if path == "" || path == "-" {
		return nil
	}
	for _, input := range inputs {
		if input == "-" {
			input = os.Stdin.Name()
		}
		if input != "" && safefile.Same(path, input) {
			return fmt.Errorf("-o %s would overwrite this command's own input; choose another name", path)
		}
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("-o %s is a folder; name a file", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("-o %s: there is no folder %s", path, filepath.Dir(path))
	}
	return nil
}

// checkModelOutput also refuses a name that belongs to a table or a spec.
func checkModelOutput(path string, inputs ...string) error {
	endings := []string{".csv", ".tsv", ".gz", ".xlsx", ".parquet", ".yaml", ".yml"}
	if slices.Contains(endings, strings.ToLower(filepath.Ext(path))) {
		return usagef("-o %s names a table or a spec, and this writes a model; end its name with .kf", path)
	}
	return checkOutput(path, inputs...)
}

// write replaces a file once all of it is written. With no path it writes to standard output.
func (a *app) write(ctx context.Context, path string, content func(io.Writer) error) error {
	buffered := func(w io.Writer) error {
		buffer := bufio.NewWriterSize(w, 1<<16)
		if err := content(buffer); err != nil {
			return err
		}
		return errors.Join(ctx.Err(), buffer.Flush())
	}
	if path == "" || path == "-" {
		a.bar.clear()
		return buffered(a.stdout)
	}
	return safefile.Write(path, buffered)
}

// writeTable writes rows that the program made, followed by some more columns.
func (a *app) writeTable(
	ctx context.Context, path string, t *kernfit.Table, names []string, columns [][]float64,
) error {
	return a.write(ctx, path, func(out io.Writer) error {
		w, err := table.NewWriter(out, path, t.Headings(), names)
		if err != nil {
			return err
		}
		return errors.Join(w.Write(source.Made(t).Batch, columns), w.Close())
	})
}

// saveModel writes a model, if there is a path, and tells its notes.
func (a *app) saveModel(ctx context.Context, path string, model *kernfit.Model) error {
	for _, note := range model.Notes() {
		a.warn("%s", note)
	}
	if path == "" {
		return nil
	}
	return a.write(ctx, path, model.Save)
}
