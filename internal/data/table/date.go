package table

import (
	"bytes"
	"time"
)

// moment is a date or a time of day, read with each order of day and month.
type moment struct {
	dayFirst, monthFirst     float64 // seconds
	asDayFirst, asMonthFirst bool    // which readings are possible
	twoWays                  bool    // the form leaves the order open, as 01/02/2024 does
	dotted                   bool    // 01.02.2024, which nobody writes with the month first
	clock                    bool    // there is no date
}

// order returns the order of day and month that the moment proves, if any.
func (m *moment) order() byte {
	switch {
	case m.asDayFirst == m.asMonthFirst:
		return 0
	case m.asDayFirst:
		return 'd'
	}
	return 'm'
}

// cursor walks over the text of a date.
type cursor []byte

// number takes up to nine digits, and returns their value and count.
func (c *cursor) number() (v, digits int) {
	b := *c
	for digits < len(b) && digits < 9 && isDigit(b[digits]) {
		v = v*10 + int(b[digits]-'0')
		digits++
	}
	*c = b[digits:]
	return v, digits
}

// take takes one byte if it is among those of set, and returns it or 0.
func (c *cursor) take(set string) byte {
	b := *c
	for i := range len(set) {
		if len(b) > 0 && b[0] == set[i] {
			*c = b[1:]
			return b[0]
		}
	}
	return 0
}

func (c *cursor) skip(set string) {
	for c.take(set) != 0 { //nolint:revive // take does the work
	}
}

// word takes a run of letters that is one of names, or at least three letters
// of its start, and returns the name's position counted from 1, or 0.
func (c *cursor) word(names ...string) int {
	b := *c
	n := 0
	for n < len(b) && isLetter(b[n]) {
		n++
	}
	if n == 0 {
		return 0
	}
	for i, name := range names {
		fits := n >= min(3, len(name)) && n <= len(name)
		if fits && b[0]|0x20 == name[0] && bytes.EqualFold(b[:n], []byte(name[:n])) {
			*c = b[n:]
			return i + 1
		}
	}
	return 0
}

func (c *cursor) month() int {
	return c.word("january", "february", "march", "april", "may", "june", "july",
		"august", "september", "october", "november", "december")
}

// readDate reads a date, a time, or a date and a time. Without a zone, it is in UTC.
func readDate(b []byte) (m moment, ok bool) {
	if len(b) < 4 || len(b) > 60 {
		return m, false
	}
	b = unwrap(b)
	c := cursor(b)
	if len(c) > 0 && isDigit(c[0]) {
		rest := c
		if seconds, ok := rest.timeOfDay(true); ok && len(rest) == 0 {
			return moment{dayFirst: seconds, monthFirst: seconds, asDayFirst: true, asMonthFirst: true, clock: true}, true
		}
	}
	if c.word("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday") > 0 {
		c.skip("., ")
	}
	year, month, day, ok := c.calendar(&m)
	if !ok {
		return m, false
	}
	var seconds float64
	if len(c) > 0 {
		// A colon follows 31JAN24 in SAS, but in Jan 5 10:20:15 the 10 is no year.
		spaced := bytes.IndexByte(b[:len(b)-len(c)], ' ') >= 0
		separator := c.take("T_:, ")
		if separator == 0 || separator == ':' && spaced {
			return m, false
		}
		c.skip(" ")
		seconds, ok = c.timeOfDay(false)
		if !ok || len(c) > 0 {
			return m, false
		}
	}
	m.dayFirst, m.asDayFirst = midnight(year, month, day)
	m.monthFirst = m.dayFirst
	m.asMonthFirst = m.asDayFirst
	if m.twoWays {
		m.monthFirst, m.asMonthFirst = midnight(year, day, month)
	}
	m.dayFirst += seconds
	m.monthFirst += seconds
	return m, m.asDayFirst || m.asMonthFirst
}

// isoDate is the fast path, for 2024-01-31 and 2024-01-31T14:05:09.
func isoDate(b []byte) (float64, bool) {
	if len(b) != 10 && len(b) != 19 || b[4] != '-' || b[7] != '-' {
		return 0, false
	}
	valid := true
	pair := func(i int) int {
		valid = valid && isDigit(b[i]) && isDigit(b[i+1])
		return int(b[i]-'0')*10 + int(b[i+1]-'0')
	}
	seconds, ok := midnight(100*pair(0)+pair(2), pair(5), pair(8))
	if len(b) == 19 {
		hour, minute, second := pair(11), pair(14), pair(17)
		separated := (b[10] == 'T' || b[10] == ' ') && b[13] == ':' && b[16] == ':'
		ok = ok && separated && hour < 24 && minute < 60 && second < 60
		seconds += float64(3600*hour + 60*minute + second)
	}
	return seconds, ok && valid
}

