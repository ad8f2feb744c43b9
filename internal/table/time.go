package table

import (
	"bytes"
	"fmt"
	"strings"
	"time"
)

const (
	dayFirst = iota
	monthFirst
)

// ParseTime reads a date or time that has one meaning, such as 2025-03-04 or
// 2025-03-04T10:30:00+01:00. Without a zone it is in UTC.
func ParseTime(text string) (time.Time, error) {
	cell := []byte(strings.TrimSpace(text))
	r := classify(cell)
	if r.kind != Time || r.ambiguous {
		return time.Time{}, fmt.Errorf("%s is not a date; write it as 2025-03-04 or 2025-03-04T10:30:00", quote(text))
	}
	t, _ := readTime(cell, max(r.only, dayFirst))
	return t, nil
}

// readTime reads a date, a date and time, or a time of day, which falls on 1 January 1970.
func readTime(cell []byte, order int) (time.Time, bool) {
	const shortest, longest = 4, 64
	if len(cell) < shortest || len(cell) > longest {
		return time.Time{}, false
	}
	s := timeScanner{rest: cell}
	day, lastHour := time.Unix(0, 0).UTC(), 24
	if n := countDigits(cell); n > 0 && n < len(cell) && cell[n] == ':' {
		lastHour = 9999 // a duration
	} else {
		if day = s.date(order); s.bad || len(s.rest) == 0 {
			return day, !s.bad
		}
		s.require(s.take("T") || s.take(", ") || s.take(" "))
	}
	day = day.Add(s.clock(lastHour))
	day = day.Add(-s.zone())
	return day, !s.bad && len(s.rest) == 0
}

type timeScanner struct {
	rest []byte
	bad  bool
}

func (s *timeScanner) require(ok bool) { s.bad = s.bad || !ok }

func (s *timeScanner) take(word string) bool {
	found := len(s.rest) >= len(word) && bytes.EqualFold(s.rest[:len(word)], []byte(word))
	if found {
		s.rest = s.rest[len(word):]
	}
	return found
}

func (s *timeScanner) spaces() { s.rest = bytes.TrimLeft(s.rest, " \u00a0\u202f") }

// number reads from least to most digits.
func (s *timeScanner) number(least, most int) (value int) {
	n := min(countDigits(s.rest), most)
	s.require(n >= least)
	for _, digit := range s.rest[:n] {
		value = 10*value + int(digit-'0')
	}
	s.rest = s.rest[n:]
	return value
}

// monthName reads an English month, or returns 0.
func (s *timeScanner) monthName() int {
	if len(s.rest) < 3 || s.rest[0] < 'A' {
		return 0
	}
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); s.take(name[:3]) {
			_ = s.take(name[3:]) || month == time.September && s.take("t")
			return int(month)
		}
	}
	return 0
}

// gap reads what parts the fields of a date, and returns its first byte.
func (s *timeScanner) gap() byte {
	rest := s.rest
	if s.take("-") || s.take("/") || s.take(". ") || s.take(".") || s.take(", ") || s.take(" ") {
		return rest[0]
	}
	s.bad = true
	return 0
}

// year reads four digits, or two for 1969 to 2068.
func (s *timeScanner) year() int {
	if countDigits(s.rest) != 2 {
		return s.number(4, 4)
	}
	return 1969 + (s.number(2, 2)+31)%100
}

func (s *timeScanner) date(order int) time.Time {
	var year int
	month, day := s.monthName(), 1
	switch {
	case month > 0: // Mar 4, 2025 or March 2025
		if s.gap(); countDigits(s.rest) != 4 {
			day = s.number(1, 2)
			s.gap()
		}
		year = s.year()
	case countDigits(s.rest) == 4: // 2025-03-04 or 2025-03
		year = s.year()
		gap := s.gap()
		if month = s.monthName(); month == 0 && gap == '-' && len(s.rest) == 2 {
			month = s.number(2, 2)
			break
		} else if month == 0 {
			month = s.number(1, 2)
		}
		s.require(s.gap() == gap && gap != ' ')
		day = s.number(1, 2)
	default: // 4 Mar 2025 or 04/03/2025
		day = s.number(1, 2)
		gap := s.gap()
		if month = s.monthName(); month > 0 {
			s.gap()
		} else {
			month = s.number(1, 2)
			s.require(s.gap() == gap && gap != ' ' && gap != ',')
			if order == monthFirst {
				day, month = month, day
			}
		}
		year = s.year()
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	s.require(year > 1 && t.Day() == day && int(t.Month()) == month)
	return t
}

func (s *timeScanner) clock(lastHour int) time.Duration {
	s.spaces()
	hour := s.number(1, 4)
	s.require(s.take(":"))
	minute, second, fraction := s.number(2, 2), 0, time.Duration(0)
	if s.take(":") {
		if second = s.number(2, 2); s.take(".") || s.take(",") {
			for unit := time.Second / 10; countDigits(s.rest) > 0; unit /= 10 {
				fraction += unit * time.Duration(s.number(1, 1))
			}
		}
	}
	s.spaces()
	if afternoon := s.take("pm"); afternoon || s.take("am") {
		s.require(hour <= 12)
		if hour %= 12; afternoon {
			hour += 12
		}
	}
	s.require(hour <= lastHour && minute < 60 && second <= 60)
	return time.Duration(3600*hour+60*minute+second)*time.Second + fraction
}

// zone reads an offset from UTC. Names such as CST mean several, so they are not read.
func (s *timeScanner) zone() time.Duration {
	s.spaces()
	_ = s.take("Z") || s.take("UTC") || s.take("GMT")
	sign := time.Minute
	if s.take("-") {
		sign = -sign
	} else if !s.take("+") {
		return 0
	}
	hours := s.number(1, 2)
	s.take(":")
	minutes := s.number(0, 2)
	s.require(hours <= 14 && minutes < 60)
	s.take(" UTC")
	return sign * time.Duration(60*hours+minutes)
}

// appendTime appends the ISO form, in UTC; nothing for the zero time.
func appendTime(dst []byte, t time.Time) []byte {
	switch t = t.UTC(); {
	case t.IsZero():
		return dst
	case isMidnight(t):
		return t.AppendFormat(dst, time.DateOnly)
	}
	return t.AppendFormat(dst, "2006-01-02T15:04:05.999999999")
}

func isMidnight(t time.Time) bool { return t.Truncate(24 * time.Hour).Equal(t) }
