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

func (e *Ensemble) newBlock() *block {
	outputs := e.Members[0].Outputs()
	return &block{
		rows: make([]encoder.Row, rff.BlockRows), x: make([]float32, rff.BlockRows*e.width()),
		moments: newMoments[float32](outputs, rff.BlockRows, e.components), mixture: newMixture(e.components, outputs),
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
	width := e.width()
	pool.For(threads, microkernel.CeilDiv(rows, rff.BlockRows), func(task, _ int) {
		if ctx.Err() != nil {
			return
		}
		b, first := e.blocks.Get(), task*rff.BlockRows
		if b.rows == nil {
			b = e.newBlock()
		}
		defer e.blocks.Put(b)
		b.moments.Rows = min(rff.BlockRows, rows-first)
		for r := range b.moments.Rows {
			read(first+r, b, &b.rows[r])
			encoder.Write(e.Inputs, b.x[r*width:][:width], &b.rows[r])
		}
		forward(&b.moments, e.predictors, b.x[:b.moments.Rows*width])
		contain(&b.moments, e.Members[0].Outputs())
		for r := range b.moments.Rows {
			extrapolate(e.View, &b.moments, r, &b.rows[r])
			f(first+r, &b.rows[r], b, r)
		}
	})
	return ctx.Err()
}

// contain replaces moments that have overflowed, as a deep stack of squares can
// on an absurd row, by a confession of ignorance.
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
	noises := e.calibrated()
	err = e.eachRow(ctx, x, threads, func(i int, row *encoder.Row, b *block, r int) {
		p.Outside[i] = e.Inputs.Outside(row)
		if e.Shares != nil {
			probabilities := p.Probabilities.RawRowView(i)
			b.mixture.classify(probabilities, &b.moments, r, e.Calibration[0], e.Shares, e.unknownOdds(row))
			if y != nil {
				p.LogDensity.Set(i, 0, math.Log(probabilities[int(y.At(i, 0))]))
			}
		}
		for j := range e.Targets {
			regress(p, i, j, b.mixture.distribution(&b.moments, r, j, &noises[j], e.unknownVariance(row, j)), y)
		}
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// regress fills in target j of row i.
func regress(p *model.Prediction, i, j int, d distribution, y mat.Matrix) {
	mean, latent, variance := d.moments()
	p.Mean.Set(i, j, scale.Finite(mean))
	p.Variance.Set(i, j, scale.Finite(variance))
	p.LatentVariance.Set(i, j, scale.Finite(latent))
	lower, upper := d.interval()
	p.Lower95.Set(i, j, lower)
	p.Upper95.Set(i, j, upper)
	if y != nil && !math.IsNaN(y.At(i, j)) {
		density, _ := d.logDensity(y.At(i, j))
		p.LogDensity.Set(i, j, density)
	}
}
