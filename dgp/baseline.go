package dgp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/lbfgs"
)

// baselineScores fits the linear baseline that a deep GP is reported beside: ridge
// regression for a number, and multinomial logistic regression for classes.
//
// It fits each column of y to x as the view sees them, with a standard normal
// prior on the weights, and scores the fits on testX and testY. It spends about
// the given multiply-adds, within 20 to 300 steps of L-BFGS for each.
func baselineScores(ctx context.Context, v *ensemble.View, x, y, testX, testY *mat.Dense, work float64, threads int) ([]gp.Score, error) {
	_, targets := y.Dims()
	scores := make([]gp.Score, targets)
	train, test := newLinearProblem(v, x, threads), newLinearProblem(v, testX, threads)
	for j := range scores {
		train.setTarget(v, y, j)
		test.setTarget(v, testY, j)
		var err error
		if scores[j], err = fitLinear(ctx, train, test, work/float64(targets)); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

func fitLinear(ctx context.Context, train, test *linearProblem, work float64) (gp.Score, error) {
	w := make([]float64, train.f.Cols*train.x.Cols)
	steps := work / (4 * float64(train.x.Rows) * float64(train.x.Cols+8) * float64(train.f.Cols+2))
	if _, err := lbfgs.Minimize(ctx, train.loss, w, lbfgs.Settings{Steps: int(min(max(steps, 20), 300))}); err != nil {
		return gp.Score{}, err
	}
	test.forward(w)
	score, n := gp.Score{Rows: len(test.y)}, float64(len(test.y))
	if test.f.Cols > 1 {
		for i, class := range test.y {
			f := test.f.Row(i)
			score.MNLL += (floats.LogSumExp(f) - f[int(class)]) / n
			if floats.MaxIdx(f) != int(class) {
				score.ErrorRate++
			}
		}
		score.ErrorRate /= n
		return score, nil
	}
	// The noise is that of the test rows themselves, which flatters the baseline.
	residuals := floats.SubTo(test.y, test.y, test.f.Data)
	sd := max(floats.Norm(residuals, 2)/math.Sqrt(n), 1e-6)
	for _, r := range residuals {
		if math.Abs(r) <= 1.96*sd {
			score.Coverage95++
		}
	}
	score.Coverage95 /= n
	score.RMSE = scale.Finite(sd * test.unit)
	score.MNLL = (lik.LogTwoPi+1)/2 + math.Log(sd) + math.Log(test.unit)
	return score, nil
}

// A linearProblem is encoded rows, with a constant last, and room for their outputs.
type linearProblem struct {
	x, f    blas.Matrix[float64]
	y       []float64
	unit    float64 // of a numeric y
	options blas.Options
}

func newLinearProblem(v *ensemble.View, x *mat.Dense, threads int) *linearProblem {
	rows, inputs := x.Dims()
	p := &linearProblem{x: blas.NewMatrix[float64](rows, inputs+1, nil), f: blas.NewMatrix[float64](rows, max(1, len(v.Shares)), nil)}
	p.options.Threads = threads
	for i := range rows {
		row := p.x.Row(i)
		scale.Encode(v.Inputs, row[:inputs], x.RawRowView(i))
		row[inputs] = 1
	}
	return p
}

// setTarget makes column j of y the one to fit.
func (p *linearProblem) setTarget(v *ensemble.View, y *mat.Dense, j int) {
	p.y = mat.Col(p.y, j, y)
	if v.Shares != nil {
		return
	}
	p.unit = v.Targets[j].Unit
	for i, raw := range p.y {
		p.y[i], _ = v.Targets[j].Encode(raw)
	}
}

// weights views w as a matrix with a row for each output.
func (p *linearProblem) weights(w []float64) blas.Matrix[float64] {
	return blas.NewMatrix(p.f.Cols, p.x.Cols, w)
}

func (p *linearProblem) forward(w []float64) {
	blas.Gemm(blas.NoTrans, blas.Trans, 1, p.x, p.weights(w), 0, p.f, &p.options)
}

// loss is the negative log posterior of w, up to a constant.
func (p *linearProblem) loss(grad, w []float64) (float64, error) {
	p.forward(w)
	loss := floats.Dot(w, w) / 2
	for i, y := range p.y {
		f := p.f.Row(i) // becomes the gradient for itself
		if len(f) == 1 {
			f[0] -= y
			loss += f[0] * f[0] / 2
			continue
		}
		total := floats.LogSumExp(f)
		loss += total - f[int(y)]
		for c := range f {
			f[c] = math.Exp(f[c] - total)
		}
		f[int(y)]--
	}
	copy(grad, w)
	blas.Gemm(blas.Trans, blas.NoTrans, 1, p.f, p.x, 1, p.weights(grad), &p.options)
	return loss, nil
}
