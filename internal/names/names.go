// Package names matches the names that people type: headings, categories and keys.
package names

import (
	"fmt"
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
	name = strings.Join(strings.Fields(name), " ")
	if !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(name)
	}
	return norm.NFC.String(cases.Fold().String(width.Fold.String(name)))
}

// FoldLabel is Fold, and also drops a full stop that was typed after a label.
func FoldLabel(label string) string {
	folded := Fold(label)
	if folded == "." {
		return folded
	}
	return strings.TrimSuffix(folded, ".")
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
	const longest, listed = 100, 12
	folded := Fold(name[:min(len(name), longest)])
	best, least := "", len(folded)/3+2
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
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(known) == 0:
		return "there is none to choose from"
	case len(known) > listed:
		return "choose from " + strings.Join(known[:listed], ", ") + ", ..."
	}
	return "choose from " + strings.Join(known, ", ")
}
