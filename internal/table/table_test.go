package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// gather joins the batches of one pass.
func gather(f *File) (*Batch, error) {
	var all Batch
	for b, err := range f.Batches(context.Background()) {
		if err != nil {
			return nil, err
		}
		for i, c := range b.Columns {
			if i == len(all.Columns) {
				all.Columns = append(all.Columns, Column{Name: c.Name, Kind: c.Kind, Format: c.Format, Unit: c.Unit})
			}
			whole := &all.Columns[i]
			if c.Kind != whole.Kind || c.Format != whole.Format || c.Kind != Skip && c.len() != len(b.Lines) {
				return nil, errors.New("batches disagree")
			}
			whole.Numbers = append(whole.Numbers, c.Numbers...)
			whole.Marks = append(whole.Marks, c.Marks...)
			whole.Labels = append(whole.Labels, c.Labels...)
			whole.Times = append(whole.Times, c.Times...)
		}
		all.Lines = append(all.Lines, b.Lines...)
	}
	return &all, nil
}

func gatherAndClose(f *File, err error) (*Batch, error) {
	if err != nil {
		return nil, err
	}
	b, err := gather(f)
	return b, errors.Join(err, f.Close())
}

func readText(text string, o Options) (*Batch, error) {
	return gatherAndClose(Read("t.csv", strings.NewReader(text), o))
}

