package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// describe shows all that a table gives: its values, and any units and marks.
func describe(b *Batch) string {
	text := show(b.Columns, 0)
	for _, c := range b.Columns {
		if c.Unit != "" {
			text += fmt.Sprintf(" %s in %s", c.Name, c.Unit)
		}
		if c.Marks != nil {
			text += fmt.Sprintf(" marks%d", c.Marks)
		}
	}
	return text
}

var targetY = Options{Hint: func(heading string) Hint { return Hint{Target: heading == "y"} }}

func fitted(hint Hint) Options { return Options{Hint: func(string) Hint { return hint }} }

const (
	runs     = "a,12.5,3.1\nb,17.25,4.7\nc,11,9.4\nd,19.5,2.2\n"
	runsRead = `n["a" "b" "c" "d"] x[12.5 17.25 11 19.5] y[3.1 4.7 9.4 2.2]`
	pairs    = "12.5,3.1\n17.25,4.7\n11,9.4\n19.5,2.2\n"
	pairRead = "x[12.5 17.25 11 19.5] y[3.1 4.7 9.4 2.2]"
)

var layouts = []struct {
	name, text string
	options    Options
	want, note string
}{
	{name: "units", text: "x,y\n°C,[%]\n" + pairs, want: pairRead + " x in °C y in %", note: "line 2 for units"},
	{name: "units of some", text: "n,x,y\n,mm,-\n" + runs, want: runsRead + " x in mm", note: "units"},
	{name: "units below a title", text: "Trial,4\n\nx,y\nh,kg/m3\n" + pairs,
		want: pairRead + " x in h y in kg/m3", note: "units"},
	{name: "percent twice", text: "x,y\ns,%\n1,12%\n", want: "x[1] y[0.12] x in s", note: "units"},
	{name: "groups above", text: "Sample,Readings,\nn,x,y\n" + runs, want: runsRead},
	{name: "groups repeated", text: "in,in,out\nn,x,y\n" + runs, want: runsRead, note: "lowest"},
	{name: "groups and units", text: "Run,Readings,\n,x,y\n,s,m\nA,1,2\nA,3,4\n",
		want: `Run["A" "A"] x[1 3] y[2 4] x in s y in m`, note: "units"},
	{name: "groups needed", text: "A,,B,\nlow,high,low,high\n1,2,3,4\n",
		want: "A low[1] A high[2] B low[3] B high[4]", note: "lines 1 to 2"},
	{name: "descriptions below", text: "x,y\nOven heat,Final yield\n" + pairs, want: pairRead, note: "highest"},
	{name: "descriptions above", text: "Oven heat,Yield\nx,y\n" + pairs, options: Options{Expect: []string{"y", "z"}},
		want: pairRead, note: "lowest"},
	{name: "headings again", text: "x,y\n12.5,3.1\n17.25,4.7\nx,y\n11,9.4\n19.5,2.2\n", want: pairRead, note: "line 4"},
	{name: "times as row names", text: ",x\n2025-01-01,1\n", want: "x[1]", note: "row names"},

	{name: "total", text: "n,x,y\n" + runs + "合計,60.25,19.4\n", want: runsRead, note: "line 6"},
	{name: "bare total", text: "x,y\n" + pairs + "60.25,19.4\n", want: pairRead, note: "total"},
	{name: "total of one column", text: "x,y\n" + pairs + "Summe,19.4\n", want: pairRead, note: "total"},
	{name: "total with no label", text: "x,y\n" + pairs + ",19.4\n", want: pairRead, note: "total"},
	{name: "average", text: "n,x,y\n" + runs + "Moyenne,15.06,4.85\n", want: runsRead, note: "total"},
	{name: "statistics", want: runsRead, note: "lines 7, 8, 9, 10, 11",
		text: "n,x,y\n" + runs + "\nMin,11,2.2\nMax,19.5,9.4\nMean,15.063,4.85\nSD,3.98,3.2\nMedian,14.875,3.9\n"},
	{name: "described", want: pairRead, note: "lines 6, 7, 8, 9",
		text: ",x,y\n0,12.5,3.1\n1,17.25,4.7\n2,11,9.4\n3,19.5,2.2\n" +
			"count,4,4\nmean,15.0625,4.85\n25%,12.125,2.875\nmax,19.5,9.4\n"},
	{name: "total of counts", text: "x,y\n1,5\n2,7\n1,6\n2,9\n1,5\n2,4\nTotal,36\n",
		want: "x[1 2 1 2 1 2] y[5 7 6 9 5 4]", note: "total"},
	{name: "subtotals", want: `n["a" "a" "b" "b"] ` + pairRead, note: "lines 4, 7, 8",
		text: "n,x,y\na,12.5,3.1\na,17.25,4.7\na sum,29.75,7.8\n" +
			"b,11,9.4\nb,19.5,2.2\nb sum,30.5,11.6\nall,60.25,19.4\n"},
	{name: "total above", text: "n,x,y\nTotal,60.25,19.4\n" + runs, want: runsRead, note: "line 2"},
	{name: "bare total above", text: "x,y\n60.25,19.4\n" + pairs, want: pairRead, note: "line 2"},
	{name: "total above, notes below", text: "x,y\nSumme,19.4\n" + pairs + "\nBy:,Ann\nHumidity,40\n",
		want: pairRead, note: "line 2"},
	{name: "statistics above", text: "n,x,y\nMax,19.5,9.4\nMean,15.063,4.85\n\n" + runs,
		want: runsRead, note: "lines 2, 3"},
	{name: "total above and below", text: "n,x,y\nAll,60.25,19.4\n" + runs + "Sum,60.25,19.4\n",
		want: runsRead, note: "lines 2, 7"},
	{name: "total of a total above", text: "n,x,y\nAll,60.25,19.4\n" + runs + "Sum,120.5,38.8\n",
		want: runsRead, note: "lines 2, 7"},
	{name: "total above the headings", text: ",60.25,19.4\nn,x,y\n" + runs, want: runsRead},
	{name: "pivot table", want: `n["a" "a" "b" "b"] ` + pairRead, note: "lines 2, 5, 8",
		text: "n,x,y\nA,29.75,7.8\na,12.5,3.1\na,17.25,4.7\nB,30.5,11.6\nb,11,9.4\nb,19.5,2.2\nall,60.25,19.4\n"},
	{name: "center point first", text: "n,x,y\ne,175,16\na,150,10\nb,200,20\nc,150,12\nd,200,22\n", options: targetY,
		want: `n["e" "a" "b" "c" "d"] x[175 150 200 150 200] y[16 10 20 12 22]`},
	{name: "halving times", text: "x,y\n60,600\n30,300\n15,150\n10,100\n5,50\n",
		want: "x[60 30 15 10 5] y[600 300 150 100 50]"},
	{name: "rough average", text: "n,x,y\nS1,12,31\nS2,57,47\nS3,11,94\nS4,90,22\nØ,43,49\nCV,0.9,0.7\n", note: "6, 7",
		want: `n["S1" "S2" "S3" "S4"] x[12 57 11 90] y[31 47 94 22]`},
	{name: "average of one column", text: "n,x,y\nS1,1,31\nS2,5,47\nS3,2,94\nS4,9,22\nMean,,49\n", note: "line 6",
		want: `n["S1" "S2" "S3" "S4"] x[1 5 2 9] y[31 47 94 22]`},
	{name: "rulers", text: "x,y\n°C,1\n====,====\n" + pairs + "----,----\n60.25,19.4\n\n2025-01-02\n",
		want: pairRead + " x in °C", note: "line 9, which holds a total"},
	{name: "labeled center", text: "n,x,y\nr1,1,10.1\nr2,3,50.7\nr3,1,10.9\nr4,3,51.1\ncenter,2,30.7\n",
		options: targetY,
		want:    `n["r1" "r2" "r3" "r4" "center"] x[1 3 1 3 2] y[10.1 50.7 10.9 51.1 30.7]`},
	{name: "center point", text: "n,x,y\na,150,10\nb,200,20\nc,150,12\nd,200,22\ne,175,16\n", options: targetY,
		want: `n["a" "b" "c" "d" "e"] x[150 200 150 200 175] y[10 20 12 22 16]`},
	{name: "doubling times", text: "x,y\n5,50\n10,100\n15,150\n30,300\n60,600\n",
		want: "x[5 10 15 30 60] y[50 100 150 300 600]"},

	{name: "notes", text: "x,y\n" + pairs + "\nOn line 2\nBy:,Ann\nDate:,2025-01-02\nHumidity,40\n",
		want: pairRead, note: "notes"},
	{name: "notes below labels", text: "n,x,y\n" + runs + "* oven was cold\n", want: runsRead, note: "notes"},
	{name: "notes with commas", text: "x,y\n" + pairs + "Made on May 3, 2024, by Ann\n", want: pairRead, note: "notes"},
	{name: "many notes", text: "x,y\n1,2\n\nOne\nTwo\nThree\n", want: "x[1] y[2]", note: "notes"},
	{name: "notes below one column", text: "x\n1\n2\n\nSource: lab\n", want: "x[1 2]", note: "line 5"},
	{name: "run not yet made", text: "n,x\na,1\nb,\n", want: `n["a" "b"] x[1 NaN]`},
	{name: "data below a gap", text: "n,x\na,1\n\nb,2\n", want: `n["a" "b"] x[1 2]`},

	{name: "spaces", text: "Trial 4, May\n   x   y\n" + strings.ReplaceAll(pairs, ",", "  ") + "\nOn line 2 only\n",
		want: pairRead, note: "notes"},
	{name: "spaces of NumPy", text: "# x y\n" + strings.ReplaceAll(pairs, ",", " "), want: pairRead},
	{name: "spaces of R", text: "\"m\" \"x\"\n\"1\" \"a b\" 5\n\"2\" \"c\" NA\n", want: `m["a b" "c"] x[5 NaN]`},
	{name: "spaces and commas", text: "x y\n1,5 2,5\n3,5 4\n5,5 1\n", want: "x[1.5 3.5 5.5] y[2.5 4 1]"},
	{name: "spaces in cells", text: "oven heat   made of\n50.5 °C     mild steel\n",
		want: `oven heat[50.5] made of["mild steel"] oven heat in °C`, note: "°C"},
	{name: "spaces with a blank", text: "   x   y  z\n 1.5      7\n12.5 3.5  8\n 2.5 4.5  9\n",
		want: "x[1.5 12.5 2.5] y[NaN 3.5 4.5] z[7 8 9]"},
	{name: "spaces in aligned cells",
		want: `x[1.5 2.5] at[2025-01-02T10:00:00Z 2025-01-03T11:00:00Z] m["mild steel" "tin"]`,
		text: "  x               at          m\n1.5 2025-01-02 10:00 mild steel\n2.5 2025-01-03 11:00        tin\n"},
	{name: "spaces in one column", text: "start time\n2025-01-02 10:00\n", want: "start time[2025-01-02T10:00:00Z]"},

	{name: "unit in cells", text: "x;y\n50,7 °C;1\n51ºC;2\n52;3\n", want: "x[50.7 51 52] y[1 2 3] x in °C", note: "°C"},
	{name: "unit of the model", text: "x\n12%\n13\n", options: fitted(Hint{Kind: Number, Unit: "%"}),
		want: "x[12 13] x in %"},
	{name: "doses", text: "x,y\n500 mg,1\n1 g,2\n", want: `x["500 mg" "1 g"] y[1 2]`},
	{name: "seats", text: "x\n1A\n1B\n2A\n", want: `x["1A" "1B" "2A"]`},
	{name: "placeholders", text: "x,s\n1,-\n-,+\n?,-\n.,+\n",
		want: `x[1 NaN NaN NaN] s["-" "+" "-" "+"]`, note: "blanks"},
	{name: "months", text: "d\nDec-20\nJan-21\n", want: "d[2020-12-01 2021-01-01]"},
	{name: "quarters", text: "d,y\n1949 Q1,1\n1949 Q2,2\n", want: "d[1949-01-01 1949-04-01] y[1 2]"},
	{name: "codes", text: "x\n2714\n00313\n2E7\n1000\n1001\n",
		want: `x["2714" "00313" "2E7" "1000" "1001"]`, note: "00313"},
	{name: "codes with many an E", text: "x\n00313\n2E7\n4E1\n", want: `x["00313" "2E7" "4E1"]`, note: "00313"},
	{name: "cylinders", text: "x\n4\n6\n4\nrotary\n6\n4\n", want: `x["4" "6" "4" "rotary" "6" "4"]`, note: "rotary"},
	{name: "regions", text: "r,m\nEU,steel\nNA,NA\nAS,tin\n",
		want: `r["EU" "NA" "AS"] m["steel" "" "tin"]`, note: "NA in r"},
	{name: "region of the model", text: "r\nNA\n", options: fitted(Hint{Kind: Text, Format: codesFormat}),
		want: `r["NA"]`},
	{name: "elapsed", text: "t\n12:30\n36:00:01\n", want: "t[45000 129601] t in s"},
	{name: "elapsed in hours", text: "t\n1:30\n", options: fitted(Hint{Kind: Number, Unit: "h"}),
		want: "t[1.5] t in h"},
	{name: "booleans as numbers", text: "b\nTRUE\nfalse\n", options: fitted(Hint{Kind: Number}), want: "b[1 0]"},
	{name: "marks", text: "x,y\n1,<0.5\n2,> 100\n3,failed\n4,7\n", options: targetY,
		want: "x[1 2 3 4] y[0.5 100 NaN 7] marks[1 2 3 0]"},
	{name: "only marks", text: "x;y\n1;<0,5\n2;Failed\n", options: targetY, want: "x[1 2] y[0.5 NaN] marks[1 3]"},
	{name: "two words", text: "x,y\n1,ok\n2,failed\n3,OK\n", options: targetY, want: `x[1 2 3] y["ok" "failed" "OK"]`},

	{name: "Windows heading", text: "QUALIT\xc9\xa0,y\n1,2\n", want: "QUALITÉ[1] y[2]", note: "Windows-1252"},
	{name: "named encoding", text: "\x89\xb7\x93x\n1\n", options: Options{Encoding: "shift_jis"}, want: "温度[1]"},
}

