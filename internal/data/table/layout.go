package table

import (
	"regexp"
	"slices"

	"github.com/arcgp/arcgp/internal/words/fault"
)

// layout is where the names and the data are among the records of a sample.
type layout struct {
	header []Cell // nil if there is none
	first  int    // the record on which the data starts
	width  int
	kinds  []Kind // what each column mostly holds; Missing if nothing

	above, below []record // skipped, around the header
	numericNames bool

	records []record
	sep     delimiter
	known   nameSet
	usual   int              // fields in a data row, which may end with empty ones
	words   []map[string]int // the words of each column of text
}

// shape is how a record compares with the columns below it.
type shape struct {
	filled   int
	text     int // words, in any column
	typed    int // numbers and dates, in any column
	values   int // cells that hold the number or date that their column needs
	misfits  int // cells that hold something else instead
	slips    int // misfits that start as a number does, or are a spreadsheet's errors
	familiar int // words that their column holds in other rows too
}

// findLayout tells titles, names, units and data apart. header is "yes", "no" or "".
func findLayout(records []record, d delimiter, known nameSet, header string) (*layout, error) {
	l := &layout{records: records, sep: d, known: known, usual: usualWidth(records)}
	l.surveyColumns()
	at := -1
	if header != "no" {
		at = l.findHeader()
	}
	if header == "yes" && at < 0 {
		at = slices.IndexFunc(records, l.fits)
	}
	if at >= 0 {
		l.takeHeader(at)
		return l, nil
	}

	for l.first < len(records)-1 && l.isTitle(records[l.first]) {
		l.first++
	}
	l.above = records[:l.first]
	if header == "no" {
		return l, nil
	}
	data := records[l.first]
	if l.takeComment(data.comment) || l.first == 0 {
		return l, nil
	}
	last := records[l.first-1]
	s := l.shapeOf(last)
	if s.text >= 2 && s.typed == 0 && len(last.cells) != l.usual && !data.afterBlank {
		return nil, &lineError{data.line, fault.Errorf("%s, but line %d has %d names; check the quoting and %s, or use %s %d if that line is a title",
			Count(len(data.cells), "field"), last.line, len(last.cells), SetDelimiter, SetSkip, last.line)}
	}
	return l, nil
}

// surveyColumns learns the columns from the later half of the records, which
// is clear of whatever stands above the data.
func (l *layout) surveyColumns() {
	rows := slices.DeleteFunc(slices.Clone(l.records), func(r record) bool { return len(r.cells) != l.usual })
	votes := make([][Ambiguous]int, l.usual)
	for i, r := range rows {
		l.width = max(l.width, len(trimmed(r.cells)))
		if i >= len(rows)/2 {
			for j, c := range r.cells {
				votes[j][c.Kind]++
			}
		}
	}
	l.kinds = make([]Kind, l.usual)
	for j, v := range votes {
		l.kinds[j] = Missing
		most := 1
		for _, kind := range []Kind{Text, Quantity, Date, Number} {
			if v[kind] >= most {
				l.kinds[j] = kind
				most = v[kind]
			}
		}
	}
	l.words = make([]map[string]int, l.usual)
	for j, kind := range l.kinds {
		if kind == Text {
			l.words[j] = map[string]int{}
		}
	}
	for _, r := range rows {
		s := l.shapeOf(r)
		onlyNames := s.misfits >= 2 && s.values == 0
		likeFirst := s.misfits > 0 && slices.EqualFunc(r.cells, rows[0].cells, sameText)
		if onlyNames || likeFirst {
			continue // a header, perhaps repeated
		}
		for j, c := range r.cells {
			if l.words[j] != nil && c.Kind == Text {
				l.words[j][string(c.Text)]++
			}
		}
	}
}

var numberLike = regexp.MustCompile(`^[-+<>~]?\d*[.,]?\d+([^/]|$)`)

func (l *layout) shapeOf(r record) shape {
	s := shape{filled: filled(r.cells)}
	for j, c := range r.cells {
		s.text += count(c.Kind == Text)
		s.typed += count(c.Kind.typed())
		switch {
		case j >= l.usual || c.Kind == Missing || c.Kind == Placeholder:
		case l.kinds[j] == Text:
			s.familiar += count(len(r.cells) == l.usual && l.words[j][string(c.Text)] > 1)
		case c.Kind == l.kinds[j] || c.Kind == Number && l.kinds[j] != Date:
			s.values++
		case l.kinds[j] != Missing:
			s.misfits++
			s.slips += count(numberLike.Match(c.Text) || isSheetError(c.Text))
		}
	}
	return s
}

// isTitle reports whether a record above the data of a file without a header
// is not itself data, however faulty.
func (l *layout) isTitle(r record) bool {
	s := l.shapeOf(r)
	if r.cells[0].Kind != Text || s.familiar > 0 || s.values > 0 && l.kinds[0] == Text {
		return false
	}
	return len(r.cells) != l.usual || s.filled == 1 && l.width > 1 || 2*s.filled <= l.width
}

// kind returns what column j mostly holds, for any j.
func (l *layout) kind(j int) Kind {
	if j < len(l.kinds) {
		return l.kinds[j]
	}
	return Missing
}

// usualWidth returns the number of fields in the records that hold most cells.
// Titles and notes are short, so they have little say.
func usualWidth(records []record) int {
	weight := map[int]int{}
	best := 0
	for _, r := range records {
		w := len(r.cells)
		for _, c := range r.cells {
			switch {
			case w == 1:
			case c.Kind.typed():
				weight[w] += 3
			default:
				weight[w]++
			}
		}
		if weight[w] >= weight[best] {
			best = w
		}
	}
	return best
}
