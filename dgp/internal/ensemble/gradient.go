package ensemble

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A probe takes one row forward and backward through some predictors, in float64.
type probe struct {
	predictors []*rff.Predictor[float64]
	view       *View
	reader     rows.MatrixReader
	raw        []float64
	row        encoder.Row
	x, dx      []float64 // the encoded row, and the gradient for it
	at, g      rff.Moments[float64]
}

// A reading is a way for a probe to read row i of x.
type reading func(p *probe, x mat.Matrix, i int)

// present reads the inputs that the row has.
func present(p *probe, x mat.Matrix, i int) { p.view.Inputs.Read(&p.row, p.reader.Row(x, i)) }

// everyInput gives each input a cell, and so a gradient.
func everyInput(p *probe, x mat.Matrix, i int) {
	p.raw = mat.Row(p.raw, i, x)
	p.view.Inputs.ReadAll(&p.row, rows.Row{Value: p.raw, Gaps: p.reader.Row(x, i).Gaps})
}

// probeRows calls f for each row of x, once a probe has taken it forward.
func (e *Ensemble) probeRows(ctx context.Context, all []*rff.Predictor[float64], x mat.Matrix, read reading, threads int, f func(i int, p *probe)) error {
	draws, outputs := 0, all[0].Outputs()
	for _, p := range all {
		draws += p.Draws
	}
	n, _ := x.Dims()
	threads = pool.Workers(threads)
	probes := make([]probe, threads)
	pool.For(threads, n, func(i, worker int) {
		if ctx.Err() != nil {
			return
		}
		p := &probes[worker]
		if p.x == nil {
			*p = probe{predictors: all, view: e.View}
			p.x, p.dx = make([]float64, e.width()), make([]float64, e.width())
			p.at, p.g = newMoments[float64](outputs, 1, draws), newMoments[float64](outputs, 1, draws)
		}
		read(p, x, i)
		encoder.Write(e.Inputs, p.x, &p.row)
		forward(&p.at, all, p.x)
		contain(&p.at, outputs)
		extrapolate(e.View, &p.at, 0, &p.row)
		f(i, p)
	})
	return ctx.Err()
}

// backward returns the gradient for the scaled value of each of the row's cells,
// given p.g, which it clears.
func (p *probe) backward() []float64 {
	clear(p.dx)
	offset := 0
	for _, predictor := range p.predictors {
		predictor.AddGradient(p.dx, p.x, &p.g, offset)
		offset += predictor.Draws
	}
	dCells := make([]float64, len(p.row.Cells))
	p.view.Inputs.Pull(dCells, p.dx, p.x, &p.row)
	if sum := floats.Sum(dCells); math.IsNaN(sum - sum) { // where the moments overflowed they are constant
		clear(dCells)
	}
	clear(p.g.Mean)
	clear(p.g.Variance)
	return dCells
}

// inputGradient is like backward, for the input behind each cell, and with the trend.
func (p *probe) inputGradient() []float64 {
	var dTime float64
	trend, time := p.view.Trend, 0
	if trend != nil {
		time = p.view.Inputs.NumberOf(trend.Input)
		for j := range p.view.Targets {
			_, slope := trend.shift(p.row.Cells[time].Raw, j)
			gMean, _ := p.g.At(j, 0)
			dTime += slope * floats.Sum(gMean)
		}
	}
	dCells := p.backward()
	for i := range dCells {
		dCells[i] *= p.view.Inputs.Slope(&p.row, i)
	}
	if trend != nil {
		dCells[time] += dTime
	}
	return dCells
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
	err = e.probeRows(ctx, e.exactPredictors(), x, everyInput, threads, func(i int, p *probe) {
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
	unknown := e.unknownVariance(&p.row, target)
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
		if raised, is := p.raised(n, target, c, unknown); is {
			a, gMean[c] = raised, 0
		}
		first += share * a
	}
	dFirst := p.inputGradient()
	widening := boundedExp(u * u * unknown)
	for c := range mean {
		gMean[c], gVariance[c] = 2*share*mean[c], share
		if n.Log {
			_, b := logNormal(u, mean[c], variance[c])
			b *= share * widening
			gMean[c], gVariance[c] = 2*u*b, 2*u*u*b
			dFar += u * u * b
		}
		if _, is := p.raised(n, target, c, unknown); is {
			gMean[c] = 0
		}
	}
	dSecond := p.inputGradient()
	for i, c := range p.row.Cells {
		sd, dSD := e.far(c, target)
		dVariance[c.Input] = scale.Finite(dVariance[c.Input] + scale.Finite((dSecond[i]-2*first*dFirst[i]+2*dFar*sd*dSD)*unit*unit))
		dMean[c.Input] = scale.Finite(dMean[c.Input] + scale.Finite(dFirst[i]*unit))
	}
}

// raised returns the mean to which a floor raises component c, if it does. That mean
// follows only the component's spread, and slightly, so it counts as constant.
func (p *probe) raised(n *noise, target, c int, unknown float64) (mean float64, is bool) {
	if !n.Floor || n.Log {
		return 0, false
	}
	means, spreads := p.at.At(target, 0)
	noise := float64(n.variance[c])
	if n.varying > 0 {
		logFactors, uncertainties := p.at.At(n.varying+target, 0)
		noise *= math.Exp(min(max(logFactors[c]+uncertainties[c]/2, leastLogFactor), mostLogFactor))
	}
	mean = n.floor + leastHeight*math.Sqrt(noise+spreads[c]+unknown)
	return mean, means[c] < mean
}
