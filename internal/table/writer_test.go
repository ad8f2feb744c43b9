package table

import (
	"archive/zip"
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

var endings = []string{".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet"}

func writeColumns(t testing.TB, name string, columns []Column) []byte {
	t.Helper()
	var headings []string
	for _, c := range columns {
		headings = append(headings, c.Name)
	}
	var out bytes.Buffer
	w, err := NewWriter(&out, name, headings, nil)
	must(t, err)
	must(t, w.Write(NewBatch(columns), nil))
	must(t, w.Close())
	return out.Bytes()
}

// passThrough copies a table, adding a column that is 0.5 and then blank.
func passThrough(t testing.TB, text, name string, o Options) []byte {
	t.Helper()
	f, err := Open(save(t, []byte(text)), o)
	must(t, err)
	var out bytes.Buffer
	w, err := NewWriter(&out, name, f.Headings(), []string{"new"})
	must(t, err)
	for b, err := range f.Batches(t.Context()) {
		must(t, err)
		extra := slices.Repeat([]float64{math.NaN()}, len(b.Lines))
		extra[0] = 0.5
		must(t, w.Write(b, [][]float64{extra}))
	}
	must(t, w.Close())
	must(t, f.Close())
	return out.Bytes()
}

func TestEveryFormatReadsBack(t *testing.T) {
	for seed := range uint64(20) {
		want := randomColumns(rand.New(rand.NewPCG(seed, 1)))
		for _, c := range want {
			for i, x := range c.Numbers {
				// A workbook keeps 15 digits.
				c.Numbers[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 15, 64), 64)
			}
		}
		for _, ending := range endings {
			got, err := gatherAndClose(Open(save(t, writeColumns(t, "t"+ending, want)), Options{}))
			must(t, err)
			if got, want := show(got.Columns, 0), show(want, 0); got != want {
				t.Fatalf("seed %d, %s:\n got %s\nwant %s", seed, ending, got, want)
			}
		}
	}
}

var skipNotes = Options{Hint: func(heading string) Hint { return map[string]Hint{"note": {Kind: Skip}}[heading] }}