func save(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// show prints the names, kinds and values of columns, from row first on.
func show(columns []Column, first int) string {
	var parts []string
	for _, c := range columns {
		switch c.Kind {
		case Number:
			parts = append(parts, fmt.Sprint(c.Name, c.Numbers[first:]))
		case Text:
			parts = append(parts, fmt.Sprintf("%s%q", c.Name, c.Labels[first:]))
		case Time:
			var times []string
			for _, t := range c.Times[first:] {
				times = append(times, strings.TrimSuffix(t.Format(time.RFC3339Nano), "T00:00:00Z"))
			}
			parts = append(parts, fmt.Sprint(c.Name, times))
		default:
			parts = append(parts, c.Name)
		}
	}
	return strings.Join(parts, " ")
}

func hinted(kind Kind, format string) Options {
	return Options{Hint: func(string) Hint { return Hint{Kind: kind, Format: format} }}
}

var readable = []struct {
	name, text string
	options    Options
	want       string
}{
	{name: "no last line end", text: "x,y\n1,2", want: "x[1] y[2]"},
	{name: "blanks", text: "x,m\n1,Na\nNA,a\n,\n3,\n4", want: `x[1 NaN 3 4] m["Na" "a" "" ""]`},
	{name: "one column keeps blanks", text: "x\n1\n\n3\n\n\n", want: "x[1 NaN 3]"},
	{name: "one column of decimal commas", text: "x\n1,5\n2,5\n3,25\n", want: "x[1.5 2.5 3.25]"},
	{name: "title with a comma", text: "Trial 4, March\n\nx,y\n1,2\n", want: "x[1] y[2]"},
	{name: "block of notes", text: "By:,Ann\nDate:,2025-01-02\n\nx,y\n1,2\n3,4\n", want: "x[1 3] y[2 4]"},
	{name: "comment", text: "# a, b, c\nx,y\n1,2\n", want: "x[1] y[2]"},
	{name: "sep line", text: "sep=;\nx;y\n1,5;2\n", want: "x[1.5] y[2]"},
	{name: "numbers as headings", text: "400,410,y\n1,2,3\n", want: "400[1] 410[2] y[3]"},
	{name: "row names", text: ",x\n0,5\n1,6\n", want: "x[5 6]"},
	{name: "row names of R", text: "\"x\",\"y\"\n\"1\",5,6\n\"2\",7,NA\n", want: "x[5 7] y[6 NaN]"},
	{name: "quotes", text: "m,x\n\"a, \"\"b\"\"\nc\",1\n5\" pipe, \"2\" \n",
		want: `m["a, \"b\"\nc" "5\" pipe"] x[1 2]`},
	{name: "semicolons in labels", text: "m,x\na;b,1\nc;d,2\n", want: `m["a;b" "c;d"] x[1 2]`},
	{name: "headings that differ in case", text: "T,t\n1,2\n", want: "T[1] t[2]"},
	{name: "decorated numbers", text: "x\n12.5%\n−3\n$4\n(5)\n1 234.5\n+.5\n", want: "x[0.125 -3 4 -5 1234.5 0.5]"},
	{name: "thousands", text: "x;y\n1.234;1,234\n2.000,5;1,000,000\n", want: "x[1234 2000.5] y[1234 1e+06]"},
	{name: "comma like its neighbor", text: "x;y\n1,234;0,5\n", want: "x[1.234] y[0.5]"},
	{name: "decimal flag", text: "x\n\"1,234\"\n", options: Options{Decimal: "point"}, want: "x[1234]"},
	{name: "hint breaks a tie", text: "x\n1,234\n", options: hinted(Number, "comma"), want: "x[1.234]"},
	{name: "hint of thousands", text: "x\n1,234\n", options: hinted(Number, "point, grouped"), want: "x[1234]"},
	{name: "hint yields to points", text: "x,y\n1.234,0.5\n", options: hinted(Number, "comma"),
		want: "x[1.234] y[0.5]"},
	{name: "hint of text", text: "x\n01\n2\n", options: hinted(Text, ""), want: `x["01" "2"]`},
	{name: "skipped", text: "x\n1\ninf\n1,234\n", options: hinted(Skip, ""), want: "x"},
	{name: "day first", text: "d\n03/04/2025\n13/04/2025\n", want: "d[2025-04-03 2025-04-13]"},
	{name: "dates flag", text: "d\n03/04/25\n", options: Options{Dates: "mdy"}, want: "d[2025-03-04]"},
	{name: "dates hint", text: "d\n03.04.2025\n", options: hinted(Time, "dmy"), want: "d[2025-04-03]"},
	{name: "versions", text: "v\n1.2.3\n", want: `v["1.2.3"]`},
}

func TestReadable(t *testing.T) {
	for _, c := range readable {
		if b, err := readText(c.text, c.options); err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := show(b.Columns, 0); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

var refused = []struct {
	text    string
	options Options
	says    string
}{
	{text: "", says: "empty"},
	{text: "1,2\n3,4\n", says: "line 1: the table starts with data"},
	{text: "x,y\n1,2\n\n3,4o\n5,6\n", says: `t.csv, line 4, column "y": "4o" is not a number`},
	{text: "m,y\n\"a\nb\",2\nc,-Inf\n", says: `line 4, column "y": "-Inf" is infinite`},
	{text: "x\n1e999\n", says: "infinite"},
	{text: "x\n0x10\n1\n2\n", says: "not a number"},
	{text: "x,y,x\n1,2,3\n", says: `columns 1 and 3 are both headed "x"`},
	{text: "x,y\n\"1,234\",0.5\n", says: "--decimal"},
	{text: "x;y\n1.234;0,5\n", says: "--decimal"},
	{text: "x;y\n1,234;2\n", options: hinted(Number, "point"), says: "--decimal"},
	{text: "x;y\n1,5;2\n2,5;2\n3.5;2\n", says: `line 4, column "x"`},
	{text: "d\n03/04/2025\n", says: "--dates"},
	{text: "d\n13/04/2025\n04/13/2025\n", says: "line 3"},
	{text: "d\n2025-02-28\n2025-02-30\n", says: "not a date"},
	{text: "x,y\n1,2\n3,4,5\n", says: "line 3: cell 3"},
	{text: "x,y\n1,5,2,5\n3,5,4,5\n", says: "line 2: cell 3"},
	{text: "x,y\n1,2\n3,\"a\n4,b\n", says: "line 3: a quote is never closed"},
	{text: "m,y\n\"a,1\nb,2\n\"c,3\n", says: "line 2: a quoted cell"},
	{text: "m\né\n\xe9\n", says: "line 3: the text is neither"},
	{text: "x\x00,\x00", says: "not a table of text"},
	{text: "x\n1\n", options: Options{Sheet: "a"}, says: "--sheet"},
	{text: "x\n1\n", options: Options{Decimal: "dot"}, says: "point or comma"},
}

func wantError(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want an error with %q", err, says)
	}
}

func TestRefused(t *testing.T) {
	for _, c := range refused {
		_, err := readText(c.text, c.options)
		wantError(t, err, c.says)
	}
}

func TestLateCellsDecide(t *testing.T) {
	const rows = 30000
	for _, c := range []struct{ early, late, want string }{
		{"1,234;1", "1,000,000;1", "x[1234 1e+06] y[1 1]"},
		{"1.234;1", "0,5;1", "x[1234 0.5] y[1 1]"},
		{"1234;1", "0,5;1", "x[1234 0.5] y[1 1]"},
		{"03/04/2025;1", "03/14/2025;1", "x[2025-03-04 2025-03-14] y[1 1]"},
		{";1000", "a;1", `x["" "a"] y[1000 1]`},
		{strings.Repeat("a", 40) + ";1", "é;1", `x["` + strings.Repeat("a", 40) + `" "é"] y[1 1]`},
		{strings.Repeat("a", 40) + ";1", "\xe9;1", `x["` + strings.Repeat("a", 40) + `" "é"] y[1 1]`},
	} {
		for _, once := range []bool{false, true} {
			b, err := readText("x;y\n"+strings.Repeat(c.early+"\n", rows)+c.late, Options{Once: once})
			must(t, err)
			if got := show(b.Columns, rows-1); got != c.want {
				t.Errorf("once %v: got %s, want %s", once, got, c.want)
			}
		}
	}
	_, err := readText("x\n"+strings.Repeat("pending\n", rows)+strings.Repeat("1.5\n", 2*rows), Options{})
	wantError(t, err, "line 2")
}

func TestRowsAcrossChunksAndPasses(t *testing.T) {
	const rows = 40000
	var text strings.Builder
	label := "a\n\"\"," + strings.Repeat("b", 250)
	text.WriteString("n,m\r\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,\"%s\"\r\n", i, label)
	}
	f, err := Read("t.csv", iotest.HalfReader(strings.NewReader(text.String())), Options{})
	must(t, err)
	for range 2 {
		b, err := gather(f)
		must(t, err)
		if len(b.Lines) != rows {
			t.Fatalf("got %d rows", len(b.Lines))
		}
		for i, line := range b.Lines {
			if line != 2+2*i || b.Columns[0].Numbers[i] != float64(i) || len(b.Columns[1].Labels[i]) != len(label)-1 {
				t.Fatalf("row %d is wrong", i)
			}
		}
	}
	must(t, f.Close())
}

// endless repeats a pattern for ever.
type endless struct {
	pattern string
	at      int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.pattern[e.at]
		if e.at++; e.at == len(e.pattern) {
			e.at = 0
		}
	}
	return len(p), nil
}

