package dgp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/lbfgs"
)

// baselineWork is about the multiply-adds that the baseline may take.
const baselineWork = 5e8

// historyValues shortens the history of L-BFGS on a wide table, where it would take more
// memory than the deep GP does.
const historyValues = 1 << 20

// baseline scores the linear model that a deep GP is reported beside, on the same
// folds: ridge regression for a number, and multinomial logistic regression for
// classes, with a standard normal prior on the weights. It returns nil if there is
// no room or no time for that.
func (f *fitter) baseline(ctx context.Context, after *overtime, inputs *encoder.Encoder, folds []*fold) (pooled []gp.Score, err error) {
	const bytesPerWeight, mostBytes = 8 * 80, 1 << 30 // with the history of L-BFGS
	outputs := float64(max(len(f.classes), 1))
	if bytesPerWeight*outputs*float64(inputs.Len()+1) > min(f.Room/2, mostBytes) {
		return nil, nil
	}
	// Even its fewest steps must not take much longer than it is meant to.
	work := f.Report * baselineWork
	leastRowWork := 20 * 16 * (f.meanNonZeros() + 9) * outputs * float64(len(folds))
	trainRows := int(min(max(20*work*f.Report/leastRowWork, 100), sampleRows))
	view := f.newView(inputs)
	for j := range view.Targets { // counts too are standardised
		view.Targets[j] = model.Scale(f.summary.Y).Target(j)
	}
	for _, fold := range folds {
		sample, err := f.sample(context.WithoutCancel(ctx), fold.train, trainRows)
		if err != nil {
			return nil, err
		}
		var scores []gp.Score
		done, err := after.run(ctx, forReport, func(ctx context.Context) (err error) {
			scores, err = baselineScores(ctx, view, sample, fold.heldOut, work/float64(len(folds)))
			return err
		})
		if !done {
			return nil, err
		}
		pooled = model.PoolScores(pooled, scores)
	}
	return pooled, nil
}

// baselineScores fits each target of one block and scores it on another. It spends
// about the given multiply-adds, within 20 to 300 steps of L-BFGS for each.
func baselineScores(ctx context.Context, v *ensemble.View, trainRows, testRows rows.Block[float64], work float64) ([]gp.Score, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	scores := make([]gp.Score, trainRows.Y.Cols)
	train, test := newLinearProblem(v, trainRows), newLinearProblem(v, testRows)
	stepWork := 16 * float64(len(train.values)+8*len(train.starts)) * float64(train.outputs)
	steps := int(min(max(work/stepWork/float64(len(scores)), 20), 300))
	weights := (v.Inputs.Len() + 1) * train.outputs
	history := min(max(historyValues/weights, 10), 30)
	for j := range scores {
		train.setTarget(v, targetsOf(trainRows), j)
		test.setTarget(v, targetsOf(testRows), j)
		w := make([]float64, weights)
		if _, err := lbfgs.Minimize(ctx, train.loss, w, lbfgs.Settings{Steps: steps, History: history}); err != nil {
			return nil, err
		}
		scores[j] = test.score(w)
	}
	return scores, nil
}

// A linearProblem is the non-zeros of scaled rows, each with a constant last.
// Weights have a row for each output, and a column for each input.
type linearProblem struct {
	starts, inputs []int32
	values         []float64
	outputs        int

	weights []float64 // of the rows
	y       []float64 // NaN where it is missing
	unit    float64   // of a numeric y
}

func newLinearProblem(v *ensemble.View, block rows.Block[float64]) *linearProblem {
	p := &linearProblem{starts: []int32{0}, outputs: max(1, len(v.Shares))}
	var row encoder.Row
	for i := range block.Len() {
		v.Inputs.Scale(&row, rows.RowAt(&block, i))
		p.weights = append(p.weights, block.WeightAt(i))
		for _, c := range append(row.Cells, encoder.Cell{Input: v.Inputs.Len(), Scaled: 1}) {
			p.inputs = append(p.inputs, int32(c.Input))
			p.values = append(p.values, c.Scaled)
		}
		p.starts = append(p.starts, int32(len(p.values)))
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
		p.y[i] = v.Targets[j].View(raw)
	}
}

// row returns the entries of row i.
func (p *linearProblem) row(i int) (inputs []int32, values []float64) {
	return p.inputs[p.starts[i]:p.starts[i+1]], p.values[p.starts[i]:p.starts[i+1]]
}

// forward sets f to the outputs at row i.
func (p *linearProblem) forward(f, w []float64, i int) {
	inputs, values := p.row(i)
	for o := range f {
		weights := w[o*len(w)/p.outputs:]
		var sum float64
		for e, input := range inputs {
			sum += values[e] * weights[input]
		}
		f[o] = sum
	}
}

// loss is the negative log posterior of w, up to a constant.
func (p *linearProblem) loss(grad, w []float64) (float64, error) {
	loss := floats.Dot(w, w) / 2
	copy(grad, w)
	f := make([]float64, p.outputs) // becomes the gradient for itself
	for i, y := range p.y {
		if math.IsNaN(y) {
			continue
		}
		weight := p.weights[i]
		p.forward(f, w, i)
		if len(f) == 1 {
			f[0] -= y
			loss += weight * f[0] * f[0] / 2
		} else {
			total := floats.LogSumExp(f)
			loss += weight * (total - f[int(y)])
			for class := range f {
				f[class] = math.Exp(f[class] - total)
			}
			f[int(y)]--
		}
		inputs, values := p.row(i)
		for o, d := range f {
			dWeights := grad[o*len(w)/p.outputs:]
			for e, input := range inputs {
				dWeights[input] += values[e] * weight * d
			}
		}
	}
	return loss, nil
}

func (p *linearProblem) score(w []float64) gp.Score {
	var score gp.Score
	var total, squares float64
	f := make([]float64, p.outputs)
	residuals := make([]float64, len(p.y))
	for i, y := range p.y {
		p.forward(f, w, i)
		residuals[i] = y - f[0]
		if math.IsNaN(y) {
			continue
		}
		weight := p.weights[i]
		score.Rows++
		total += weight
		squares += weight * residuals[i] * residuals[i]
		if p.outputs > 1 {
			score.MNLL += weight * (floats.LogSumExp(f) - f[int(y)])
			if floats.MaxIdx(f) != int(y) {
				score.ErrorRate += weight
			}
		}
	}
	if score.Rows == 0 {
		return score
	}
	if p.outputs > 1 {
		score.MNLL /= total
		score.ErrorRate /= total
		return score
	}
	// The noise is that of these very rows, which flatters the baseline.
	sd := max(math.Sqrt(squares/total), 1e-6)
	for i, r := range residuals {
		if math.Abs(r) <= 1.96*sd {
			score.Coverage95 += p.weights[i]
		}
	}
	score.Coverage95 /= total
	score.RMSE = scale.Finite(sd * p.unit)
	score.MNLL = (lik.LogTwoPi+1)/2 + math.Log(sd) + math.Log(p.unit)
	return score
}
