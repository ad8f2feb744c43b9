package table

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/xuri/excelize/v2"
)

func wantTable(t *testing.T, path string, o Options, want string) {
	t.Helper()
	b, err := gatherAndClose(Open(path, o))
	must(t, err)
	if got := describe(b); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// newBook returns a workbook of some rows, after a change to it.
func newBook(t *testing.T, rows [][]any, change func(book *excelize.File)) []byte {
	t.Helper()
	book := excelize.NewFile()
	for i, row := range rows {
		place, _ := excelize.CoordinatesToCellName(1, i+1)
		must(t, book.SetSheetRow("Sheet1", place, &row))
	}
	change(book)
	data, err := book.WriteToBuffer()
	must(t, err)
	return data.Bytes()
}

func zipped(t *testing.T, parts map[string]string) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range parts {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		must(t, err)
		_, err = io.WriteString(w, text)
		must(t, err)
	}
	must(t, archive.Close())
	return out.Bytes()
}

func unzipped(t testing.TB, data []byte) map[string]string {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	parts := map[string]string{}
	for _, part := range archive.File {
		r, err := part.Open()
		must(t, err)
		text, err := io.ReadAll(r)
		must(t, err)
		parts[part.Name] = string(text)
	}
	return parts
}

func TestWorkbookStylesGiveTypes(t *testing.T) {
	rows := [][]any{{"long", "minutes", "zip", "done", "share"}, {500.5, 0.0625, 313, true, 0.25}}
	data := newBook(t, rows, func(book *excelize.File) {
		for place, code := range map[string]string{"A2": "[h]:mm", "B2": "[mm]", "C2": "00000", "E2": "0%"} {
			id, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
			must(t, err)
			must(t, book.SetCellStyle("Sheet1", place, place, id))
		}
	})
	const want = `long[4.32432e+07] minutes[5400] zip["00313"] done["true"] share[0.25] long in s minutes in s`
	wantTable(t, save(t, data), Options{}, want)
	for _, ending := range []string{".xlsx", ".parquet"} {
		wantTable(t, save(t, passThrough(t, string(data), "t"+ending, hinted(Skip, ""))), Options{},
			strings.Replace(want, " long in", " new[0.5] long in", 1))
	}
}

func TestMergedCells(t *testing.T) {
	rows := [][]any{
		{"Trial"}, {"oven", "Readings"}, {nil, "x", "y"}, {"a", 1, 2}, {nil, 3, 5}, {"b", 7, 6}, {nil, 9, 1},
	}
	data := newBook(t, rows, func(book *excelize.File) {
		for _, area := range [][2]string{{"A1", "C1"}, {"A2", "A3"}, {"B2", "C2"}, {"A4", "A5"}, {"A6", "A7"}} {
			must(t, book.MergeCell("Sheet1", area[0], area[1]))
		}
	})
	wantTable(t, save(t, data), Options{}, `oven["a" "a" "b" "b"] x[1 3 7 9] y[2 5 6 1]`)
}

func TestArchives(t *testing.T) {
	parts := unzipped(t, newBook(t, [][]any{{"x"}, {1}, {2}}, func(*excelize.File) {}))
	delete(parts, "xl/styles.xml")
	wantTable(t, save(t, zipped(t, parts)), Options{}, "x[1 2]")
	wantTable(t, save(t, zipped(t, map[string]string{"runs/t.csv": "x\n1\n", "README": "a"})), Options{}, "x[1]")

	const sheet = "xl/worksheets/sheet1.xml"
	whole := parts[sheet]
	third := strings.Index(whole, `<row r="3"`)
	for _, broken := range []string{whole[:third], whole[:third] + "R&D" + whole[third:]} {
		parts[sheet] = broken
		_, err := Open(save(t, zipped(t, parts)), Options{})
		wantError(t, err, "damaged")
	}
	for says, parts := range map[string]map[string]string{
		"OpenDocument": {"content.xml": ""}, "2 tables": {"a.csv": "", "b.csv": ""},
	} {
		_, err := Open(save(t, zipped(t, parts)), Options{})
		wantError(t, err, says)
	}
}

