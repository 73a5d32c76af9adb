package encoder

import "math"

// A number is a dense value: an input, or a wave along one. In the additive model
// it has a term for its slope, one for its knots and one for its values.
type number struct {
	Input  int32     `json:"input"`
	Knots  []float64 `json:"knots,omitempty"`  // scaled, increasing; none or at least two
	Ramps  []float64 `json:"ramps,omitempty"`  // the knots between which ramps rise, likewise
	Values []float64 `json:"values,omitempty"` // that repeat, as given, increasing

	// Median stands in for a missing value. Flagged says that the next number is 1
	// where it does.
	Median  float64 `json:"median,omitempty"`
	Flagged bool    `json:"flagged,omitempty"`

	// Range, if set, holds the input within it. Log, if set, is the centre and the
	// unit of its logarithm, which takes the place of the usual scaling.
	Range *[2]float64 `json:"range,omitempty"`
	Log   *[2]float64 `json:"log,omitempty"`

	// A wave has a period. It is the cosine of a harmonic, the sine if that is
	// negative, or for 0 the phase itself.
	Period   float64 `json:"period,omitempty"`
	Harmonic int     `json:"harmonic,omitempty"`

	quantiles []float64 // scaled, from which the ramps are centred
}

// The terms of a number.
const (
	slopeTerm = iota
	knotTerm
	valueTerm
	numberTerms
)

func (n *number) wave() bool { return n.Period != 0 }

// phase returns the share of its period that a wave has gone through at t. It is
// rounded, so that equal phases compare equal.
func (n *number) phase(t float64) float64 {
	const steps = 1 << 24
	turns := math.Round(math.Mod(t, n.Period)/n.Period*steps) / steps
	return turns - math.Floor(turns)
}

// scaled returns the value that the networks read for a number. A wave's raw
// value is its phase.
func (e *Encoder) scaled(n *number, raw float64) float64 {
	if n.wave() {
		return n.waveAt(raw)
	}
	if n.Range != nil {
		raw = min(max(raw, n.Range[0]), n.Range[1])
	}
	if n.Log != nil {
		const limit = 1e3
		return min(max((math.Log(max(raw, 0))-n.Log[0])/n.Log[1], -limit), limit)
	}
	return e.View(int(n.Input), raw)
}

// waveAt returns the value of a wave at a phase.
func (n *number) waveAt(phase float64) float64 {
	angle := 2 * math.Pi * float64(n.Harmonic) * phase
	switch {
	case n.Harmonic > 0:
		return math.Cos(angle)
	case n.Harmonic < 0:
		return math.Sin(angle)
	}
	return 2*phase - 1
}

// Slope returns the derivative of the scaled value of a row's cell i by its input.
func (e *Encoder) Slope(r *Row, i int) float64 {
	c := r.Cells[i]
	if i >= len(e.Numbers) {
		return e.Inputs.Slope(c.Input, c.Raw)
	}
	n := &e.Numbers[i]
	rate := 2 * math.Pi * float64(n.Harmonic)
	switch {
	case n.Harmonic > 0:
		return -rate * math.Sin(rate*c.Raw) / n.Period
	case n.Harmonic < 0:
		return rate * math.Cos(rate*c.Raw) / n.Period
	case n.wave():
		return 2 / n.Period
	case n.Range != nil && (c.Raw < n.Range[0] || c.Raw > n.Range[1]), n.Log != nil && c.Raw <= 0:
		return 0
	case n.Log != nil:
		return 1 / (c.Raw * n.Log[1])
	}
	return e.Inputs.Slope(c.Input, c.Raw)
}

// Holding returns the encoder that holds an input, if it is a number, within a range.
func (e *Encoder) Holding(input int, lo, hi float64) *Encoder {
	i := e.roles[input].number
	if i < 0 {
		return e
	}
	with := e.clone()
	with.Numbers[i].Range = &[2]float64{lo, hi}
	return with
}

// NumberOf returns the place of an input among the dense numbers, and so among a
// row's cells, or −1.
func (e *Encoder) NumberOf(input int) int { return int(e.roles[input].number) }

// OwnNumbers returns how many of the numbers, at their start, are inputs and not waves.
func (e *Encoder) OwnNumbers() (count int) {
	for count < len(e.Numbers) && !e.Numbers[count].wave() {
		count++
	}
	return count
}
