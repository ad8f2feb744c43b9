package modelfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/dataset"
	"github.com/kernfit/kernfit/internal/dense"
)

// migrateFrom1 restates a model of format 1. That has only the factors of Student
// noise where format 2 has whole sites, and does not say where its rows came from.
// Its formulas may hold comments, which were skipped.
func (t *target) migrateFrom1() {
	t.Spec.Mean = withoutComments(t.Spec.Mean)
	for i, term := range t.Spec.Trend {
		t.Spec.Trend[i] = withoutComments(term)
	}
	for i, fact := range t.Spec.Facts {
		t.Spec.Facts[i].Weight = withoutComments(fact.Weight)
	}
	if rows, ok := t.Arrays["density_rows"]; ok {
		t.Put("reference_rows", rows)
	}
	if factors, ok := t.Arrays["student_factors"]; ok {
		t.Put("rows_"+string(dataset.SiteFactor), factors)
		t.Put("rows_"+string(dataset.SiteShift), dense.New(1, factors.Cols))
		t.Put("rows_"+string(dataset.SiteExtra), dense.New(1, factors.Cols))
	}
	t.Require(t.Spec.Noise.Distribution != "student" || t.Has("student_factors"),
		"the array student_factors is missing")
	if rows := t.Arrays["rows"]; rows.Rows > 0 && rows.Cols > 0 {
		t.Sources = []source{{End: int(slices.Max(rows.Row(rows.Rows-1))) + 1}}
	}
}

// quotedOrComment matches a quoted name, as its first group, or a comment.
var quotedOrComment = regexp.MustCompile("(`[^`]*`|" + `"[^"]*"|'[^']*')|//.*|(?s:/\*.*?\*/)`)

func withoutComments(formula string) string {
	return strings.TrimSpace(quotedOrComment.ReplaceAllString(formula, "$1"))
}