func TestPassThrough(t *testing.T) {
	for text, want := range map[string]string{
		"x,note\r\n1.50,007\r\nNA,\r\n2":          "x,note,new\n1.50,007,0.5\nNA,,\n2,,\n",
		"x;note;d\n1,5;2,5;13.04.2025\n2;a, b;\n": "x,note,d,new\n1.5,2.5,2025-04-13,0.5\n2,\"a, b\",,\n",
		"=x,note\n-1,=1+1\n2,-3\n3,@a\n4,a;=b\n5,-2+3\n": "'=x,note,new\n-1,'=1+1,0.5\n" +
			"2,-3,\n3,'@a,\n4,\"a;=b\",\n5,'-2+3,\n",
		"new,new_input\n1,2\n": "new_input_input,new_input,new\n1,2,0.5\n",
		"x\n1\n\n2\n":          "x,new\n1,0.5\n,\n2,\n",
		"x,y\n":                "x,y,new\n",
	} {
		if got := string(passThrough(t, text, "-", skipNotes)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	_, err := NewWriter(io.Discard, "out.json", nil, nil)
	wantError(t, err, ".parquet")
}

func TestWorkbookHoldsNoFormula(t *testing.T) {
	book, err := excelize.OpenReader(bytes.NewReader(passThrough(t, "x,note\n1,=1+1\n2,007\n", "t.xlsx", skipNotes)))
	must(t, err)
	for place, want := range map[string]string{"B2": "=1+1", "B3": "007"} {
		value, _ := book.GetCellValue("Sheet1", place)
		if formula, _ := book.GetCellFormula("Sheet1", place); formula != "" || value != want {
			t.Errorf("%s has the value %q and the formula %q", place, value, formula)
		}
	}
}

func TestWorkbookGivesStoredValues(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Runs")
	must(t, err)
	must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	must(t, book.SetSheetRow("Runs", "B1", &[]any{"Trial"}))
	must(t, book.SetSheetRow("Runs", "B3", &[]any{"x", "day", "at", "m"}))
	must(t, book.SetSheetRow("Runs", "B4", &[]any{1.2345, 366.5, 0.25, "a\nb"}))
	must(t, book.SetSheetRow("Runs", "B7", &[]any{"2,5", nil, nil, "c"}))
	for place, style := range map[string]*excelize.Style{
		"B4": {CustomNumFmt: new(`0.0 "days"`)}, "C4": {NumFmt: 14}, "D4": {NumFmt: 20},
	} {
		id, err := book.NewStyle(style)
		must(t, err)
		must(t, book.SetCellStyle("Runs", place, place, id))
	}
	data, err := book.WriteToBuffer()
	must(t, err)
	path := save(t, data.Bytes())
	for _, sheet := range []string{"", "runs"} {
		b, err := gatherAndClose(Open(path, Options{Sheet: sheet}))
		must(t, err)
		const want = `x[1.2345 2.5] day[1905-01-01T12:00:00Z 0001-01-01] ` +
			`at[1970-01-01T06:00:00Z 0001-01-01] m["a\nb" "c"]`
		if got := show(b.Columns, 0); got != want || !slices.Equal(b.Lines, []int{4, 7}) {
			t.Errorf("got %s on lines %v", got, b.Lines)
		}
	}
	_, err = Open(path, Options{Sheet: "Rins"})
	wantError(t, err, `did you mean "Runs"?`)
}

func TestWorkbookSizeLimit(t *testing.T) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", UncompressedSize64: maxArchive + 1})
	must(t, err)
	must(t, archive.Close())
	_, err = Open(save(t, data.Bytes()), Options{})
	wantError(t, err, "4 GiB")
}

func TestFilesCutShortAreRefused(t *testing.T) {
	columns := randomColumns(rand.New(rand.NewPCG(3, 3)))
	for _, ending := range []string{".csv.gz", ".xlsx", ".parquet"} {
		data := writeColumns(t, "t"+ending, columns)
		for _, size := range []int{len(data) / 2, len(data) - 1} {
			_, err := gatherAndClose(Open(save(t, data[:size]), Options{}))
			wantError(t, err, "cut short")
		}
	}
}

func TestNumbersTypedAsTextInAWorkbook(t *testing.T) {
	path := save(t, writeColumns(t, "t.xlsx", []Column{{Name: "x", Numbers: []float64{1.234}}}))
	b, err := gatherAndClose(Open(path, Options{Decimal: "comma"}))
	must(t, err)
	if got := show(b.Columns, 0); got != "x[1.234]" {
		t.Errorf("a stored number was read as %s", got)
	}
	asText := func(labels ...string) string {
		return save(t, writeColumns(t, "t.xlsx", []Column{{Name: "x", Labels: labels}}))
	}
	b, err = gatherAndClose(Open(asText("1,234", "2,000.5"), Options{}))
	must(t, err)
	if got := show(b.Columns, 0); got != "x[1234 2000.5]" {
		t.Errorf("thousands were read as %s", got)
	}
	for _, labels := range [][]string{{"1.234", "2,5"}, {"1,234", "2.5"}} {
		_, err := gatherAndClose(Open(asText(labels...), Options{}))
		wantError(t, err, "--decimal")
	}
}

func TestSkippedColumnsInParquet(t *testing.T) {
	for text, want := range map[string]parquet.Kind{
		"x,note\n1,2.5\n2,\n": parquet.Double, "x,note\n1,2.5\n2,007\n": parquet.ByteArray,
	} {
		data := passThrough(t, text, "t.parquet", skipNotes)
		f, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
		must(t, err)
		if got := f.Schema().Fields()[1].Type().Kind(); got != want {
			t.Errorf("%q: stored as %v", text, got)
		}
	}
}