func parquetOf[T any](t *testing.T, rows []T, options ...parquet.WriterOption) []byte {
	t.Helper()
	var out bytes.Buffer
	must(t, parquet.Write(&out, rows, options...))
	return out.Bytes()
}

func TestParquetColumnsPassThroughUnchanged(t *testing.T) {
	type row struct {
		X      float64   `parquet:"x"`
		Serial int64     `parquet:"serial,dict"`
		Small  *float32  `parquet:"small,optional"`
		Region string    `parquet:"region"`
		Seen   time.Time `parquet:"seen,timestamp(nanosecond)"`
		List   []int32   `parquet:"list,list"`
	}
	var rows []row
	for i := range 700 {
		r := row{X: float64(i), Serial: 1<<60 + int64(i%9), Region: "NA", Seen: time.Unix(1e9, int64(i)).UTC()}
		if r.List = make([]int32, i%4); i%3 > 0 {
			r.Small = new(float32(0.1))
		}
		rows = append(rows, r)
	}
	data := parquetOf(t, rows, parquet.PageBufferSize(512), parquet.MaxRowsPerRowGroup(300))
	onlyX := Options{Hint: func(heading string) Hint { return Hint{Kind: map[bool]Kind{false: Skip}[heading == "x"]} }}
	out := passThrough(t, string(data), "t.parquet", onlyX)
	back, err := parquet.Read[row](bytes.NewReader(out), int64(len(out)))
	if must(t, err); !bytes.Equal(parquetOf(t, back), parquetOf(t, rows)) {
		t.Error("the rows have changed")
	}
	const want = "2,1152921504606846978,0.1,NA,2001-09-09T01:46:40.000000002Z,\"[0,0]\","
	if got := strings.Split(string(passThrough(t, string(data), "", onlyX)), "\n")[3]; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err = gatherAndClose(Open(save(t, data), Options{}))
	wantError(t, err, `column "list" holds lists or records; leave it out with --ignore`)
}

// The schemas are what pyarrow stores for one column t of durations.
func TestParquetDurationsKeepTheirUnit(t *testing.T) {
	type row struct {
		T int64 `parquet:"t"`
	}
	for ticks, schema := range map[int64]string{
		1e3: "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAU" +
			"AAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAAB0AAAABAAEAAQAAAAAAAAA",
		1e9: "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAU" +
			"AAgABgAHAAwAAAAQABAAAAAAAAESEAAAABgAAAAEAAAAAAAAAAEAAAB0AAYACAAGAAYAAAAAAAMA",
	} {
		data := parquetOf(t, []row{{90 * ticks}}, parquet.KeyValueMetadata("ARROW:schema", schema))
		wantTable(t, save(t, data), Options{}, "t[90] t in s")
		wantTable(t, save(t, data), fitted(Hint{Kind: Number, Unit: "min"}), "t[1.5] t in min")
		wantTable(t, save(t, passThrough(t, string(data), "t.parquet", Options{})), Options{}, "t[90] new[0.5] t in s")
	}
}

func TestParquetFolder(t *testing.T) {
	type first struct {
		X float64
		Y int32
	}
	type second struct{ Y, X float64 }
	folder := t.TempDir()
	add := func(name string, data []byte) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	add("_SUCCESS", nil)
	add("site=a%20b/part-0.parquet", parquetOf(t, []first{{1, 2}}))
	add("site=a%20b/.part-0.parquet.crc", []byte("PAR1"))
	add("site=c/000000_0", parquetOf(t, []second{{4.5, 3}}))
	wantTable(t, folder, Options{}, `X[1 3] Y[2 4.5] site["a b" "c"]`)
	add("site=d/part-0.parquet", parquetOf(t, []struct{ X float64 }{{1}}))
	_, err := Open(folder, Options{})
	wantError(t, err, `part site=d/part-0.parquet: there is no column "Y"`)
}

