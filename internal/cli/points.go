package cli

import (
	"context"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/geotiff"
	"github.com/kernfit/kernfit/internal/source"
	"github.com/kernfit/kernfit/internal/table"
)

// points holds the flags that say where a model is asked, and where the answers go.
type points struct {
	*region
	grid, ahead int
	cell        float64
	crs         epsg
	output      string
	reading     *table.Options
	command     *cobra.Command
}

// epsg is a flag that names a coordinate system.
type epsg uint16

func (e *epsg) Set(text string) error {
	code, err := geotiff.ParseEPSG(text)
	*e = epsg(code)
	return err
}

func (*epsg) String() string { return "" }
func (*epsg) Type() string   { return "EPSG:CODE" }

// makers lists the flags that make points in place of DATA.
var makers = []string{"grid", "ahead", "cell"}

func pointFlags(command *cobra.Command) *points {
	p, flags := &points{region: settingFlags(command), reading: tableFlags(command), command: command}, command.Flags()
	flags.StringVarP(&p.output, "output", "o", "",
		"file to write, in the format of its ending (default: CSV on standard output)")
	flags.IntVar(&p.grid, "grid", 0,
		"in place of DATA, use a grid of `N` points on each input (default: about 10,000 in all)")
	flags.Lookup("grid").NoOptDefVal = "0"
	flags.IntVar(&p.ahead, "ahead", 0, "in place of DATA, go `N` steps past the last row, at the data's own step")
	flags.Float64Var(&p.cell, "cell", 0,
		"in place of DATA, use the centers of cells of this `SIZE`; -o can end in .tif")
	flags.Var(&p.crs, "crs", "coordinate system of the inputs, for a .tif")
	command.MarkFlagsMutuallyExclusive(makers...)
	return p
}

func (p *points) given(flag string) bool { return p.command.Flags().Changed(flag) }

// isMap reports whether the output is a GeoTIFF.
func (p *points) isMap() bool {
	return slices.Contains([]string{".tif", ".tiff"}, strings.ToLower(filepath.Ext(p.output)))
}

// check returns the arguments MODEL and perhaps DATA, once any N that follows --grid is taken out.
func (p *points) check(args []string, withoutData bool) ([]string, error) {
	for i, arg := range slices.Backward(args) {
		if n, err := strconv.Atoi(arg); err == nil && p.given("grid") && len(args) == 2 {
			p.grid, args = n, []string{args[1-i]}
		}
	}
	switch withoutData = withoutData || slices.ContainsFunc(makers, p.given); {
	case withoutData && len(args) == 2:
		return nil, usagef("%s is one argument too many: these points are made, not read", args[1])
	case !withoutData && len(args) == 1:
		return nil, usagef("DATA is missing; name a table of points, or use --grid, --ahead or --cell")
	case !withoutData && len(p.at)+len(p.over) > 0:
		return nil, usagef("--at and --over place a grid, and do not apply to the rows of DATA")
	case p.given("ahead") && len(p.over) > 0:
		return nil, usagef("--over does not apply to --ahead; hold the other inputs with --at")
	case p.isMap() && !p.given("cell"):
		return nil, usagef("-o %s is a map, which needs the size of its pixels; add --cell SIZE", p.output)
	case p.given("crs") && !p.isMap():
		return nil, usagef("--crs applies to a map; add --cell SIZE -o map.tif")
	}
	return args, checkOutput(p.output, args...)
}

// asked is the rows at which a model is asked.
type asked struct {
	headings []string
	batches  iter.Seq2[source.Rows, error]
	// cells is nil unless the rows are their centers.
	cells *kernfit.Cells
}

// with hands use the rows of a file, if one is named, and otherwise those that the flags make.
func (p *points) with(ctx context.Context, model *kernfit.Model, files []string, use func(asked) error) error {
	if len(files) == 0 {
		made, err := p.made(model)
		if err != nil {
			return err
		}
		return use(made)
	}
	for _, field := range model.Fields() {
		p.reading.Expect = append(p.reading.Expect, field.Name)
	}
	return withTable(files[0], p.reading, func(data *source.Source) error {
		// An empty table shows a missing column before any output is written.
		empty := &kernfit.Table{Name: data.Name()}
		for _, heading := range data.Headings() {
			empty.Columns = append(empty.Columns, kernfit.Column{Name: heading})
		}
		for _, one := range model.Each() {
			if _, err := one.Predict(ctx, empty); err != nil {
				return err
			}
		}
		return use(asked{headings: data.Headings(), batches: data.Rows(ctx, model.Fields())})
	})
}

