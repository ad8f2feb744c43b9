package levels

import (
	"cmp"
	"slices"
	"unicode"

	"github.com/kernfit/kernfit/internal/names"
)

// Merger says what became of the spellings in a column.
type Merger struct {
	Levels []string
	// Merged and Apart list the groups of spellings that differ only in case, the commonest first.
	Merged, Apart [][]string
}

// spelling is a level, with the number of its rows.
type spelling struct {
	text       string
	code, rows int
}

// Merge joins the levels that differ by a slip of letter case, and renumbers a column's codes to match.
//
// Case is taken to be meant in symbols such as Co and CO, or AA, Aa and aa, if more than one spelling
// is in regular use. It is not if the column also has words in several cases, such as Steel and steel.
func Merge(levels []string, codes []float64) Merger {
	groups := groupByCase(levels, codes)
	if len(groups) == len(levels) {
		return Merger{Levels: levels}
	}
	careless := slices.ContainsFunc(groups, func(g []spelling) bool { return len(g) > 1 && !isSymbol(g[0].text) })
	meant := !careless && slices.ContainsFunc(groups, func(g []spelling) bool { return isRegular(g, len(groups)) })
	var m Merger
	renumbered := make([]float64, len(levels))
	for _, group := range groups {
		var texts []string
		for i, s := range group {
			if texts = append(texts, s.text); meant || i == 0 {
				m.Levels = append(m.Levels, s.text)
			}
			renumbered[s.code] = float64(len(m.Levels) - 1)
		}
		if len(group) > 1 && meant {
			m.Apart = append(m.Apart, texts)
		} else if len(group) > 1 {
			m.Merged = append(m.Merged, texts)
		}
	}
	for i, code := range codes {
		if code >= 0 {
			codes[i] = renumbered[int(code)]
		}
	}
	return m
}

func groupByCase(levels []string, codes []float64) (groups [][]spelling) {
	rows := make([]int, len(levels))
	for _, code := range codes {
		if code >= 0 {
			rows[int(code)]++
		}
	}
	places := map[string]int{}
	for code, level := range levels {
		folded := names.FoldLabel(level)
		if _, known := places[folded]; !known {
			places[folded], groups = len(groups), append(groups, nil)
		}
		groups[places[folded]] = append(groups[places[folded]], spelling{level, code, rows[code]})
	}
	for _, group := range groups {
		slices.SortFunc(group, func(a, b spelling) int { return cmp.Or(b.rows-a.rows, cmp.Compare(a.text, b.text)) })
	}
	return groups
}

// isRegular reports whether a group's second spelling is too common for a slip.
// Any is, if the column has no other group.
func isRegular(group []spelling, groups int) bool {
	return len(group) > 1 && (groups == 1 || group[1].rows > 1 && 5*group[1].rows >= group[0].rows)
}

// isSymbol reports whether a label has at most two letters, or has them in pairs, as a genotype does.
func isSymbol(label string) bool {
	letters := slices.DeleteFunc([]rune(names.Fold(label)), func(r rune) bool { return !unicode.IsLetter(r) })
	for pair := range slices.Chunk(letters, 2) {
		if len(pair) < 2 || pair[0] != pair[1] {
			return len(letters) <= 2
		}
	}
	return true
}
