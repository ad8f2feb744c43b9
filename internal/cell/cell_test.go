package cell

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestDecimalsRoundAsStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"0", "-0", "5.", ".5", "1e22", "9007199254740993", "9999999999999999999", "18446744073709551616",
		"0.000000000000000000000000001", "4.9e-324", "1e-400", "00000000000000000000001.5"}
	for range 50000 {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(30)-15))
		halfway := new(big.Float).SetPrec(60).SetFloat64(x)
		halfway.Add(halfway, big.NewFloat((math.Nextafter(x, math.Inf(1))-x)/2))
		texts = append(texts, strconv.FormatFloat(x, 'g', -1, 64), strconv.FormatFloat(x, 'f', random.IntN(25), 64),
			halfway.Text('e', 18), fmt.Sprintf("%d.5", 1<<52+random.Int64N(1<<52)))
	}
	for _, text := range texts {
		want, _ := strconv.ParseFloat(text, 64)
		for _, tail := range []string{"\n", ",12345678\n"} {
			got, end, ok := ScanDecimal([]byte(text+tail), 0, '.')
			if !ok || end != len(text) || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s: got %v, want %v", text, got, want)
			}
		}
	}
}

func TestNotNumbers(t *testing.T) {
	for _, text := range []string{
		"-", ".", "e5", "1e", "1_000", "1,23,4", "1.2,3", "12 34", "--1", "1-2", "$", "%", "12 kg",
	} {
		if Classify([]byte(text)).Type != Text {
			t.Errorf("%q is not text", text)
		}
	}
}

func TestParseTime(t *testing.T) {
	want := time.Date(2025, 3, 14, 15, 9, 0, 0, time.UTC)
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006/1/2 15:04", "02.01.2006 15:04", "1/2/06 3:04 PM",
		"2 Jan 2006 15:04 MST", "January 2, 2006 3:04pm", "02-Jan-06 15:04:05.000"} {
		if got, err := ParseTime(want.Format(layout)); err != nil || !got.Equal(want) || got.Location() != time.UTC {
			t.Errorf("%s: got %v, %v", layout, got, err)
		}
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02 15:04:05.999 -0700"} {
		want := want.Add(250 * time.Millisecond).In(time.FixedZone("", -(3*60+30)*60))
		if got, err := ParseTime(want.Format(layout)); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", layout, got, err)
		}
	}
	for _, text := range []string{
		"", "2025", "03/04/2025", "2025-13-01", "2025-03-04T25:00", "2025-03-04 10:00 CST", "March",
	} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestPeriodsStandForTheirFirstDay(t *testing.T) {
	for want, texts := range map[string][]string{
		"2021-01-01": {"Jan-21", "Jan 21", "January 2021", "2021-01", "2021/01", "01/2021", "2021 Jan", "2021M01"},
		"1949-07-01": {"1949 Q3", "1949Q3", "1949-Q3", "Q3 1949", "q3/1949"},
		"2024-12-30": {"2025-W01"},
		"2021-03-04": {"2021-Mar-04", "Mar 4, 21"},
	} {
		for _, text := range texts {
			if got, err := ParseTime(text); err != nil || got.Format(time.DateOnly) != want {
				t.Errorf("%s: got %v, %v", text, got, err)
			}
		}
	}
	for _, text := range []string{"1949 Q5", "1949 Q0", "Q1", "2025-W53", "1/1000", "2021-22", "Jan-2", "20211"} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestParseNumber(t *testing.T) {
	for _, c := range []struct {
		text, unit string
		want       float64
	}{
		{"95%", "", 0.95}, {"95%", "%", 95}, {" 1.234 ", "", 1.234}, {"0,75", "", 0.75}, {"1,234.5", "", 1234.5},
		{"-1e3", "", -1000}, {"50.7 ºC", "°C", 50.7}, {"2e3eV", "eV", 2000}, {"3 hours", "h", 3},
		{"1:30", "min", 90}, {"-1 days +23:00:00", "s", -3600}, {"2 days, 0:00:01.5", "s", 172801.5},
	} {
		if got, err := ParseNumber(c.text, c.unit); err != nil || got != c.want {
			t.Errorf("%q in %q: got %v, %v", c.text, c.unit, got, err)
		}
	}
	for _, text := range []string{"", "1,234", "inf", "NaN", "1e999", "5 °F", "1:30", "0x10"} {
		if got, err := ParseNumber(text, "°C"); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestDurationsReadBack(t *testing.T) {
	for seconds, want := range map[float64]string{
		0: "00:00:00", -5.5: "-00:00:05.5", 130500: "36:15:00", 4e7 + 0.001: "11111:06:40.001",
		1e-9: "00:00:00.000000001",
	} {
		text := appendDuration(nil, seconds)
		got, ok := ReadDuration(text)
		if string(text) != want || !ok || math.Abs(got-seconds) > 1e-15*math.Abs(seconds) {
			t.Errorf("%v is written %s, and read as %v", seconds, text, got)
		}
	}
}