// calendar takes a date. If it sets m.twoWays, day and month may be swapped.
func (c *cursor) calendar(m *moment) (year, month, day int, ok bool) {
	month = c.month()
	if month > 0 { // Jan 31, 2024 and Jan 2024
		c.skip(".-/ ")
		first, digits := c.number()
		if digits == 4 {
			return first, month, 1, true
		}
		c.word("st", "nd", "rd", "th")
		c.skip(",-/ ")
		year, ok = c.year()
		return year, month, first, ok
	}

	first, firstDigits := c.number()
	if firstDigits == 0 || firstDigits == 3 || firstDigits > 4 {
		return 0, 0, 0, false
	}
	c.word("st", "nd", "rd", "th")
	separator := c.take("-/. ")
	c.skip(" ")
	if firstDigits == 4 && c.take("Q") != 0 { // 2024-Q1
		quarter, _ := c.number()
		return first, 3*min(quarter, 5) - 2, 1, true
	}
	month = c.month()
	if month > 0 { // 31 Jan 2024, 31JAN2024 and 2024-Jan-31
		c.skip(".,-/ ")
		if firstDigits == 4 {
			day, _ = c.number()
			return first, month, day, true
		}
		year, ok = c.year()
		return year, month, first, ok
	}

	second, secondDigits := c.number()
	switch {
	case separator == 0 || separator == ' ':
		return 0, 0, 0, false
	case len(*c) == 0 && separator != '.' && firstDigits == 4 && secondDigits == 2: // 2024-01
		return first, second, 1, first >= 1500 && first < 2500
	case len(*c) == 0 && separator == '/' && firstDigits <= 2 && secondDigits == 4: // 01/2024
		return second, first, 1, second >= 1500 && second < 2500
	case secondDigits > 2 || c.take("-/.") != separator:
		return 0, 0, 0, false
	case firstDigits == 4:
		day, digits := c.number()
		return first, second, day, digits <= 2
	}
	m.twoWays = true
	m.dotted = separator == '.'
	before := len(*c)
	year, ok = c.year()
	isVersion := m.dotted && before-len(*c) == 2 && firstDigits+secondDigits < 4 // 1.2.10
	return year, second, first, ok && !isVersion
}

// year takes a year. Two digits mean 1969 to 2068, as in POSIX.
func (c *cursor) year() (int, bool) {
	year, digits := c.number()
	if digits == 2 {
		return 1969 + (year+31)%100, true
	}
	return year, digits == 4
}

// timeOfDay takes 14:05, 2:05:09.25 PM or 14:05:09+01:00, and returns seconds
// after midnight in UTC. Alone, without a date, it may have any number of hours.
func (c *cursor) timeOfDay(alone bool) (float64, bool) {
	hour, digits := c.number()
	if digits == 0 || c.take(":") == 0 {
		return 0, false
	}
	minute, digits := c.number()
	second := 0
	fraction := 0.0
	hasSeconds := digits == 2 && c.take(":") != 0
	if hasSeconds {
		second, digits = c.number()
		if c.take(".,") != 0 {
			v, n := c.number()
			fraction = float64(v) / powersOfTen[n]
			c.skip("0123456789")
		}
	}
	c.skip(" ")
	if half := c.word("am", "pm"); half > 0 {
		if hour > 12 {
			return 0, false
		}
		hour = hour%12 + 12*(half-1)
		c.skip(" ")
	}
	if alone && !hasSeconds && c.take("+-") != 0 {
		return 0, false // 08:00-09:00 is a range, and 06:15 +1 is on the next day
	}
	offset, ok := c.zone()
	ok = ok && digits == 2 && minute < 60 && second <= 60 && (hour <= 24 || alone)
	return float64(hour)*3600 + float64(minute*60+second-offset) + fraction, ok
}

// zone takes a time zone, if there is one, and returns its seconds east of UTC.
func (c *cursor) zone() (int, bool) {
	name := *c
	for len(*c) > 0 && isLetter((*c)[0]) {
		*c = (*c)[1:]
	}
	var buf [8]byte
	name = name[:len(name)-len(*c)]
	minutesEast, known := zones[string(lower(buf[:0], name))]
	if !known || minutesEast != 0 {
		return 60 * minutesEast, known
	}
	sign := c.take("+-")
	if sign == 0 {
		return 0, true
	}
	hours, digits := c.number()
	minutes := 0
	if digits == 4 {
		hours, minutes = hours/100, hours%100
	} else if c.take(":") != 0 {
		minutes, _ = c.number()
	}
	if digits == 0 || hours > 14 || minutes > 59 {
		return 0, false
	}
	c.skip(" ")
	c.word("utc")
	if sign == '-' {
		hours, minutes = -hours, -minutes
	}
	return hours*3600 + minutes*60, true
}

// midnight returns the start of a day in Unix time, if there is such a day.
func midnight(year, month, day int) (float64, bool) {
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return float64(t.Unix()), day <= 28 || t.Day() == day
}
