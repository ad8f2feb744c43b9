package table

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
			got, end, ok := scanDecimal([]byte(text+tail), 0, '.')
			if !ok || end != len(text) || math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s: got %v, want %v", text, got, want)
			}
		}
	}
}

func TestNotNumbers(t *testing.T) {
	for _, text := range []string{"-", ".", "e5", "1e", "1_000", "1,23,4", "1.2,3", "12 34", "--1", "1-2", "$", "%", "12 kg"} {
		if classify([]byte(text)).kind != Text {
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
	for _, text := range []string{"", "2025", "03/04/2025", "2025-13-01", "2025-03-04T25:00", "2025-03-04 10:00 CST", "March"} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