// withFirstPage rewrites the header and body of the first page of a file of one column, and the footer to match.
func withFirstPage(t *testing.T, data []byte, change func(header *format.PageHeader, body []byte) []byte) []byte {
	t.Helper()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	var header format.PageHeader
	protocol, rest := new(thrift.CompactProtocol), bytes.NewBuffer(data[4:])
	must(t, thrift.NewDecoder(protocol.NewReader(rest)).Decode(&header))
	body := change(&header, rest.Next(int(header.CompressedPageSize)))
	header.CRC, header.CompressedPageSize = 0, int32(len(body))
	page, err := thrift.Marshal(protocol, &header)
	must(t, err)
	chunk := &file.Metadata().RowGroups[0].Columns[0].MetaData
	chunk.TotalCompressedSize, chunk.TotalUncompressedSize = int64(len(page)+len(body)), 1<<40
	footer, err := thrift.Marshal(protocol, file.Metadata())
	must(t, err)
	footer = binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))
	return slices.Concat(data[:4], page, body, footer, data[:4])
}

func TestParquetPages(t *testing.T) {
	type row struct {
		X *float64 `parquet:"x,optional"`
	}
	for _, codec := range []compress.Codec{
		&parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw,
	} {
		nulls := parquetOf(t, []row{{}, {}}, parquet.Compression(codec))
		wantTable(t, save(t, withFirstPage(t, nulls, func(h *format.PageHeader, body []byte) []byte {
			h.DataPageHeaderV2.V.IsCompressed = thrift.New(true)
			return body[:h.DataPageHeaderV2.V.DefinitionLevelsByteLength]
		})), Options{}, "x[NaN NaN]")

		data := parquetOf(t, slices.Repeat([]row{{new(1.5)}}, 100), parquet.Compression(codec))
		for _, lie := range []func(h *format.PageHeader){
			func(h *format.PageHeader) { h.UncompressedPageSize = 2e9 },
			func(h *format.PageHeader) { h.UncompressedPageSize = 2e8 },
			func(h *format.PageHeader) { h.DataPageHeaderV2.V.NumValues = 2e9 },
		} {
			path := save(t, withFirstPage(t, data, func(h *format.PageHeader, body []byte) []byte {
				lie(h)
				return body
			}))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := gatherAndClose(Open(path, Options{}))
			runtime.ReadMemStats(&after)
			if wantError(t, err, "page"); after.TotalAlloc-before.TotalAlloc > 30<<20 {
				t.Errorf("%v: allocated %d bytes", codec, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}

func TestTextKeepsItsMeaningInTypedFormats(t *testing.T) {
	const text = "code,serial,day,ok,region\n2E7,1152921504606846977,2025-03-04,TRUE,NA\n1234,2,2025-03-05,false,NA\n"
	const want = "2E7,1152921504606846977,2025-03-04,true,NA,0.5,0.5\n1234,2,2025-03-05,false,NA,,\n"
	for _, ending := range []string{".xlsx", ".parquet"} {
		stored := passThrough(t, text, "t"+ending, hinted(Skip, ""))
		if _, got, _ := strings.Cut(string(passThrough(t, string(stored), "", hinted(Skip, ""))), "\n"); got != want {
			t.Errorf("%s: got %q", ending, got)
		}
	}
}

func TestColumnsInMemory(t *testing.T) {
	columns := []Column{
		{Name: "x", Labels: []string{"1 mm", "2 mm", "Total"}}, {Name: "y", Numbers: []float64{1, 2, 3}},
		{Name: "lot", Kind: Text, Labels: []string{"1", "2", "3"}},
	}
	_, err := gatherAndClose(FromColumns("frame", columns, fitted(Hint{Kind: Number})))
	wantError(t, err, `frame, row 3, column "x"`)
	columns[0].Labels[2] = "3 mm"
	b, err := gatherAndClose(FromColumns("frame", columns, Options{}))
	if must(t, err); describe(b) != `x[1 2 3] y[1 2 3] lot["1" "2" "3"] x in mm` {
		t.Errorf("got %s", describe(b))
	}
}