func TestEndlessStreamIsNotKeptAndStops(t *testing.T) {
	f, err := Read("t", io.MultiReader(strings.NewReader("x;m\n"), &endless{pattern: "1;a\n"}), Options{Once: true})
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, err = range f.Batches(ctx) {
		cancel()
	}
	if !errors.Is(err, context.Canceled) || f.stream.size > batchBytes {
		t.Errorf("got %v, with %d bytes kept", err, f.stream.size)
	}
}

func TestLimits(t *testing.T) {
	for _, start := range []string{"", "x,y\n1,2\n3,\"", "x,y\n" + strings.Repeat("1,2\n", 20000)} {
		stream := io.MultiReader(strings.NewReader(start), &endless{pattern: "a"})
		_, err := gatherAndClose(Read("t", stream, Options{Once: true}))
		wantError(t, err, "16 MiB")
	}
	headings := make([]string, maxColumns+1)
	for i := range headings {
		headings[i] = fmt.Sprint("c", i)
	}
	_, err := readText(strings.Join(headings, ","), Options{})
	wantError(t, err, "5000 columns")

	f, err := Read("t", strings.NewReader(strings.Join(headings[1:], ",")+strings.Repeat("\n1,2", 1000)), Options{})
	must(t, err)
	for b, err := range f.Batches(t.Context()) {
		must(t, err)
		if cells := len(b.Lines) * len(b.Columns); cells > batchCells {
			t.Fatalf("short rows gave a batch of %d cells", cells)
		}
	}
}

func TestBrokenStreamIsAnError(t *testing.T) {
	for _, text := range []string{"", "x\n1\n", "x\n" + strings.Repeat("0.5\n", 50000)} {
		stream := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
		_, err := gatherAndClose(Read("t", stream, Options{}))
		wantError(t, err, "cut short")
	}
}

func TestReadMatrix(t *testing.T) {
	for _, text := range []string{"2,0.5\n0.5,3\n", "2;0,5\r\n0,5;3", "2\t.5\n\n.5\t3\n"} {
		got, err := ReadMatrix(save(t, []byte(text)))
		if err != nil || !reflect.DeepEqual(got, [][]float64{{2, 0.5}, {0.5, 3}}) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, says := range map[string]string{
		"1,2\n": "square", "1\n2\n": "square", "a,b\n1,2\n3,4\n": "headings", "1,2\n3,\n": "blank",
	} {
		_, err := ReadMatrix(save(t, []byte(text)))
		wantError(t, err, says)
	}
}
