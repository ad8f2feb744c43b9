package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
)

// printable keeps users' text from acting on a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print the summary as JSON")
}

// page is text whose tabs line up in columns.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

// summarize prints a value as JSON, or else what describe writes.
func (a *app) summarize(asJSON bool, value any, describe func(*page)) error {
	a.bar.clear()
	if asJSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	var p page
	describe(&p)
	columns := tabwriter.NewWriter(a.stdout, 0, 0, 3, ' ', 0)
	if _, err := io.WriteString(columns, p.String()); err != nil {
		return err
	}
	return columns.Flush()
}

// figure writes a number to three digits, with no exponent where people would write none.
func figure(v float64) string {
	if size := math.Abs(v); size >= 1e-3 && size < 1e5 {
		return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(size)))), 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// optional writes a figure that a model may not have.
func optional(v *float64, otherwise string) string {
	if v == nil {
		return otherwise
	}
	return strconv.FormatFloat(*v, 'g', 6, 64)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

const fromOthers = "a prediction from the other inputs, with a wider interval"

// warnOf tells of the rows of a prediction that call for care.
func (a *app) warnOf(w kernfit.Warnings, ifIncomplete string) {
	if w.Incomplete > 0 {
		a.warn("%s blank cells, and %s", count(w.Incomplete, "row has", "rows have"), ifIncomplete)
	}
	if w.Unseen > 0 {
		a.warn("%s a level that the model has not seen, predicted as a new one with a wider interval",
			count(w.Unseen, "row has", "rows have"))
	}
	if w.Outside > 0 {
		a.warn("%s far outside the range of the training data", count(w.Outside, "row lies", "rows lie"))
	}
}
