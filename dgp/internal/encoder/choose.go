package encoder

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
)

// A Table is what is known of a table without reading its rows again.
type Table struct {
	Rows    int
	Inputs  []rows.Input
	Summary *rows.Summary
	Sparse  bool // as it is stored
}

const (
	denseLevels = 2 // the most inputs that a category may have and be dense

	manySparse  = 64 // numbers that are mostly zero, from which they count as words
	sparseShare = 1.0 / 3

	// A sparse input has a row of Ω if so many rows have it.
	leastCount, leastShare = 10, 0.004
	mostDirect             = 256
)

func (t Table) logs() bool {
	return slices.ContainsFunc(t.Inputs, func(in rows.Input) bool { return in.Log })
}

func (t Table) levels() bool {
	return slices.ContainsFunc(t.Inputs, func(in rows.Input) bool { return in.Kind == rows.Level })
}

// flagged reports whether the next input marks the rows in which this one is missing.
func (t Table) flagged(input int) bool {
	return input+1 < len(t.Inputs) && t.Inputs[input+1].Kind == rows.Gap
}

// pixels reports whether the inputs are pixels, of which most are zero.
func (t Table) pixels(c *scale.Columns) (top float64, ok bool) {
	lo, hi, ok := c.Pixels()
	mostlyZero := floats.Sum(t.Summary.NonZeros) <= sparseShare*float64(t.Rows)*float64(c.Len())
	return hi, ok && lo == 0 && mostlyZero && !t.levels()
}

// Paper returns the encoder of the paper's model, which has no effects and no ramps.
func Paper(t Table, c *scale.Columns) *Encoder {
	inputs := scale.Standardised(c)
	if _, ok := t.pixels(c); !ok {
		return Dense(inputs)
	}
	e := &Encoder{Inputs: inputs}
	for j := range c.Len() {
		e.Direct = append(e.Direct, int32(j))
	}
	e.index()
	return e
}

// Choose returns the encoder that suits a table, given a sample of its rows. It has
// no ramps or effects yet. Nothing here depends on the targets.
func Choose(t Table, c *scale.Columns, sample rows.Block[float64]) *Encoder {
	e := &Encoder{}
	if t.Sparse && !t.levels() {
		zeros := make([]float64, c.Len())
		c = c.Widened(zeros, zeros)
	}
	top, pixels := t.pixels(c)
	if pixels && c.Len() <= mostPixels {
		e.Inputs = scale.Mixed(c, func(int) []float64 { return nil }, func(int) float64 { return top / indicatorStep })
		for j := range c.Len() {
			e.addDirect(t, int32(j))
		}
		e.index()
		return e
	}
	sparse := e.sortInputs(t)
	if _, _, ok := c.Pixels(); ok && len(sparse) == 0 && !t.logs() {
		e = Dense(scale.Robust(c, nil))
		for i := range e.Numbers {
			e.Numbers[i].Median = t.Summary.X.Mean[i] // which is near enough
		}
		return e
	}

	columns := gather(sample, c.Len(), e.Numbers)
	e.Inputs = scale.Mixed(c, func(j int) []float64 { return slices.Clone(columns[j]) }, t.unit)
	for _, input := range t.commonest(sparse) {
		e.addDirect(t, input)
	}
	if len(sparse) == len(e.Direct) {
		e.Words = nil
	}
	for i := range e.Numbers {
		n := &e.Numbers[i]
		column := columns[n.Input]
		slices.Sort(column)
		n.Median = column[len(column)/2]
		n.Flagged = t.flagged(int(n.Input))
		input := t.Inputs[n.Input]
		if input.Log {
			n.Log = logScale(column)
		}
		e.shape(n, column, knotsFor(t.Rows))
		if input.Order { // later rows will not repeat its values
			n.Values = nil
		}
	}
	e.addCalendar(t, columns)
	e.index()
	return e
}

// mostPixels is the most inputs that all get a row of Ω.
const mostPixels = 4096

// sortInputs sorts the inputs into numbers, categories and words. It returns those
// that are not numbers.
func (e *Encoder) sortInputs(t Table) (sparse []int32) {
	wordLike := func(j int) bool {
		return t.Inputs[j].Kind == rows.Number && !t.Inputs[j].Order && t.Summary.NonZeros[j] <= sparseShare*float64(t.Rows)
	}
	words := 0
	for j := range t.Inputs {
		if wordLike(j) {
			words++
		}
	}
	for first := 0; first < len(t.Inputs); {
		end := first + 1
		for t.Inputs[first].Kind == rows.Level && end < len(t.Inputs) && t.Inputs[end].Column == t.Inputs[first].Column {
			end++
		}
		isCategory := end-first > denseLevels
		if isCategory {
			e.Categories = append(e.Categories, category{int32(first), int32(end - first)})
		}
		for ; first < end; first++ {
			input := int32(first)
			switch {
			case isCategory:
				sparse = append(sparse, input)
			case words >= manySparse && wordLike(first):
				sparse = append(sparse, input)
				e.Words = append(e.Words, input)
			default:
				e.Numbers = append(e.Numbers, number{Input: input})
			}
		}
	}
	return sparse
}

// unit returns the value of a sparse input that scales to 1. It makes the root
// mean square of its non-zeros that of an indicator.
func (t Table) unit(j int) float64 {
	x := &t.Summary.X
	share := t.Summary.NonZeros[j] / float64(t.Rows)
	return math.Hypot(x.Mean[j], x.SD[j]) / math.Sqrt(share) / indicatorStep
}

// commonest returns, in order, those sparse inputs that most batches will hold.
// The optimiser's work on their rows of Ω thus follows the non-zeros too.
func (t Table) commonest(sparse []int32) []int32 {
	counts := t.Summary.NonZeros
	least := max(leastCount, leastShare*float64(t.Rows))
	if len(sparse) <= manySparse {
		least = 1
	}
	common := slices.Clone(sparse)
	slices.SortStableFunc(common, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	kept := min(1, len(common)) // so that a network has an input, whatever the effects
	for kept < min(len(common), mostDirect) && counts[common[kept]] >= least {
		kept++
	}
	common = common[:kept]
	slices.Sort(common)
	return common
}

func (e *Encoder) addDirect(t Table, input int32) {
	e.Direct = append(e.Direct, input)
	e.Centres = append(e.Centres, float32(e.View(int(input), t.Summary.X.Mean[input])))
}

// gather returns, by input, the values of the numbers in a block.
func gather(block rows.Block[float64], inputs int, numbers []number) [][]float64 {
	columns := make([][]float64, inputs)
	for _, n := range numbers {
		columns[n.Input] = make([]float64, block.Len())
	}
	for i := range block.Len() {
		row := rows.RowAt(&block, i)
		for p, v := range row.Value {
			input := p
			if row.Index != nil {
				input = int(row.Index[p])
			}
			if columns[input] != nil {
				columns[input][i] = v
			}
		}
	}
	return columns
}

// logScale returns the centre and the unit of the logarithm of a positive sample.
func logScale(sample []float64) *[2]float64 {
	logs := make([]float64, len(sample))
	for i, v := range sample {
		logs[i] = math.Log(v)
	}
	mean, sd := stat.PopMeanStdDev(logs, nil)
	return &[2]float64{mean, max(sd, 1e-6)}
}

// DirectNonZeros returns the mean number of a row's sparse inputs that have a row of Ω.
func (e *Encoder) DirectNonZeros(t Table) (mean float64) {
	for _, input := range e.Direct {
		mean += t.Summary.NonZeros[input] / float64(t.Rows)
	}
	return mean
}
