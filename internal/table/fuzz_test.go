package table

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// FuzzRead checks that any bytes give a short error or whole, finite columns that can be written.
func FuzzRead(f *testing.F) {
	for _, c := range readable {
		f.Add([]byte(c.text))
	}
	for _, c := range layouts {
		f.Add([]byte(c.text))
	}
	for _, c := range refused {
		f.Add([]byte(c.text))
	}
	for _, ending := range endings {
		f.Add(writeColumns(f, "t"+ending, randomColumns(rand.New(rand.NewPCG(1, 1)))))
	}
	f.Fuzz(checkRead)
}

func checkRead(t *testing.T, data []byte) {
	file := newFile("t", Options{})
	b, err := gatherAndClose(file.opened(file.openAny(file.record(bytes.NewReader(data)))))
	if err != nil {
		if message := err.Error(); strings.Count(message, "\n") > 1 || strings.Contains(message, "disagree") {
			t.Fatal(err)
		}
		return
	}
	for _, c := range b.Columns {
		if slices.ContainsFunc(c.Numbers, func(x float64) bool { return math.IsInf(x, 0) }) {
			t.Fatalf("column %q is infinite", c.Name)
		}
	}
	if !slices.IsSorted(b.Lines) {
		t.Fatalf("lines are out of order: %v", b.Lines)
	}
	passThrough(t, string(data), []string{"", ".parquet"}[len(data)%2], Options{})
	_, _ = gatherAndClose(Open(save(t, data), targetY))
}

// FuzzSheet reaches the cells of a workbook, which FuzzRead cannot for the archive's checksums.
func FuzzSheet(f *testing.F) {
	const sheet = "xl/worksheets/sheet1.xml"
	parts := unzipped(f, writeColumns(f, "t.xlsx", randomColumns(rand.New(rand.NewPCG(1, 1)))))
	f.Add(`<sheetData><row r="1"><c r="B1" t="str"><v>x</v></c><c t="inlineStr"><is><t>y</t></is></c></row>` +
		`<row><c r="B2" s="1"><v>45000.5</v></c><c t="b"><v>1</v></c></row><row><c r="C3" s="4"><v>2</v></c></row>` +
		`</sheetData><mergeCells><mergeCell ref="B2:B3"/></mergeCells>`)
	f.Fuzz(func(t *testing.T, cells string) {
		changed := map[string]string{sheet: cells}
		for _, name := range []string{"xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"} {
			changed[name] = parts[name]
		}
		checkRead(t, zipped(t, changed))
	})
}
