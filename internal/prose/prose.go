// Package prose writes counts and lists for messages.
package prose

import (
	"fmt"
	"strings"
)

// MostListed is the number of items that a message names.
const MostListed = 20

// Plural writes "1 row" or "3 rows".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Numbered writes "line 3" or "lines 3, 8 and 12 more", given the first numbers of so many.
func Numbered(noun string, first []int, count int) string {
	first = first[:min(len(first), MostListed)]
	text := strings.Trim(strings.ReplaceAll(fmt.Sprint(first), " ", ", "), "[]")
	if count > len(first) {
		text += fmt.Sprintf(" and %d more", count-len(first))
	}
	if count > 1 {
		noun += "s"
	}
	return noun + " " + text
}

// List writes "a", "a and b" or "a, b and c". Past most items, it counts the rest.
func List(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
