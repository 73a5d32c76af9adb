package encoder

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/cov"
)

// The cycles of the calendar, in seconds.
const (
	day  = 24 * 60 * 60
	week = 7 * day
	year = 365.2425 * day
)

const (
	leastCycles = 1.5 // that the times must span
	harmonics   = 3   // of a cycle, as far as the times resolve them
)

// addCalendar gives each date and clock time the cycles that its span and its
// spacing allow. columns holds their sorted samples.
func (e *Encoder) addCalendar(t Table, columns [][]float64) {
	for _, n := range slices.Clone(e.Numbers) {
		sorted := columns[n.Input]
		span := sorted[len(sorted)-1] - sorted[0]
		switch t.Inputs[n.Input].Kind {
		case rows.Clock:
			if span > day/2 && sorted[0] >= 0 && sorted[len(sorted)-1] <= day {
				e.addCycle(n.Input, day, sorted)
			}
		case rows.Date:
			for _, period := range []float64{day, week, year} {
				if span >= leastCycles*period {
					e.addCycle(n.Input, period, sorted)
				}
			}
		}
	}
}

// addCycle appends the waves of one cycle of an input: its phase, which may have
// knots and single values, and its first harmonics.
func (e *Encoder) addCycle(input int32, period float64, sorted []float64) {
	times, _ := distinct(sorted)
	if len(times) < 2 {
		return
	}
	gaps := floats.SubTo(make([]float64, len(times)-1), times[1:], times[:len(times)-1])
	slices.Sort(gaps)
	const leastPerWave = 2.05 // times; at two, a wave cannot be told from a slower one
	spacing := gaps[len(gaps)/4]
	resolved := int(min(period/spacing/leastPerWave, harmonics))
	if resolved == 0 {
		return
	}
	for k := 1; k <= resolved; k++ {
		e.Numbers = append(e.Numbers, number{Input: input, Period: period, Harmonic: k}, number{Input: input, Period: period, Harmonic: -k})
	}
	phase := number{Input: input, Period: period}
	phases := make([]float64, len(sorted))
	for i, t := range sorted {
		phases[i] = phase.phase(t)
	}
	slices.Sort(phases)
	e.shape(&phase, phases, knotsFor(len(sorted)))
	e.Numbers = append(e.Numbers, phase)

	// Finer knots along the input would take the cycle for a passing wiggle.
	own := &e.Numbers[slices.IndexFunc(e.Numbers, func(n number) bool { return n.Input == input })]
	cycles := int((times[len(times)-1] - times[0]) / period)
	if cycles < len(own.Knots) {
		own.Knots = e.knots(own, sorted, cycles, leastCount)
	}
}

// Limits on the search for cycles in plain numbers.
const (
	fewNumbers      = 4    // up to which each is searched; of more, only the order
	cycleRows       = 1000 // of the sample
	leastCycleShare = 0.3  // of the variance about a trend
	leastFound      = 4.0  // cycles within the range
)

// WithCycles returns the encoder with the waves of any strong cycle that the first
// target shows along a number that is no date.
func (e *Encoder) WithCycles(t Table, sample rows.Block[float64], targets Targets) *Encoder {
	n := min(sample.Len(), cycleRows)
	columns := gather(sample, e.Len(), e.Numbers)
	with := e.clone()
	for _, own := range e.Numbers[:e.OwnNumbers()] {
		input := t.Inputs[own.Input]
		if input.Kind != rows.Number || own.Knots == nil || e.OwnNumbers() > fewNumbers && !input.Order {
			continue
		}
		column := columns[own.Input]
		z := make([]float32, targets.Outputs)
		times, y := make([]float64, n), make([]float64, n)
		for i := range n {
			row := i * sample.Len() / n
			targets.Encode(z, sample.Y.Row(row))
			times[i] = e.Standard(int(own.Input), column[row])
			y[i] = float64(z[0])
		}
		period, share := cov.StrongestCycle(times, y)
		if share >= leastCycleShare && floats.Max(times)-floats.Min(times) >= leastFound*period {
			slices.Sort(column)
			with.addCycle(own.Input, period*e.Unit(int(own.Input)), column)
		}
	}
	with.index()
	return with
}

// Finer returns the encoder with a knot for every few rows of a sample, or nil if
// its numbers are too many for that to tell.
func (e *Encoder) Finer(sample rows.Block[float64]) *Encoder {
	const rowsPerKnot, mostFineKnots = 5, 256
	if len(e.Numbers) > fewNumbers || sample.Len() < 20*rowsPerKnot {
		return nil
	}
	columns := gather(sample, e.Len(), e.Numbers)
	finer := e.clone()
	finer.fine = true
	for i := range finer.Numbers {
		n := &finer.Numbers[i]
		if n.Knots != nil && !n.wave() {
			slices.Sort(columns[n.Input])
			n.Knots = e.knots(n, columns[n.Input], min(sample.Len()/rowsPerKnot, mostFineKnots), rowsPerKnot)
		}
	}
	finer.index()
	return finer
}

// LongestPeriod returns that of an input's cycles, or 0 if it has none.
func (e *Encoder) LongestPeriod(input int) (period float64) {
	for _, n := range e.Numbers {
		if int(n.Input) == input {
			period = max(period, n.Period)
		}
	}
	return period
}
