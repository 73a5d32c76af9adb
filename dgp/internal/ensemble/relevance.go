package ensemble

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
)

// Relevance returns each input's share of the prediction's variation over the
// rows of x, as the encoder reckons it from gradients. Rows take the targets or
// the classes in turn. It returns nil if nothing moves the prediction.
func (e *Ensemble) Relevance(ctx context.Context, x mat.Matrix, threads int) ([]float64, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	gradients := make([]encoder.Sensitivity, rows)
	outputs := e.Members[0].Targets
	err := e.probeRows(ctx, predictors[float64](e.Members), x, present, threads, func(i int, p *probe) {
		if e.Shares != nil { // only a difference between logits matters
			rff.Fill(p.g.Mean, -1/float64(outputs))
		}
		own, _ := p.g.At(i%outputs, 0)
		floats.AddConst(1, own)
		dCells := p.backward()
		gradients[i] = e.Inputs.Sensitivity(dCells, p.dx, &p.row)
	})
	if err != nil {
		return nil, err
	}
	shares := e.Inputs.Variation(gradients)
	total := floats.Sum(shares)
	if !(total > 0 && total <= math.MaxFloat64) {
		return nil, nil
	}
	floats.Scale(1/total, shares)
	return shares, nil
}
