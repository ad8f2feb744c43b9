// Package names matches the names that people type: headings, categories and keys.
package names

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Fold returns the form in which two names are compared: letter case and width,
// padding and the Unicode spelling of accents make no difference.
func Fold(name string) string {
	name = normal(name)
	if isASCII(name) {
		return strings.ToLower(name)
	}
	return norm.NFC.String(cases.Fold().String(name))
}

// normal is Fold, but keeps the letter case.
func normal(name string) string {
	name = strings.Join(strings.Fields(name), " ")
	if isASCII(name) {
		return name
	}
	return norm.NFC.String(width.Fold.String(name))
}

func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
}

// NormalLabel is normal, and also drops a full stop that was typed after a label.
func NormalLabel(label string) string {
	label = normal(label)
	return cmp.Or(strings.TrimSuffix(label, "."), label)
}

// FoldLabel is NormalLabel in one letter case.
func FoldLabel(label string) string { return Fold(NormalLabel(label)) }

// Match returns the position of each wanted name among known, or -1. It is Index,
// except that names which differ only in case, such as T and t, must match exactly.
func Match(wanted, known []string) []int {
	positions := make([]int, len(wanted))
	for i, name := range wanted {
		positions[i] = Among(name, wanted, known)
	}
	return positions
}

// Among is Match for one of the wanted names.
func Among(name string, wanted, known []string) int {
	at := Index(name, known)
	if at < 0 || known[at] == name {
		return at
	}
	folded := Fold(name)
	if slices.ContainsFunc(wanted, func(other string) bool { return other != name && Fold(other) == folded }) {
		return -1
	}
	return at
}

// Index returns the position of name among known, or -1. An exact match wins
// over one that differs in case.
func Index(name string, known []string) int {
	for i, k := range known {
		if k == name {
			return i
		}
	}
	folded := Fold(name)
	for i, k := range known {
		if Fold(k) == folded {
			return i
		}
	}
	return -1
}

// Hint returns the end of a message about an unknown name: the nearest known
// name if one is close, and otherwise the first few choices.
func Hint(name string, known []string) string {
	const listed = 12
	switch nearest := Nearest(name, known); {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there is none to choose from"
	case len(known) > listed:
		return "choose from " + strings.Join(known[:listed], ", ") + ", ..."
	}
	return "choose from " + strings.Join(known, ", ")
}

// Nearest returns the known name of which a name is likeliest to be a misspelling, or "" if none is close.
func Nearest(name string, known []string) string {
	const longest = 100
	folded := Fold(name[:min(len(name), longest)])
	best, least := "", min(len(folded)/3+2, len(folded)) // a name with every letter changed is not near
	for _, k := range known {
		candidate := Fold(k[:min(len(k), longest)])
		distance := levenshtein.ComputeDistance(folded, candidate)
		if len(folded) > 2 && strings.HasPrefix(candidate, folded) {
			distance = min(distance, 1)
		}
		if distance < least {
			best, least = k, distance
		}
	}
	return best
}