func (p *points) made(model *kernfit.Model) (made asked, err error) {
	region, err := p.settings()
	if err != nil {
		return made, err
	}
	var t *kernfit.Table
	switch {
	case p.given("ahead"):
		t, err = model.Ahead(p.ahead, region.At)
	case p.given("cell"):
		if made.cells, err = model.Cells(region, p.cell); err == nil {
			t, err = made.cells.Centers, p.checkMap(made.cells)
		}
	default:
		t, err = model.Grid(region, p.grid)
	}
	if err != nil {
		return made, err
	}
	made.headings, made.batches = t.Headings(), inBatches(t)
	return made, nil
}

func (p *points) checkMap(cells *kernfit.Cells) error {
	if !p.isMap() {
		return nil
	}
	var inputs []string
	for _, side := range cells.Sides {
		inputs = append(inputs, side.Input)
	}
	if len(inputs) != 2 {
		return usagef("a map needs two inputs that range, and has %s; hold any others with --at", firstOf(inputs))
	}
	if cells.Centers.Len() > cells.Sides[0].Count*cells.Sides[1].Count {
		return usagef("a map shows one level of each category; choose it with --at")
	}
	return nil
}

// inBatches cuts a table, so that the answers need not all be held at once.
func inBatches(t *kernfit.Table) iter.Seq2[source.Rows, error] {
	const size = 49_152
	return func(yield func(source.Rows, error) bool) {
		for from := 0; from < t.Len(); from += size {
			to, batch := min(from+size, t.Len()), &kernfit.Table{}
			for _, c := range t.Columns {
				c.Numbers, c.Labels = part(c.Numbers, from, to), part(c.Labels, from, to)
				c.Times = part(c.Times, from, to)
				batch.Columns = append(batch.Columns, c)
			}
			for row := from; row < to; row++ {
				batch.Lines = append(batch.Lines, row+1)
			}
			if !yield(source.Made(batch), nil) {
				return
			}
		}
	}
}

func part[T any](cells []T, from, to int) []T {
	if cells == nil {
		return nil
	}
	return cells[from:to]
}

// answerWriter writes rows with the columns that answer them.
type answerWriter interface {
	Write(rows *table.Batch, columns [][]float64) error
	Close() error
}

// mapWriter writes the columns alone, as bands.
type mapWriter struct{ *geotiff.Writer }

func (w mapWriter) Write(_ *table.Batch, columns [][]float64) error { return w.Writer.Write(columns) }

func (p *points) writer(out io.Writer, rows asked, names []string) (answerWriter, error) {
	if !p.isMap() {
		return table.NewWriter(out, p.output, rows.headings, names)
	}
	across, up := rows.cells.Sides[0], rows.cells.Sides[1]
	w, err := geotiff.NewWriter(out, geotiff.Map{
		Width: across.Count, Height: up.Count, West: across.Low, South: up.Low, Size: rows.cells.Size,
		Bands: names, EPSG: uint16(p.crs),
	})
	return mapWriter{w}, err
}

// answer writes the columns that a function gives for each batch in turn.
func (a *app) answer(
	ctx context.Context, p *points, rows asked, names []string, columns func(*kernfit.Table) ([][]float64, error),
) error {
	return a.write(ctx, p.output, func(out io.Writer) error {
		w, err := p.writer(out, rows, names)
		if err != nil {
			return err
		}
		for batch, err := range rows.batches {
			if err != nil {
				return err
			}
			answers, err := columns(batch.Table)
			if err != nil {
				return err
			}
			if err := w.Write(batch.Batch, answers); err != nil {
				return err
			}
		}
		return w.Close()
	})
}
