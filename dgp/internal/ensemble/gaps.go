package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
)

// An Influence is how much the prediction changes when one number is replaced by
// its median, as when it is missing.
type Influence struct {
	// Gaps has an element for each target: the mean square of that change. For
	// classes it has the odds of the classes' shares that best make up for it.
	Gaps []float64

	// Size is the root mean square of the change over the prediction's own
	// standard deviation, for the target where that is greatest.
	Size float64
}

// Influences returns that of each number that is an input, over the rows of x.
func (e *Ensemble) Influences(ctx context.Context, x mat.Matrix, threads int) ([]Influence, error) {
	n, _ := x.Dims()
	numbers, outputs := e.Inputs.OwnNumbers(), e.Members[0].Targets

	// The first n rows are as given, and each further n lack one number.
	means := mat.NewDense((numbers+1)*n, outputs, nil)
	variances := mat.NewDense(n, outputs, nil)
	read := func(i int, b *block, row *encoder.Row) { e.Inputs.ReadWithout(row, b.reader.Row(x, i%n), i/n-1) }
	noises := e.calibrated()
	err := e.eachRead(ctx, (numbers+1)*n, read, threads, func(i int, _ *encoder.Row, b *block, r int) {
		mean := means.RawRowView(i)
		if e.Shares != nil {
			b.mixture.classify(mean, &b.moments, r, e.Calibration[0], e.Shares, 0)
		}
		for j := range noises {
			b.mixture.set(&b.moments, r, j, &noises[j], 0)
			mean[j], _ = b.mixture.latent()
		}
		for j := 0; j < outputs && i < n; j++ {
			variances.Set(i, j, e.ownVariance(&b.mixture, &b.moments, r, j, mean[j]))
		}
	})
	if err != nil {
		return nil, err
	}
	with := means.Slice(0, n, 0, outputs)
	influences := make([]Influence, numbers)
	for k := range influences {
		without := means.Slice((k+1)*n, (k+2)*n, 0, outputs)
		influences[k] = e.influence(with, without, variances)
	}
	return influences, nil
}

// ownVariance returns the variance of output j at row r, on the scale of its mean.
func (e *Ensemble) ownVariance(m *mixture, moments *rff.Moments[float32], r, j int, mean float64) float64 {
	switch {
	case e.Shares != nil:
		return mean * (1 - mean)
	case e.Offsets != nil: // of the log of a count
		return 1 / (1 + boundedExp(mean+e.Offsets[j]))
	}
	m.set(moments, r, j, &e.calibrated()[j], 0)
	return m.total(mean)
}

func (e *Ensemble) influence(with, without, variances mat.Matrix) (in Influence) {
	n, outputs := with.Dims()
	var toward, distance float64 // of the change toward the shares, and of the shares
	for j := range outputs {
		var squares, variance float64
		for i := range n {
			change := with.At(i, j) - without.At(i, j)
			squares += change * change
			variance += variances.At(i, j)
			if e.Shares != nil {
				way := e.Shares[j] - without.At(i, j)
				toward += change * way
				distance += way * way
			}
		}
		in.Gaps = append(in.Gaps, squares/float64(n))
		in.Size = max(in.Size, math.Sqrt(squares/max(variance, 1e-300)))
	}
	if e.Shares != nil {
		share := clamp(toward/max(distance, 1e-300), 0, 0.99)
		in.Gaps = []float64{share / (1 - share)}
	}
	return in
}