func TestLayouts(t *testing.T) {
	for _, c := range layouts {
		f, err := Read("t.csv", strings.NewReader(c.text), c.options)
		b, err := gatherAndClose(f, err)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		notes := strings.Join(f.Notes(), "; ")
		if got := describe(b); got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %s, want %s; notes: %s", c.name, got, c.want, notes)
		}
	}
}

func TestAmbiguousLayoutsAreRefused(t *testing.T) {
	days := "d\n"
	for day := 1; day <= 31; day++ {
		days += fmt.Sprintf("Jan-%02d\n", day)
	}
	for _, c := range []struct {
		text    string
		options Options
		says    string
	}{
		{text: "x,y\n" + pairs + "Total,19.9\n", says: `line 6, column "x"`},
		{text: "x,y\n" + pairs + "Batch 2\n" + pairs, says: "line 6"},
		{text: "x,y\n" + pairs + "\n4o,5\n", says: "line 7"},
		{text: "n,x\na,pending\nb,2.5\nc,3.5\n", says: "line 2"},
		{text: "x\n1.5 g\n2 kg\n", says: `line 3, column "x": "2 kg" is not in g`},
		{text: "x\n50 °F\n", options: fitted(Hint{Kind: Number, Unit: "°C"}), says: "fitted in °C"},
		{text: "x\n30:00:00\n", options: fitted(Hint{Kind: Number}), says: "fitted on plain numbers"},
		{text: "x,y\n<7,1\n<7,2\n9,3\n", says: `line 2, column "x": "<7" is a bound`},
		{text: "x,y\n1,a\n2,b\n3,c\n", options: targetY, says: `"a" is not a number`},
		{text: "x y z\n1 2 3\n10 300\n4 5 6\n", says: "line 3: spaces"},
		{text: days + "Feb-01\n", says: "a year or a day"},
		{text: "x\n1\n", options: Options{Encoding: "morse"}, says: "no encoding"},
	} {
		_, err := readText(c.text, c.options)
		wantError(t, err, c.says)
	}
}

