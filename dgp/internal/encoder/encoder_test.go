package encoder

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

// The inputs of shops: a date, a price, a size on a log scale, and a category.
const (
	date = iota
	price
	size
	firstShop
	shopCount = 30
)

// chosen returns the encoder that Choose gives a table, and the table's rows.
func chosen(t *testing.T, x, y *mat.Dense, inputs []rows.Input) (*Encoder, rows.Block[float64]) {
	t.Helper()
	source := rows.InMemory(x, y, rows.Budget{})
	summary, err := source.Summary(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	block, err := source.CollectRows(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	columns := scale.New(summary.X.Mean, summary.X.SD, summary.X.Min, summary.X.Max)
	return Choose(Table{Rows: block.Len(), Inputs: inputs, Summary: summary}, columns, block), block
}

// shops returns an encoder with every kind of part, for three years of days, and those rows.
func shops(t *testing.T) (*Encoder, rows.Block[float64]) {
	t.Helper()
	const n = 1100
	random := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(n, firstShop+shopCount, nil), mat.NewDense(n, 1, nil)
	for i := range n {
		row, shop := x.RawRowView(i), random.IntN(shopCount)
		row[date] = float64(1e9 + i*day)
		row[price] = float64(random.IntN(100))
		row[size] = math.Exp(3 * random.NormFloat64())
		row[firstShop+shop] = 1
		y.Set(i, 0, math.Sin(float64(shop))+math.Sin(row[price])+float64(i%7)/7+0.1*random.NormFloat64())
	}
	inputs := []rows.Input{{Kind: rows.Date}, {Column: 1}, {Column: 2, Log: true}}
	inputs = append(inputs, slices.Repeat([]rows.Input{{Column: 3, Kind: rows.Level}}, shopCount)...)
	e, block := chosen(t, x, y, inputs)
	fit := e.Design(block, Targets{1, func(dst []float32, y []float64) { dst[0] = float32(y[0]) }}).Fit(t.Context(), true)
	return e.WithRamps(fit).Reading(fit, 1).With(fit), block
}

func encode(e *Encoder, raw []float64) (*Row, []float64) {
	r, x := new(Row), make([]float64, e.Width(e.Len()))
	e.ReadAll(r, rows.Row{Value: raw})
	Write(e, x, r)
	return r, x
}

func TestChoosesCyclesLevelsAndSingleValues(t *testing.T) {
	e, _ := shops(t)
	var periods []float64
	for _, n := range e.Numbers[e.OwnNumbers():] {
		periods = append(periods, n.Period)
	}
	if got := slices.Compact(periods); !slices.Equal(got, []float64{week, year}) {
		t.Errorf("the periods are %v, want a week and a year", got)
	}
	if e.Groups[numberTerms*price+valueTerm] < 0 || e.Groups[numberTerms*len(e.Numbers)] < 0 {
		t.Errorf("the groups are %v, want the prices' values and the shops among them", e.Groups)
	}
	if len(e.Numbers[date].Knots) > 4 {
		t.Errorf("the date has %d knots in three years, which could stand in for the seasons", len(e.Numbers[date].Knots))
	}
}

func TestPullMatchesDifferences(t *testing.T) {
	e, block := shops(t)
	raw := slices.Clone(block.X.Row(500))
	raw[date] += 1234
	raw[price] += 0.3
	r, x := encode(e, raw)
	dx := reference.Random(1, len(x), 1).Data
	for i := e.Shared(); i < len(dx); i += 2 { // the count and the indices have no gradient
		dx[i] = 0
		dx[min(i+1, len(dx)-1)] = 0
		if i > e.Shared() {
			dx[i] = math.Sin(float64(i))
		}
	}
	dCells, got := make([]float64, len(r.Cells)), make([]float64, len(raw))
	e.Pull(dCells, slices.Clone(dx), x, r)
	for i, c := range r.Cells {
		got[c.Input] += dCells[i] * e.Slope(r, i)
	}
	for input, step := range map[int]float64{date: 1000, price: 0.02, size: raw[size] / 1000, firstShop: 0.01, firstShop + 7: 0.01} {
		at := func(change float64) float64 {
			moved := slices.Clone(raw)
			moved[input] += change
			_, x := encode(e, moved)
			return floats.Dot(x, dx)
		}
		if want := (at(step) - at(-step)) / (2 * step); math.Abs(got[input]-want) > 5e-3*math.Abs(want) {
			t.Errorf("the gradient for input %d is %v, want %v", input, got[input], want)
		}
	}
}

func TestAnUnseenLevelIsMoreDoubtful(t *testing.T) {
	e, block := shops(t)
	raw := slices.Clone(block.X.Row(0))
	known, _ := encode(e, raw)
	clear(raw[firstShop:])
	unseen, _ := encode(e, raw)
	if e.Doubt(known) > 0.02 || e.Doubt(unseen) < 0.3 {
		t.Errorf("the doubts are %v and %v, want about 0 and the 0.5 of the shops' effects", e.Doubt(known), e.Doubt(unseen))
	}
}

func TestStoredEncoderIsTheSameOrRefused(t *testing.T) {
	e, block := shops(t)
	store := func(change func(*Encoder)) (*Encoder, error) {
		a, changed := modelfile.New("test"), e.clone()
		change(changed)
		if err := changed.Put(a); err != nil {
			t.Fatal(err)
		}
		return Get(a, e.Len())
	}
	loaded, err := store(func(*Encoder) {})
	if err != nil {
		t.Fatal(err)
	}
	_, want := encode(e, block.X.Row(3))
	if _, got := encode(loaded, block.X.Row(3)); !slices.Equal(got, want) {
		t.Errorf("the stored encoder gives %v, want %v", got, want)
	}
	for name, change := range map[string]func(*Encoder){
		"no such input":   func(e *Encoder) { e.Numbers[0].Input = 99 },
		"one knot":        func(e *Encoder) { e.Numbers[price].Ramps = []float64{1} },
		"falling knots":   func(e *Encoder) { e.Numbers[price].Knots = []float64{1, 0} },
		"too many levels": func(e *Encoder) { e.Categories = []category{{firstShop, 1 << 30}} },
		"two roles":       func(e *Encoder) { e.Words = []int32{price} },
		"few centres":     func(e *Encoder) { e.Centres = e.Centres[1:] },
		"few groups":      func(e *Encoder) { e.Groups = e.Groups[1:] },
		"a stray wave":    func(e *Encoder) { e.Numbers[len(e.Numbers)-1].Input = firstShop },
	} {
		if _, err := store(change); err == nil {
			t.Errorf("an encoder with %s was loaded", name)
		}
	}
}

// A word has no dense value, so its flag comes straight after an unrelated number.
func TestANumberIsFlaggedOnlyByItsOwnFlag(t *testing.T) {
	const n = 300
	const flagged, ownFlag, complete, firstWord, wordsFlag = 0, 1, 2, 3, 4
	inputs := make([]rows.Input, wordsFlag+1+manySparse)
	inputs[ownFlag].Kind = rows.Gap
	inputs[wordsFlag].Kind = rows.Gap
	x := mat.NewDense(n, len(inputs), nil)
	for i := range n {
		x.Set(i, flagged, float64(1+i))
		x.Set(i, ownFlag, float64(i%2))
		x.Set(i, complete, float64(1+i%7))
		x.Set(i, firstWord+i%(len(inputs)-firstWord), 1)
	}
	e, _ := chosen(t, x, mat.NewDense(n, 1, nil), inputs)
	var got []int32
	for _, number := range e.Numbers {
		if number.Flagged {
			got = append(got, number.Input)
		}
	}
	if !slices.Equal(got, []int32{flagged}) {
		t.Errorf("the flagged inputs are %v, want only %d", got, flagged)
	}
}

func TestLastAtMost(t *testing.T) {
	sorted := []float64{0, 1, 2, 3, 4, 5, 6, 7, 8}
	for n := 1; n <= len(sorted); n++ {
		for v := -1.0; v < 10; v += 0.5 {
			want := min(max(int(math.Floor(v)), 0), n-1)
			if got := lastAtMost(sorted[:n], v); got != want {
				t.Errorf("among %v the index for %v is %d, want %d", sorted[:n], v, got, want)
			}
		}
	}
}

func TestWriterAgreesWithReadAndWrite(t *testing.T) {
	full, block := shops(t)
	for plain, e := range map[bool]*Encoder{false: full, true: Dense(scale.Standardised(full.Inputs.Columns))} {
		if e.plain() != plain {
			t.Errorf("plain is not %v", plain)
		}
		write := e.Writer()
		for i := range 50 {
			raw := rows.RowAt(&block, i)
			got, want := make([]float32, e.Width(e.Len())), make([]float32, e.Width(e.Len()))
			write(got, raw)
			var r Row
			e.Read(&r, raw)
			Write(e, want, &r)
			if !slices.Equal(got, want) {
				t.Fatalf("plain %v: row %d is %v, want %v", plain, i, got, want)
			}
		}
	}
}
