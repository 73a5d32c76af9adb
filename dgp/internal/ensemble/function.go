package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// A Function is one draw from the posterior: a member, its weights, and a
// normal number for each input that sets how it strays outside that input's range.
type Function struct {
	e       *Ensemble
	network []*rff.Predictor[float64]
	strays  [][]float64 // by target and input
	key     uint64      // of the draws for uncertain effects
}

// Draw returns the function that the seed picks.
func (e *Ensemble) Draw(seed uint64) *Function {
	random := rng.New(rng.Key(seed, 0))
	member := e.Members[random.IntN(len(e.Members))]
	m := rff.Convert[float64](member.Model)
	omega := random.IntN(len(member.Draws))
	m.Eps = rff.ConvertSlice[float64](member.frequencies(omega))
	network := rff.NewFunction(simd.Kernels[float64](), m, rng.Key(seed, 1))
	f := &Function{e: e, key: rng.Key(seed, 3), network: []*rff.Predictor[float64]{network}}
	for j := range e.Targets {
		f.strays = append(f.strays, make([]float64, e.Inputs.Len()))
		rng.Normal(f.strays[j], rng.Key(seed, 2, uint64(j)))
	}
	return f
}

// normal returns the function's normal number of the given name.
func (f *Function) normal(name ...uint64) float64 {
	var normal [1]float64
	rng.Normal(normal[:], rng.Key(f.key, name...))
	return normal[0]
}

// value returns the function's target j at a probed row, and the derivative of
// that by the network's output.
func (f *Function) value(p *probe, j int) (y, slope float64) {
	n := &f.e.calibrated()[j]
	z := p.at.Mean[j]
	stray := func(sd, normal float64) {
		z += normal * sd
		if n.Log {
			z -= n.Unit * sd * sd / 2
		}
	}
	for _, c := range p.row.Cells {
		sd, _ := f.e.far(c, j)
		stray(sd, f.strays[j][c.Input])
	}
	f.e.Inputs.Doubts(&p.row, func(id int, variance float64) {
		stray(math.Sqrt(f.e.Calibration[j].Doubt*variance), f.normal(uint64(j), uint64(id)))
	})
	flagged, unforeseen := f.e.gapVariance(&p.row, j)
	if flagged+unforeseen > 0 {
		stray(math.Sqrt(f.e.Calibration[j].Gaps*flagged+unforeseen), f.normal(uint64(j)))
	}
	if n.Floor && z < n.floor && !n.Log {
		return 0, 0
	}
	if !n.Log {
		return n.Decode(z), n.Unit
	}
	y = scale.Finite(math.Exp(n.Centre) * n.factor * boundedExp(n.Unit*z))
	if n.Floor && y < n.Shift {
		return 0, 0
	}
	return y - n.Shift, scale.Finite(y * n.Unit)
}

// At returns the targets, or the class probabilities, at each row of x.
func (f *Function) At(ctx context.Context, x mat.Matrix, threads int) (*mat.Dense, error) {
	e := f.e
	rows, err := e.check(x, nil)
	if err != nil {
		return nil, err
	}
	values := mat.NewDense(rows, e.Members[0].Targets, nil)
	err = e.probeRows(ctx, f.network, x, present, threads, func(i int, p *probe) {
		for j := range e.Targets {
			y, _ := f.value(p, j)
			values.Set(i, j, y)
		}
		if e.Shares != nil {
			logits := rff.ConvertSlice[float32](p.at.Mean)
			m := newMixture(1, len(logits))
			m.classify(values.RawRowView(i), &rff.Moments[float32]{Mean: logits, Variance: logits, Rows: 1, Draws: 1},
				0, e.Calibration[0], e.Shares, e.unknownOdds(&p.row))
		}
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// Gradient returns the gradient of a target with respect to each row of x.
func (f *Function) Gradient(ctx context.Context, x mat.Matrix, target, threads int) (*mat.Dense, error) {
	e := f.e
	rows, err := e.checkGradient(x, target)
	if err != nil {
		return nil, err
	}
	t := e.calibrated()[target].Target
	gradients := mat.NewDense(rows, e.Inputs.Len(), nil)
	err = e.probeRows(ctx, f.network, x, everyInput, threads, func(i int, p *probe) {
		_, slope := f.value(p, target)
		p.g.Mean[target] = 1
		for cell, d := range p.inputGradient() {
			c := p.row.Cells[cell]
			sd, dSD := e.far(c, target)
			stray := f.strays[target][c.Input]
			if t.Log {
				stray -= t.Unit * sd
			}
			addFinite(&gradients.RawRowView(i)[c.Input], (d+stray*dSD)*slope)
		}
	})
	if err != nil {
		return nil, err
	}
	return gradients, nil
}