// Rows of plain data must survive, even where rounding and few columns make a match by chance likeliest.
func TestDataIsNotTakenForASummary(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 2))
		rows, columns, scale := 3+random.IntN(30), 1+random.IntN(3), pick(random, 1.0, 10, 100)
		draw := pick(random, random.Float64, random.ExpFloat64, random.NormFloat64)
		label := pick(random, "", "a", "s%d")
		text := strings.Join([]string{"y", "x", "z"}[:columns], ",") + ",n\n"
		for row := range rows {
			for range columns {
				text += fmt.Sprint(math.Round(10*scale*draw())/scale, ",")
			}
			text += strings.ReplaceAll(label, "%d", fmt.Sprint(row)) + "\n"
		}
		b, err := readText(text, targetY)
		if must(t, err); len(b.Lines) != rows {
			t.Errorf("seed %d: kept lines %v of\n%s", seed, b.Lines, text)
		}
	}
}

func TestFooterOfALongTable(t *testing.T) {
	for _, rows := range []int{87370, 87381, 87390} { // about where the first batch ends
		var text strings.Builder
		text.WriteString("x,y\n")
		sum := 0
		for i := range rows {
			fmt.Fprintf(&text, "%d.5,%d\n", 100+i%900, 10000+i%7)
			sum += 10000 + i%7
		}
		fmt.Fprintf(&text, "\nTotal,%d\nChecked by Ann\nand by Bo\n", sum)
		b, err := readText(text.String(), Options{Once: true})
		if must(t, err); len(b.Lines) != rows {
			t.Errorf("got %d rows of %d", len(b.Lines), rows)
		}
	}
}

func TestTotalAboveALongTable(t *testing.T) {
	const rows = 200_000
	var body strings.Builder
	sumX, sumY := 0, 0
	for i := range rows {
		fmt.Fprintf(&body, "%d,%d\n", 100+i%900, 10000+i%7)
		sumX, sumY = sumX+100+i%900, sumY+10000+i%7
	}
	for first, want := range map[string]int{
		fmt.Sprint("Total,", sumY): rows, fmt.Sprint(sumX, ",", sumY): rows, fmt.Sprint(sumX, ",", sumY/3): rows + 1,
	} {
		b, err := readText("x,y\n"+first+"\n"+body.String(), Options{})
		if must(t, err); len(b.Lines) != want {
			t.Errorf("below %s, got %d rows, want %d", first, len(b.Lines), want)
		}
	}
}

func TestFirstAccentFarDown(t *testing.T) {
	for _, accent := range []string{"é", "\xe9"} {
		const rows = 100_000
		b, err := readText("m\n"+strings.Repeat("a\n", rows)+"caf"+accent, Options{Once: true})
		if must(t, err); b.Columns[0].Labels[rows] != "café" {
			t.Errorf("got %q", b.Columns[0].Labels[rows])
		}
	}
}
