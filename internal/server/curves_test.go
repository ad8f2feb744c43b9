package server

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
)

// curvesBody asks the page's question, with some more members that may replace the usual ones.
func curvesBody(s *Server, more string) string {
	const usual = `"level": "0.95", "interval": "measurement", "at": {"heat": 4.5, "day": 20151},` +
		`"labels": {"line": "south"}, "curves": ["heat", "line"]`
	return fmt.Sprintf(`{"stamp": %q, %s%s}`, s.explorer.Load().stamp, usual, more)
}

func TestCurvesAreTheModels(t *testing.T) {
	m := fit(t, plant(0), kernfit.Spec{})
	s := newServer(t, m)
	var got reply
	must(t, json.Unmarshal(send(s, newRequest("/explore/curves", curvesBody(s, ""))).Body.Bytes(), &got))
	want, err := m.Predict(t.Context(), goodTable)
	must(t, err)
	if !near(got.Here[0].Mean, want.Mean[0]) || !near(got.Here[0].Upper, want.Upper[0]) {
		t.Errorf("got %+v, want %+v", got.Here[0], want)
	}
	levels := got.Curves[1][0]
	if south := slices.Index(levels.Labels, "south"); math.Abs(levels.Lower[south]-want.Lower[0]) > 1e-4 {
		t.Errorf("the levels are %+v, and the model gives %+v", levels, want)
	}
}

func TestCurvesRefuseWhatMakesNoSense(t *testing.T) {
	s := plantServer(t)
	for more, status := range map[string]int{
		`, "stamp": "older"`: 409, `, "target": 1`: 400, `, "against": -1`: 400, `, "level": "2"`: 400,
		`, "at": {"heat": 1e300}`: 400, `, "at": {"day": 1e99}`: 400, `, "at": {"heat": "hot"}`: 400,
		`, "curves": [` + strings.Repeat(`"heat", `, mostCurves) + `"heat"]`: 400,
		`, "at": {"heat": -1e99}`: 200, `, "curves": ["absent"]`: 200, `, "labels": {"line": "west"}`: 200,
	} {
		if w := send(s, newRequest("/explore/curves", curvesBody(s, more))); w.Code != status {
			t.Errorf("%.40s: got %d %.200s, want %d", more, w.Code, w.Body, status)
		}
	}
}

func TestTheOutlineTellsNoRows(t *testing.T) {
	data := plant(0)
	text := send(newServer(t, fit(t, data, kernfit.Spec{})), newRequest("/explore/model", "")).Body.String()
	told := 0
	for _, v := range slices.Concat(data.Columns[1].Numbers, data.Columns[4].Numbers) {
		told += strings.Count(text, strconv.FormatFloat(v, 'f', -1, 64))
	}
	if told != 2 {
		t.Errorf("only the two ends of an input's range may be told: %s", text)
	}
}

func TestAFormulaWithGapsCostsOnlyItsCurve(t *testing.T) {
	s := newServer(t, fit(t, plant(0), kernfit.Spec{Mean: "sqrt(abs(heat + 5) - 1)"}))
	var got reply
	body := curvesBody(s, `, "at": {"heat": -9}`)
	must(t, json.Unmarshal(send(s, newRequest("/explore/curves", body)).Body.Bytes(), &got))
	if len(got.Here) != 1 || got.Curves[0] != nil || len(got.Curves[1]) != 1 {
		t.Errorf("got %+v", got)
	}
}
