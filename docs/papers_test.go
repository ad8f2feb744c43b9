package docs_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestThePapersAreWhereThePageSays(t *testing.T) {
	page := readText("papers.md")
	places := regexp.MustCompile("`(\\S+\\.go)` \\| `(\\w+)`").FindAllStringSubmatch(page, -1)
	if files := strings.Count(page, ".go`"); files == 0 || files != len(places) {
		t.Fatalf("the page has %d files and %d names", files, len(places))
	}
	for _, place := range places {
		file, name := place[1], place[2]
		if !regexp.MustCompile(`(?m)^(type|func)( \(.*?\))? ` + name + `\b`).MatchString(readText("../" + file)) {
			t.Errorf("%s does not declare %s", file, name)
		}
	}
}
