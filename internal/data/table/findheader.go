package table

import (
	"math"
	"slices"
)

// fits reports whether a record has as many fields as a header must.
func (l *layout) fits(r record) bool {
	return len(r.cells) >= l.width && len(trimmed(r.cells)) <= l.usual || l.lacksRowNames(r)
}

// lacksRowNames reports whether r is a header as R writes it, with no name for
// the column of row names.
func (l *layout) lacksRowNames(r record) bool {
	bareWord := len(r.cells) == 1 && !r.quoted
	if len(r.cells) != l.width-1 || filled(r.cells) != len(r.cells) || bareWord {
		return false
	}
	seen := map[string]bool{}
	for _, row := range l.records {
		if row.line <= r.line || len(row.cells) != l.usual {
			continue
		}
		name := row.cells[0]
		isRowName := !seen[string(name.Text)] && name.Kind != Date && name.Value == math.Trunc(name.Value)
		// Under commas, the extra field could be half of a number unless R has quoted the name.
		couldBeSplit := l.sep.char == ',' && !row.quoted
		if !isRowName || couldBeSplit {
			return false
		}
		seen[string(name.Text)] = true
	}
	return len(seen) > 0
}

// findHeader returns the index of the record that holds the names, or -1.
func (l *layout) findHeader() int {
	first := l.firstHeader()
	if first >= 0 && 2*l.known.among(l.records[first].cells) > l.width {
		return first
	}
	// An instrument's settings may hold rows like data, and names above those. What
	// tells them from the table is that many of their lines are neither.
	const fewestOthers = 3
	data := 0
	for i, r := range l.records {
		s := l.shapeOf(r)
		if l.isData(r, s) {
			data++
			continue
		}
		others := i - data - count(first >= 0)
		isPreamble := data > 0 && others >= fewestOthers && 3*others >= data && 2*data < len(l.records)-i
		if i > first && isPreamble && l.isOtherHeader(r, s, first) {
			return i
		}
	}
	return first
}

func (l *layout) isData(r record, s shape) bool {
	return len(r.cells) >= l.width && s.misfits == 0 && s.values+s.familiar > 0 && 2*s.filled > l.width
}

// isOtherHeader reports whether r names every column, and not as record first does.
func (l *layout) isOtherHeader(r record, s shape, first int) bool {
	if first >= 0 && slices.EqualFunc(r.cells, l.records[first].cells, sameText) {
		return false
	}
	onlyNames := s.typed+s.slips+s.familiar == 0 && s.misfits >= 2
	return onlyNames && l.fits(r) && distinct(r.cells) == l.width && !areUnits(r.cells)
}

// firstHeader returns the best record of names above the first data, or -1.
func (l *layout) firstHeader() int {
	const dataRun = 3 // so many rows of data in a row are no preamble
	best := -1
	run := 0
	for i, r := range l.records {
		s := l.shapeOf(r)
		switch {
		case l.couldBeHeader(i, s, best < 0 && run == 0):
			if best < 0 || l.isBetterHeader(i, best, s) {
				best = i
			}
			run = 0
		case l.isData(r, s):
			run++
			if best >= 0 || run == dataRun {
				return best
			}
		}
	}
	return best
}

// couldBeHeader reports whether record i looks like names. Numbers pass for
// names only at the top of the table.
func (l *layout) couldBeHeader(i int, s shape, top bool) bool {
	r := l.records[i]
	unnamedIndex := len(r.cells[0].Text) == 0
	named := s.filled + count(unnamedIndex)
	known := l.known.among(r.cells)
	mostlyKnown := 2*known > s.filled && (known > 1 || l.width <= 2)
	mostlyEmpty := 2*named <= l.width
	noValues := s.typed == 0
	newWords := s.familiar == 0 || top && 2*s.familiar <= s.text
	switch {
	case mostlyKnown && 2*s.familiar <= known:
		return l.fits(r) || len(r.cells) > l.usual
	case mostlyEmpty && (s.misfits < 2 || len(r.cells) != l.usual):
		return false
	case noValues && s.misfits == 0 && len(r.cells) >= l.width: // it would do as data too
		allText := !slices.ContainsFunc(l.kinds, Kind.typed)
		mostlyNew := s.text > 0 && 2*s.familiar < s.filled
		return top && (allText || unnamedIndex) && mostlyNew && l.fits(r)
	case s.misfits > s.values+s.familiar:
		return l.fits(r)
	case noValues && s.text > 0 && newWords:
		return l.fits(r)
	}
	return top && l.hasNumericNames(i, s) && l.fits(r)
}

// hasNumericNames reports whether the numbers in record i label their columns,
// as years, wavelengths and the 0, 1, 2 of an unnamed data frame do.
func (l *layout) hasNumericNames(i int, s shape) bool {
	first, step, n := series(l.records[i].cells)
	if n < 2 || s.familiar > 0 || i+1 == len(l.records) {
		return false
	}
	next := l.records[i+1].cells
	_, _, m := series(next)
	if m == n && n > 2 {
		return false
	}
	whole := first == math.Trunc(first) && step == math.Trunc(step) && step != 0
	fractions := 0
	for _, c := range next {
		fractions += count(c.Kind == Number && c.Value != math.Trunc(c.Value))
	}
	switch {
	case s.misfits > 0 || s.text > 0 && n >= 8:
		return whole || n >= 6
	case first == 0 && step == 1: // an unnamed data frame
		aboveFractions := n >= 3 && fractions > 0
		if s.text > 0 {
			return aboveFractions
		}
		return n >= 4 || aboveFractions || fractions == n
	}
	years := s.text > 0 && first >= 1900 && first <= 2100 && step > 0 && step <= 10
	return whole && (n >= 8 || years)
}

// series returns how many numbers cells holds if they rise or fall throughout,
// with the first of them and their step if that is even.
func series(cells []Cell) (first, step float64, n int) {
	var last, direction float64
	for _, c := range cells {
		if c.Kind != Number {
			continue
		}
		n++
		switch {
		case n == 1:
			first = c.Value
		case n == 2:
			step = c.Value - last
			direction = step
		case c.Value-last != step:
			step = 0
		}
		if n > 1 && (c.Value-last)*direction <= 0 {
			return 0, 0, 0
		}
		last = c.Value
	}
	return first, step, n
}

// isBetterHeader reports whether record i, rather than the earlier record
// best, holds the names.
func (l *layout) isBetterHeader(i, best int, s shape) bool {
	lower, upper := l.records[i], l.records[best]
	knownBelow := l.known.among(lower.cells)
	knownAbove := l.known.among(upper.cells)
	if knownBelow != knownAbove {
		return knownBelow > knownAbove
	}
	likeData := s.typed > 0 || 2*s.slips > s.misfits
	if likeData && l.shapeOf(upper).typed == 0 {
		return false
	}
	if slices.EqualFunc(lower.cells, upper.cells, sameText) || areUnits(lower.cells) {
		return false
	}
	start := upper.cells[0]
	if start.Kind == Text && len(start.Text) > 1 && start.Text[0] == '#' {
		return true
	}
	moreNames := distinct(lower.cells) - distinct(upper.cells)
	// A row with one misfit could be data with a slip in it, which must be reported.
	if lower.afterBlank || s.misfits >= 2 {
		return moreNames >= 0
	}
	return moreNames > 0
}

func distinct(cells []Cell) int {
	set := map[string]bool{"": true}
	for _, c := range cells {
		set[string(c.Text)] = true
	}
	return len(set) - 1
}
