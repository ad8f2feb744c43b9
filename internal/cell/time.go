package cell

import (
	"bytes"
	"time"
)

// ReadTime reads a date, a date and time, or a time of day, which falls on 1 January 1970.
// A month, quarter or week stands for its first day. Without an offset, a time is in UTC.
func ReadTime(text []byte, order int) (Value, bool) {
	const shortest, longest = 4, 64
	if len(text) < shortest || len(text) > longest {
		return Value{}, false
	}
	s := timeScanner{rest: text}
	v := Value{Type: Clock, Time: time.Unix(0, 0).UTC()}
	if n := CountDigits(text); n == 0 || n == len(text) || text[n] != ':' {
		v = Value{Type: Date, Time: s.date(order)}
		if s.bad || len(s.rest) == 0 {
			return v, !s.bad
		}
		v.Type = Instant
		s.require(s.take("T") || s.take(", ") || s.take(" "))
	}
	if v.Time = v.Time.Add(s.clock()); len(s.rest) == 0 {
		return v, !s.bad
	}
	v.Zoned = len(s.rest) > 0
	if offset := s.zone(); offset != 0 {
		v.Time = v.Time.Add(-offset).In(time.FixedZone("", int(offset/time.Second)))
	}
	return v, !s.bad && len(s.rest) == 0
}

// MonthAndNumber reads a date such as Jan-21, whose number is taken for a year but could be a day.
func MonthAndNumber(text []byte) (month, number int, ok bool) {
	s := timeScanner{rest: text}
	if month = s.monthName(); month == 0 {
		return 0, 0, false
	}
	s.gap()
	number = s.number(2, 2)
	return month, number, !s.bad && len(s.rest) == 0
}

// IsISO reports whether a time is written with its year or its hour first, and so has one meaning.
func IsISO(text []byte) bool {
	n := CountDigits(text)
	if n == 4 && len(text) >= len("2025-03") {
		return text[4] == '-' && CountDigits(text[5:]) > 0
	}
	return n < len(text) && text[n] == ':'
}

type timeScanner struct {
	rest []byte
	bad  bool
}

func (s *timeScanner) require(ok bool) { s.bad = s.bad || !ok }

func (s *timeScanner) take(word string) bool {
	found := len(s.rest) >= len(word) && s.rest[0]|0x20 == word[0]|0x20 &&
		bytes.EqualFold(s.rest[:len(word)], []byte(word))
	if found {
		s.rest = s.rest[len(word):]
	}
	return found
}

func (s *timeScanner) spaces() {
	if len(s.rest) > 0 && s.rest[0]-'0' > 9 {
		s.rest = bytes.TrimLeft(s.rest, " \u00a0\u202f")
	}
}

// number reads from least to most digits.
func (s *timeScanner) number(least, most int) (value int) {
	n := min(CountDigits(s.rest), most)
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
			_ = len(name) == 3 || s.take(name[3:]) || month == time.September && s.take("t")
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
	if CountDigits(s.rest) != 2 {
		return s.number(4, 4)
	}
	return 1969 + (s.number(2, 2)+31)%100
}

