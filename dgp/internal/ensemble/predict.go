package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// A block is one goroutine's room for up to rff.BlockRows rows.
type block struct {
	reader  rows.MatrixReader
	rows    []encoder.Row
	x       []float32
	moments rff.Moments[float32]
	mixture mixture
}

// blockRows returns the height of a block, which is less where the outputs are very many.
func (e *Ensemble) blockRows() int {
	const mostMoments = 1 << 18
	fitting := mostMoments / (e.Members[0].Outputs() * e.components)
	return min(microkernel.RoundUp(max(fitting, 1), microkernel.RowGroup), rff.BlockRows)
}

func (e *Ensemble) newBlock() *block {
	height := e.blockRows()
	outputs := e.Members[0].Outputs()
	return &block{
		rows: make([]encoder.Row, height), x: make([]float32, height*e.width()),
		moments: newMoments[float32](outputs, height, e.components), mixture: newMixture(e.components, outputs),
	}
}

// check returns the number of rows, or what is wrong with x or y.
func (e *Ensemble) check(x, y mat.Matrix) (rows int, err error) {
	rows, err = model.CheckRows(x, y, e.Inputs.Len(), len(e.Calibration), len(e.Shares))
	if err == nil && e.Offsets != nil && y != nil {
		err = model.CheckCounts(y, 0)
	}
	return rows, err
}

// eachRow takes x through the members in blocks, and calls f for each row with
// its index in x, its values, and its block and index there.
func (e *Ensemble) eachRow(ctx context.Context, x mat.Matrix, threads int, f func(i int, row *encoder.Row, b *block, r int)) error {
	rows, _ := x.Dims()
	read := func(i int, b *block, row *encoder.Row) { e.Inputs.Read(row, b.reader.Row(x, i)) }
	return e.eachRead(ctx, rows, read, threads, f)
}

// eachRead is eachRow for as many rows as read is to give.
func (e *Ensemble) eachRead(ctx context.Context, rows int, read func(i int, b *block, row *encoder.Row), threads int,
	f func(i int, row *encoder.Row, b *block, r int),
) error {
	e.ready()
	height := e.blockRows()
	pool.For(threads, microkernel.CeilDiv(rows, height), func(task, _ int) {
		if ctx.Err() != nil {
			return
		}
		b := e.takeBlock()
		defer e.blocks.Put(b)
		first := task * height
		n := min(height, rows-first)
		for r := range n {
			read(first+r, b, &b.rows[r])
		}
		e.forwardBlock(b, n)
		for r := range n {
			f(first+r, &b.rows[r], b, r)
		}
	})
	return ctx.Err()
}

// takeBlock returns one that the caller must put back in e.blocks.
func (e *Ensemble) takeBlock() *block {
	b := e.blocks.Get()
	if b.rows == nil {
		return e.newBlock()
	}
	return b
}

// forwardBlock sets the moments of b's first n rows.
func (e *Ensemble) forwardBlock(b *block, n int) {
	width := e.width()
	b.moments.Rows = n
	for r := range n {
		encoder.Write(e.Inputs, b.x[r*width:][:width], &b.rows[r])
	}
	forward(&b.moments, e.predictors, b.x[:n*width])
	contain(&b.moments, e.Members[0].Outputs())
	for r := range n {
		extrapolate(e.View, &b.moments, r, &b.rows[r])
	}
}

// contain replaces moments that have overflowed, as a deep stack of squares can
// on an absurd row, by a mean of zero with the greatest variance.
func contain[T microkernel.Float](m *rff.Moments[T], outputs int) {
	const limit = scale.Limit
	for i, mean := range m.Mean[:outputs*m.Rows*m.Draws] {
		if !(mean*mean+m.Variance[i] < limit*limit) {
			m.Mean[i], m.Variance[i] = 0, limit*limit
		}
	}
}

// Predict checks x and predicts its rows. If y is not nil it also gives the log
// density of those targets.
func (e *Ensemble) Predict(ctx context.Context, x, y mat.Matrix, threads int) (*model.Prediction, error) {
	rows, err := e.check(x, y)
	if err != nil {
		return nil, err
	}
	e.ready()
	p := model.NewPrediction(rows, len(e.Calibration), len(e.Shares), y != nil)
	if e.Shares == nil {
		p.Distributions = distributions{e, x, threads}
	}
	if rows == 1 && ctx.Err() == nil { // which spares a service the closures below
		b := e.takeBlock()
		defer e.blocks.Put(b)
		e.Inputs.Read(&b.rows[0], b.reader.Row(x, 0))
		e.forwardBlock(b, 1)
		e.predictRow(p, y, 0, b, 0)
		return p, nil
	}
	err = e.eachRow(ctx, x, threads, func(i int, _ *encoder.Row, b *block, r int) { e.predictRow(p, y, i, b, r) })
	if err != nil {
		return nil, err
	}
	return p, nil
}

// predictRow fills in row i of p from row r of a block.
func (e *Ensemble) predictRow(p *model.Prediction, y mat.Matrix, i int, b *block, r int) {
	row := &b.rows[r]
	p.Outside[i] = e.Inputs.Outside(row)
	if e.Shares != nil {
		probabilities := p.Probabilities.RawRowView(i)
		b.mixture.classify(probabilities, &b.moments, r, e.Calibration[0], e.Shares, e.unknownOdds(row))
		if y != nil {
			p.LogDensity.Set(i, 0, math.Log(probabilities[int(y.At(i, 0))]))
		}
	}
	for j := range e.Targets {
		regress(p, i, j, e.distributionAt(b, r, j), y)
	}
}

// distributionAt returns that of numeric target j at row r of a block. It is valid
// until the block's mixture is used again.
func (e *Ensemble) distributionAt(b *block, r, j int) distribution {
	unknown := e.unknownVariance(&b.rows[r], j)
	return b.mixture.distribution(&b.moments, r, j, &e.calibrated()[j], unknown)
}

// regress fills in target j of row i.
func regress(p *model.Prediction, i, j int, d distribution, y mat.Matrix) {
	mean, latent, observed := d.moments()
	p.Mean.Set(i, j, scale.Finite(mean))
	p.SetSpreads(i, j, observed, latent)
	lower, upper := d.interval()
	p.Lower95.Set(i, j, lower)
	p.Upper95.Set(i, j, upper)
	if y != nil && !math.IsNaN(y.At(i, j)) {
		density, _ := d.logDensity(y.At(i, j))
		p.LogDensity.Set(i, j, density)
	}
}
