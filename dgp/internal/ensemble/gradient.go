package ensemble

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A probe takes one row forward and backward through some predictors, in float64.
type probe struct {
	predictors []*rff.Predictor[float64]
	inputs     *scale.Inputs
	row, x, dx []float64 // as given, encoded, and the gradient for that
	at, g      rff.Moments[float64]
}

// probeRows calls f for each row of x, once a probe has taken it forward.
func (e *Ensemble) probeRows(ctx context.Context, all []*rff.Predictor[float64], x mat.Matrix, threads int, f func(i int, p *probe)) error {
	draws, outputs := 0, all[0].Outputs()
	for _, p := range all {
		draws += p.Draws
	}
	rows, inputs := x.Dims()
	threads = pool.Workers(threads)
	probes := make([]probe, threads)
	pool.For(threads, rows, func(i, worker int) {
		if ctx.Err() != nil {
			return
		}
		p := &probes[worker]
		if p.row == nil {
			*p = probe{predictors: all, inputs: e.Inputs, row: make([]float64, inputs)}
			p.x, p.dx = make([]float64, e.Inputs.Width()), make([]float64, e.Inputs.Width())
			p.at, p.g = newMoments[float64](outputs, 1, draws), newMoments[float64](outputs, 1, draws)
		}
		scale.Encode(e.Inputs, p.x, mat.Row(p.row, i, x))
		forward(&p.at, all, p.x)
		contain(&p.at, outputs)
		f(i, p)
	})
	return ctx.Err()
}

// backward sets dx to the gradient for the encoded columns, given p.g, which it clears.
func (p *probe) backward(dx []float64) {
	clear(p.dx)
	offset := 0
	for _, predictor := range p.predictors {
		predictor.AddGradient(p.dx, p.x, &p.g, offset)
		offset += predictor.Draws
	}
	p.inputs.Fold(p.dx, p.x)
	copy(dx, p.dx)
	if sum := floats.Sum(dx); math.IsNaN(sum - sum) { // where the moments overflowed they are constant
		clear(dx)
	}
	clear(p.g.Mean)
	clear(p.g.Variance)
}

func (e *Ensemble) exactPredictors() []*rff.Predictor[float64] {
	e.exactOnce.Do(func() { e.exact = predictors[float64](e.Members) })
	return e.exact
}

// checkGradient returns the number of rows, or what is wrong with the request.
func (e *Ensemble) checkGradient(x mat.Matrix, target int) (rows int, err error) {
	if e.Shares != nil {
		return 0, errors.New("gradients are for numeric targets, and this model predicts classes")
	}
	if target < 0 || target >= len(e.Targets) {
		return 0, fmt.Errorf("there is no target %d: the model has %d, counted from 0", target, len(e.Targets))
	}
	return e.check(x, nil)
}

// Gradient returns the gradients of a target's mean and latent variance with
// respect to each row of x.
func (e *Ensemble) Gradient(ctx context.Context, x mat.Matrix, target, threads int) (dMean, dVariance *mat.Dense, err error) {
	rows, err := e.checkGradient(x, target)
	if err != nil {
		return nil, nil, err
	}
	dMean, dVariance = mat.NewDense(rows, e.Inputs.Len(), nil), mat.NewDense(rows, e.Inputs.Len(), nil)
	n := &e.calibrated()[target]
	err = e.probeRows(ctx, e.exactPredictors(), x, threads, func(i int, p *probe) {
		e.momentGradients(dMean.RawRowView(i), dVariance.RawRowView(i), p, target, n)
	})
	if err != nil {
		return nil, nil, err
	}
	return dMean, dVariance, nil
}

// momentGradients differentiates mean = unit·E[a] and variance = unit²·(E[b] − E[a]²),
// where a and b are a component's first two moments, or its exponential's.
func (e *Ensemble) momentGradients(dMean, dVariance []float64, p *probe, target int, n *noise) {
	mean, variance := p.at.At(target, 0)
	gMean, gVariance := p.g.At(target, 0)
	share, u := 1/float64(len(mean)), n.Unit
	var first float64    // E[a]
	unit, dFar := u, 1.0 // dFar is the derivative of E[b] by the far variance
	if n.Log {
		unit, dFar = math.Exp(n.Centre)*n.factor, 0
	}
	for c := range mean {
		a := mean[c]
		gMean[c] = share
		if n.Log {
			a, _ = logNormal(u, mean[c], variance[c])
			gMean[c], gVariance[c] = share*u*a, share*u*u*a/2
		}
		first += share * a
	}
	p.backward(dMean)
	widening := boundedExp(u * u * e.farVariance(p.row, n.Log))
	for c := range mean {
		gMean[c], gVariance[c] = 2*share*mean[c], share
		if n.Log {
			_, b := logNormal(u, mean[c], variance[c])
			b *= share * widening
			gMean[c], gVariance[c] = 2*u*b, 2*u*u*b
			dFar += u * u * b
		}
	}
	p.backward(dVariance)
	for d, v := range p.row {
		slope := e.Inputs.Slope(d, v)
		sd, dSD := e.far(d, v, n.Log)
		dVariance[d] = scale.Finite(((dVariance[d]-2*first*dMean[d])*slope + 2*dFar*sd*dSD) * unit * unit)
		dMean[d] = scale.Finite(dMean[d] * slope * unit)
	}
}

// Relevance returns each input's share of the prediction's variation over the
// rows of x: the root mean square of the gradient for the encoded input, times
// that input's spread. Rows take the targets or the classes in turn. It returns
// nil if nothing moves the prediction.
func (e *Ensemble) Relevance(ctx context.Context, x *mat.Dense, threads int) ([]float64, error) {
	rows, inputs := x.Dims()
	gradients, encoded := mat.NewDense(rows, inputs, nil), mat.NewDense(rows, inputs, nil)
	outputs := e.Members[0].Targets
	err := e.probeRows(ctx, predictors[float64](e.Members), x, threads, func(i int, p *probe) {
		if e.Shares != nil { // only a difference between logits matters
			rff.Fill(p.g.Mean, -1/float64(outputs))
		}
		own, _ := p.g.At(i%outputs, 0)
		floats.AddConst(1, own)
		p.backward(gradients.RawRowView(i))
		encoded.SetRow(i, p.x[:inputs])
	})
	shares, column := make([]float64, inputs), make([]float64, rows)
	for d := range shares {
		mat.Col(column, d, encoded)
		floats.AddConst(-floats.Sum(column)/float64(rows), column)
		shares[d] = floats.Norm(column, 2) * mat.Norm(gradients.ColView(d), 2)
	}
	total := floats.Sum(shares)
	if err != nil || !(total > 0 && total <= math.MaxFloat64) {
		return nil, err
	}
	floats.Scale(1/total, shares)
	return shares, nil
}