func (s *timeScanner) date(order int) time.Time {
	var year, month, day int
	switch digits := CountDigits(s.rest); digits {
	case 0:
		year, month, day = s.nameFirst()
	case 4:
		year, month, day = s.yearFirst()
	default:
		year, month, day = s.yearLast(order)
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	s.require(year > 1 && t.Day() == day && int(t.Month()) == month)
	return t
}

// nameFirst reads Mar 4, 2025, or March 2025, Mar-25 or Q1 2025.
func (s *timeScanner) nameFirst() (year, month, day int) {
	if s.take("Q") {
		month = s.quarter()
		s.gap()
		return s.number(4, 4), month, 1
	}
	month, day = s.monthName(), 1
	s.gap()
	if len(s.rest) != 2 && CountDigits(s.rest) != 4 {
		day = s.number(1, 2)
		s.gap()
	}
	return s.year(), month, day
}

// yearFirst reads 2025-03-04, or 2025-03, 2025 Mar, 2025M03, 2025 Q1 or 2025-W10.
func (s *timeScanner) yearFirst() (year, month, day int) {
	year = s.year()
	var gap byte
	if len(s.rest) > 0 && s.rest[0] < 'A' {
		gap = s.gap()
	}
	month = s.monthName()
	switch {
	case month > 0 && len(s.rest) == 0:
		return year, month, 1
	case month > 0:
	case s.take("Q"):
		return year, s.quarter(), 1
	case gap == '-' && s.take("W"):
		return s.week(year)
	case s.take("M"), (gap == '-' || gap == '/') && len(s.rest) == 2:
		return year, s.number(2, 2), 1
	default:
		month = s.number(1, 2)
	}
	s.require(s.gap() == gap && gap != ' ')
	return year, month, s.number(1, 2)
}

// yearLast reads 4 Mar 2025, 04/03/2025 or 03/2025.
func (s *timeScanner) yearLast(order int) (year, month, day int) {
	day = s.number(1, 2)
	gap := s.gap()
	if month = s.monthName(); month > 0 {
		s.gap()
		return s.year(), month, day
	}
	if gap == '/' && len(s.rest) == 4 && CountDigits(s.rest) == 4 {
		year = s.year()
		s.require(year >= 1800 && year < 2200) // 1/1000 is a ratio
		return year, day, 1
	}
	month = s.number(1, 2)
	s.require(s.gap() == gap && gap != ' ' && gap != ',')
	if order == MonthFirst {
		day, month = month, day
	}
	return s.year(), month, day
}

// quarter returns the first month of the quarter that follows a Q.
func (s *timeScanner) quarter() int { return 3*s.number(1, 1) - 2 }

// week returns the Monday of an ISO week. Week 1 is the one that holds 4 January.
func (s *timeScanner) week(weekYear int) (year, month, day int) {
	week := s.number(2, 2)
	fourth := time.Date(weekYear, 1, 4, 0, 0, 0, 0, time.UTC)
	monday := fourth.AddDate(0, 0, 7*(week-1)-int(fourth.Weekday()+6)%7)
	_, found := monday.ISOWeek()
	s.require(found == week)
	return monday.Year(), int(monday.Month()), monday.Day()
}

func (s *timeScanner) clock() time.Duration {
	s.spaces()
	hour := s.number(1, 2)
	rest := s.minutesAndSeconds()
	s.spaces()
	if afternoon := s.take("pm"); afternoon || s.take("am") {
		s.require(hour <= 12)
		if hour %= 12; afternoon {
			hour += 12
		}
	}
	s.require(hour < 24 || hour == 24 && rest == 0)
	return time.Duration(hour)*time.Hour + rest
}

// minutesAndSeconds reads what follows the hours, such as :09 or :09:26.5.
func (s *timeScanner) minutesAndSeconds() time.Duration {
	s.require(s.take(":"))
	minute, second, fraction := s.number(2, 2), 0, time.Duration(0)
	if s.take(":") {
		if second = s.number(2, 2); s.take(".") || s.take(",") {
			for unit := time.Second / 10; CountDigits(s.rest) > 0; unit /= 10 {
				fraction += unit * time.Duration(s.number(1, 1))
			}
		}
	}
	s.require(minute < 60 && second <= 60)
	return time.Duration(60*minute+second)*time.Second + fraction
}

// zone reads an offset from UTC. Names such as CST mean several, so they are not read.
func (s *timeScanner) zone() time.Duration {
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
	case IsMidnight(t):
		return t.AppendFormat(dst, time.DateOnly)
	}
	return t.AppendFormat(dst, "2006-01-02T15:04:05.999999999")
}

// IsMidnight reports whether a time is the start of a day in UTC.
func IsMidnight(t time.Time) bool { return t.Truncate(24 * time.Hour).Equal(t) }
