package workbook

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/kernfit/kernfit/internal/cell"
)

// style is what a number format says of a stored number, which may be a count of days.
type style struct {
	shows   cell.Type // Text for a plain number
	percent bool
	padding int // the digits of a code that is shown with leading zeros
}

func (b *Book) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var sheet struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := b.decode(part, &sheet); err != nil {
		return err
	}
	custom := map[int]style{}
	for _, f := range sheet.Custom {
		custom[f.ID] = customStyle(f.Code)
	}
	for _, f := range sheet.Cells {
		s, ok := custom[f.ID]
		if !ok {
			s = builtInStyle(f.ID)
		}
		b.styles = append(b.styles, s)
	}
	return nil
}

func builtInStyle(id int) style {
	within := func(low, high int) bool { return low <= id && id <= high }
	switch {
	case within(9, 10):
		return style{percent: true}
	case within(45, 47):
		return style{shows: cell.Duration}
	case within(18, 21), within(32, 33):
		return style{shows: cell.Clock}
	case within(14, 22), within(27, 36), within(50, 58):
		return style{shows: cell.Date}
	}
	return style{}
}

// literals matches the parts of a format's code that show no part of the number.
var literals = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^hms][^\]]*\]|\[magenta\]|general|am/pm|a/p`)
})

func customStyle(code string) style {
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return style{padding: min(len(code), 32)}
	}
	code = literals().ReplaceAllString(strings.ToLower(code), "")
	hasDate := strings.ContainsAny(code, "dy")
	switch {
	case strings.Contains(code, "["), !hasDate && strings.Contains(code, "s") && !strings.Contains(code, "h"):
		return style{shows: cell.Duration}
	case !hasDate && strings.Contains(code, "h"):
		return style{shows: cell.Clock}
	case hasDate || strings.Contains(code, "m"):
		return style{shows: cell.Date}
	}
	return style{percent: strings.Contains(code, "%")}
}

// value gives a stored number its type. Times are rounded to the millisecond, which is all that they hold.
func (s style) value(number float64, from1904 bool) cell.Value {
	const lastDay, longestClock = 2958465, 400
	if s.padding > 0 && number >= 0 && number < 1e15 && number == math.Trunc(number) {
		return cell.Value{Text: fmt.Appendf(nil, "%0*d", s.padding, int64(number))}
	}
	if s.shows == cell.Text || math.Abs(number) > lastDay {
		return cell.Value{Type: cell.Number, Number: number, Percent: s.percent}
	}
	ms := int64(math.Round(number * 86400e3))
	switch {
	case s.shows == cell.Clock && number >= 0 && number < 1:
		return cell.Value{Type: cell.Clock, Time: time.UnixMilli(ms).UTC()}
	case s.shows == cell.Duration, s.shows == cell.Clock && number < longestClock:
		return cell.Value{Type: cell.Duration, Number: float64(ms) / 1e3}
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if number > 0 && number < 60 {
		epoch = epoch.AddDate(0, 0, 1) // before the 29 February 1900 that Excel counts
	}
	v := cell.Value{Type: cell.Instant, Time: time.UnixMilli(epoch.UnixMilli() + ms).UTC()}
	if cell.IsMidnight(v.Time) {
		v.Type = cell.Date
	}
	return v
}
