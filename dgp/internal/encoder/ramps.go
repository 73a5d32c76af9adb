package encoder

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/effects"
)

const (
	rampsPerGain = 3   // times the cube root of a number's gain in nats
	leastRamps   = 3   // of a number, which may have a threshold only together with others
	mostRamps    = 256 // of all numbers
)

// WithRamps returns the encoder with ramps for its numbers. A number gets more of
// them the more its knots and single values did in a crossed fit.
func (e *Encoder) WithRamps(fit *effects.Fit) *Encoder {
	wanted := make([]float64, len(e.Numbers))
	var total float64
	for i, n := range e.Numbers {
		gains := fit.Gains[numberTerms*i:]
		gain := max(gains[knotTerm]+gains[valueTerm], 0)
		if n.Knots != nil {
			wanted[i] = min(max(rampsPerGain*math.Cbrt(gain), leastRamps), float64(len(n.Knots)-1))
		}
		total += wanted[i]
	}
	with := e.clone()
	with.Centres = slices.Clone(e.Centres)
	for i := range with.Numbers {
		n := &with.Numbers[i]
		count := int(wanted[i] * min(1, mostRamps/max(total, 1)))
		if count < 2 {
			continue
		}
		for r := range count + 1 {
			n.Ramps = append(n.Ramps, n.Knots[r*(len(n.Knots)-1)/count])
		}
		with.Centres = append(with.Centres, n.rampMeans()...)
	}
	with.index()
	return with
}

func (n *number) rampMeans() []float32 {
	means := make([]float32, len(n.Ramps)-1)
	weight := rampStep / float64(len(n.quantiles))
	for _, u := range n.quantiles {
		at := locate(n.Ramps, u)
		for ramp := range at.knot {
			means[ramp] += float32(weight)
		}
		means[at.knot] += float32(at.share * weight)
	}
	return means
}
