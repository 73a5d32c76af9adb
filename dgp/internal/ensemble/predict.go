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
	return model.CheckRows(x, y, e.Inputs.Len(), len(e.Calibration), len(e.Shares))
}

// eachRow takes x through the members in blocks, and calls f for each row with
// its index in x, its values, and its block and index there.
func (e *Ensemble) eachRow(ctx context.Context, x mat.Matrix, threads int, f func(i int, row *encoder.Row, b *block, r int)) error {
	e.ready()
	rows, _ := x.Dims()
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
			e.Inputs.Read(&b.rows[r], b.reader.Row(x, first+r))
			encoder.Write(e.Inputs, b.x[r*width:][:width], &b.rows[r])
		}
		forward(&b.moments, e.predictors, b.x[:b.moments.Rows*width])
		contain(&b.moments, e.Members[0].Outputs())
		for r := range b.moments.Rows {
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
	noises := e.calibrated()
	err = e.eachRow(ctx, x, threads, func(i int, row *encoder.Row, b *block, r int) {
		p.Outside[i] = e.Inputs.Outside(row)
		if e.Shares != nil {
			probabilities := p.Probabilities.RawRowView(i)
			b.mixture.classify(probabilities, &b.moments, r, e.Calibration[0], e.Shares, e.farVariance(row, false))
			if y != nil {
				p.LogDensity.Set(i, 0, math.Log(probabilities[int(y.At(i, 0))]))
			}
		}
		for j := range e.Targets {
			e.regress(p, i, j, &noises[j], b, r, e.unknownVariance(row, j), y)
		}
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// regress fills in target j of row i, which is row r of the block.
func (e *Ensemble) regress(p *model.Prediction, i, j int, n *noise, b *block, r int, far float64, y mat.Matrix) {
	m, t := &b.mixture, e.Targets[j]
	m.set(&b.moments, r, j, n, far)
	centre, latent := m.latent()
	var lower, upper, variance float64
	if n.other != nil {
		half := n.other.HalfWidth95(latent)
		lower, upper = centre-half, centre+half
		variance = latent + n.other.NoiseVariance()
	} else {
		variance = m.total(centre)
		lower, upper = m.quantile(0.025, centre, variance), m.quantile(0.975, centre, variance)
	}
	if y != nil {
		z, logSlope := t.Encode(y.At(i, j))
		p.LogDensity.Set(i, j, m.logDensity(z, n)+logSlope)
	}
	mean := t.Decode(centre)
	latent, variance = latent*t.Unit*t.Unit, variance*t.Unit*t.Unit
	if t.Log {
		mean, latent, variance = m.exponentiated(n)
	}
	p.Mean.Set(i, j, scale.Finite(mean))
	p.Variance.Set(i, j, scale.Finite(variance))
	p.LatentVariance.Set(i, j, scale.Finite(latent))
	p.Lower95.Set(i, j, t.Decode(lower))
	p.Upper95.Set(i, j, t.Decode(upper))
}
