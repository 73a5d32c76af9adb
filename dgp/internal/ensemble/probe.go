package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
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
	sum := floats.Sum(dCells)
	if math.IsNaN(sum) || math.IsInf(sum, 0) { // where the moments overflowed they are constant
		clear(dCells)
	}
	clear(p.g.Mean)
	clear(p.g.Variance)
	return dCells
}

// inputGradient is like backward, for the input behind each cell, and with the trend.
func (p *probe) inputGradient() []float64 {
	var dTime float64
	trend := p.view.Trend
	if trend != nil {
		for j := range p.view.Targets {
			_, slope := trend.shift(p.view.time(&p.row), j)
			gMean, _ := p.g.At(j, 0)
			dTime += slope * floats.Sum(gMean)
		}
	}
	dCells := p.backward()
	for i := range dCells {
		dCells[i] *= p.view.Inputs.Slope(&p.row, i)
	}
	if trend != nil {
		dCells[p.view.Inputs.NumberOf(trend.Input)] += dTime
	}
	return dCells
}
