package dgp

import (
	"math"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// start returns the network before training.
func (c *candidate) start(key uint64) *rff.Model[float32] {
	m := rff.NewModel[float32](c.Spec, key)
	if !c.quietStart {
		return m
	}
	for l := range m.Layers {
		y := &m.Layers[l]
		rff.Fill(rff.In(m.Params, y.WLogVar), -6)
		if l < len(m.Hidden) {
			rng.Normal(rff.In(m.Params, y.WMean), rng.Key(key, 2, uint64(l)))
		}
		if c.omegaLogVar != 0 && c.Omega != rff.Prior {
			rff.Fill(rff.In(m.Params, y.OmegaLogVar), c.omegaLogVar)
			alignWithAxes(rff.In(m.Params, y.OmegaMean), y, rng.Key(key, 3, uint64(l)))
		}
		if l == 0 && c.Sparse != nil { // a row's length follows its non-zeros
			rff.Fill(rff.In(m.Params, y.LogLength), float32(math.Log(float64(y.Dense)+1+c.NonZeros)/2))
		}
		c.leaveOut(rff.In(m.Params, y.LogLength), y)
		if c.Bias && !c.Shared { // so that the kinks do not all pass near the origin
			m.Params[y.LogLength.End-1]--
		}
	}
	return m
}

// leaveOut makes a layer's length scales for the numbers in c.without so long that
// no gradient reaches them.
func (c *candidate) leaveOut(logLengths []float32, y *rff.Layer) {
	const endless = 30
	for _, number := range c.without {
		for _, input := range c.view.Inputs.InputsOf(number) {
			if input < y.Data {
				logLengths[y.Below+input] = endless
			}
		}
	}
}

// alignWithAxes gives each of a layer's frequencies the length that its prior
// would, but along one input chosen at random, and a random bias to match.
func alignWithAxes(omega []float32, y *rff.Layer, key uint64) {
	random := rng.New(key)
	n := len(omega) / y.Inputs
	length := math.Sqrt(float64(y.Inputs))
	among := y.Below + y.Data
	if 0 < y.Dense && y.Dense < y.Inputs { // a sparse input is seldom there
		among = y.Dense
		length = math.Sqrt(float64(y.Dense + 1))
	}
	for j := range n {
		omega[random.IntN(among)*n+j] = float32(math.Copysign(length, random.NormFloat64()))
		if y.Inputs > y.Below+y.Data {
			omega[(y.Inputs-1)*n+j] = float32(length * random.NormFloat64())
		}
	}
}
