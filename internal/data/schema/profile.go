package schema

import (
	"math"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/data/table"
)

// profile is what a pass learns about one column.
type profile struct {
	role       role
	target     bool
	log        bool
	countAll   bool // numbers are counted as words too
	mixed      bool // it was found to be a category of numbers and words
	fractional bool // some number is not whole

	rows        int // taken in so far
	zeros       int
	marked      int // cells of text such as <0.5
	least, most extreme
	first, last float64 // numbers
	counting    int     // how many numbers were one more than the one before
	kinds       [table.Ambiguous + 1]int
	sample      []float64 // of the rows, uniformly; NaN where there is no value
	words       tally
	census      *census // of an input's words, once they fill the tally
	units       tally
	style       table.Style
}

func (p *profile) addWhole(v float64, first bool) {
	p.fractional = v != math.Trunc(v)
	if first {
		p.first = v
	} else if v == p.last+1 {
		p.counting++
	}
	p.last = v
}

// addZeros takes in the rows before end in which a sparse file did not list the column.
func (p *profile) addZeros(end int) {
	n := end - p.rows
	if n == 0 {
		return
	}
	p.kinds[table.Number] += n
	p.zeros += n
	if !p.fractional {
		p.addWhole(0, p.rows == 0)
	}
	p.rows = end
}

func (p *profile) addWord(word []byte, room *room) {
	if p.census == nil && !p.target && len(p.words.counts) == p.words.limit {
		p.census = room.newCensus(&p.words)
	}
	if p.census != nil {
		p.census.add(word)
	}
	p.words.add(word)
}

// addOther takes in a cell that is more than a number. It returns its value or NaN.
func (p *profile) addOther(r *table.Reader, i int, task Task, room *room) float64 {
	cell := &r.Cells[i]
	if cell.Kind == table.Text || cell.Kind == table.Placeholder || p.countAll && cell.Kind != table.Missing {
		p.addWord(r.Label(i), room)
	}
	switch cell.Kind {
	case table.Quantity:
		p.units.add([]byte(r.Unit(i)))
	case table.Number, table.Date, table.Clock:
	case table.Text:
		if _, ok := r.Marked(i); ok {
			p.marked++
		}
		return math.NaN()
	default:
		return math.NaN()
	}
	if p.target && p.words.lossy && task != Classification {
		p.countAll = false // too many values for classes
	}
	return cell.Value
}

// values returns the sample's values, sorted.
func (p *profile) values() []float64 {
	values := slices.DeleteFunc(slices.Clone(p.sample), math.IsNaN)
	slices.Sort(values)
	return values
}

// distinct returns the number of different values in the sample.
func (p *profile) distinct() int { return len(slices.Compact(p.values())) }

// fewValues is the most whole numbers that can pass for codes or classes.
const fewValues = 20

// typed counts the numbers, dates and times.
func (p *profile) typed() int {
	k := &p.kinds
	return k[table.Number] + k[table.Quantity] + k[table.Date] + k[table.Clock] + k[table.Ambiguous]
}

// unit returns the unit that most of the column's numbers carry, or the only
// currency or other unit that suits it. n counts the cells that have it.
func (p *profile) unit(name string) (unit string, n int) {
	for u, count := range p.units.counts {
		if *count > n || *count == n && u < unit {
			unit, n = u, *count
		}
	}
	usual := n > p.kinds[table.Number] && 2*n >= p.kinds[table.Quantity]
	if usual || suits(unit, name) {
		return unit, n
	}
	return "", 0
}

// suits reports whether a unit can stand beside the bare numbers of the named
// column without changing their meaning.
func suits(unit, name string) bool {
	if table.IsCurrency(unit) {
		return true
	}
	words := strings.FieldsFunc(name, func(c rune) bool { return strings.ContainsRune(" _()[],", c) })
	if len(words) < 2 {
		return false
	}
	last := words[len(words)-1]
	if unit == "%" && (last == "pct" || last == "percent") {
		return true
	}
	return last == unit || len(unit) > 1 && strings.EqualFold(last, unit)
}

// kind decides what a column holds. A few words among numbers are mistakes,
// which do not make it a category.
func (p *profile) kind(name string) Kind {
	k := &p.kinds
	_, withUnit := p.unit(name)
	kind, fitting := Number, k[table.Number]+withUnit
	if k[table.Date] > fitting {
		kind, fitting = Date, k[table.Date]
	}
	if k[table.Clock] > fitting {
		kind, fitting = Clock, k[table.Clock]
	}
	fitting += k[table.Ambiguous]
	if kind == Number && p.marked > 0 && fitting > 0 && (p.fractional || p.distinct() > fewValues) {
		fitting += p.marked // among measurements; <18 and >65 beside a few whole numbers are codes
	}
	present := p.typed() + k[table.Text]
	others := present - fitting
	switch {
	case p.role == forcedCategory || p.mixed:
		return Category
	case p.role == forcedNumber || others == 0 && present > 0:
		return kind
	case fitting == 0:
		return Category
	}
	values := p.distinct()
	words := len(p.words.counts) + len(p.units.counts)
	if p.countAll {
		words -= values
	}
	if fitting < others {
		if words <= 3 && values > fewValues { // measurements, and a word for none
			return kind
		}
		return Category
	}
	// 1Story and 1.5Fin are words, if a few such are all that a column has.
	if withUnit > 0 && k[table.Number] == 0 && others >= 3 && values <= fewValues && present >= 4*values {
		return Category
	}
	codes := kind == Number && !p.fractional && others >= 3
	fewNumbers := values <= fewValues && 20*others >= present
	manyWords := words > 10 && 10*others >= present
	if codes && (fewNumbers || manyWords) {
		return Category
	}
	return kind
}

// plausible returns bounds so far outside the bulk of the sorted values that a
// value beyond them, such as an instrument's 9.99e37, would leave the rest
// indistinguishable once scaled. It returns nil if there is no telling.
func (p *profile) plausible(values []float64) *[2]float64 {
	const (
		fewest = 10
		far    = 1e5
	)
	n := len(values)
	if n < fewest || p.role == forcedNumber {
		return nil
	}
	trim := 1 + n/100
	low, high := values[trim], values[n-1-trim]
	margin := far * max(high-low, 1)
	if low == high {
		margin = 1e30 * max(math.Abs(low), 1) // a sparse column shows no scale
	}
	return &[2]float64{max(low-margin, -math.MaxFloat64), min(high+margin, math.MaxFloat64)}
}
