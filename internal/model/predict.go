package model

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// BlockRows is the most rows that a Posterior is asked about at once.
const BlockRows = 256

// A Posterior gives the marginal distribution of latent values.
type Posterior interface {
	// Latent sets mean and variance, which have a column for each latent
	// function, for the standardised rows x. It is called
	// concurrently, and should itself use one thread. The caller reuses all three.
	Latent(mean, variance, x blas.Matrix[float64])
}

// An Output is the model of one target column.
type Output struct {
	Posterior  Posterior
	Likelihood lik.Likelihood
}

// A Predictor is all that prediction needs.
type Predictor struct {
	X, Y    *scale.Columns // Y is not used for classes or counts
	Logs    rows.Logs      // X and Y describe the logarithms of these columns
	Classes int            // 0 for regression
	Outputs []Output
	Threads int

	NoiseSD []float64 // known, for each row to be predicted; or nil
}

// Predict checks x and predicts its rows, in blocks. If y is not nil, it also
// gives the log density of those targets.
func (m *Predictor) Predict(ctx context.Context, x, y mat.Matrix) (*Prediction, error) {
	n, err := m.check(x, y)
	if err != nil {
		return nil, err
	}
	r := NewPrediction(n, len(m.Outputs), m.Classes, y != nil)
	if m.Classes == 0 {
		r.marginals = marginals{predictor: m, latents: make([]normal, n*len(m.Outputs))}
		r.Distributions = &r.marginals
	}
	err = inBlocks(ctx, m.Threads, n, func(first, size int) error {
		return m.predictBlock(r, x, y, first, size)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// inBlocks calls visit on n items, up to BlockRows at a time and perhaps concurrently,
// until ctx ends. It returns the error of the first block that has one.
func inBlocks(ctx context.Context, threads, n int, visit func(first, size int) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if n <= BlockRows { // which spares a single row two allocations
		return visit(0, n)
	}
	errs := make([]error, microkernel.CeilDiv(n, BlockRows))
	pool.For(threads, len(errs), func(b, _ int) {
		first := b * BlockRows
		errs[b] = ctx.Err()
		if errs[b] == nil {
			errs[b] = visit(first, min(BlockRows, n-first))
		}
	})
	return cmp.Or(errs...)
}

// Standardise checks x and returns all its rows, standardised.
func (m *Predictor) Standardise(x mat.Matrix) (blas.Matrix[float64], error) {
	n, err := m.check(x, nil)
	if err != nil {
		return blas.Matrix[float64]{}, err
	}
	z := blas.NewMatrix[float64](n, m.X.Len(), nil)
	for i := range n {
		m.standardise(z.Row(i), x, i)
	}
	return z, nil
}

// standardise sets dst to row i of x, standardised, and reports whether that row lies
// outside the training range.
func (m *Predictor) standardise(dst []float64, x mat.Matrix, i int) (outside bool) {
	mat.Row(dst, i, x)
	rows.TakeLogs(dst, m.Logs.Inputs)
	outside = m.X.Outside(dst)
	scale.Apply(m.X, dst, dst)
	return outside
}

// A blockScratch holds a block's standardised rows, and the moments of their latent values.
type blockScratch struct{ x, mean, variance blas.Matrix[float64] }

var blockScratches pool.Free[blockScratch]

// predictBlock fills in n rows of r, from first on.
func (m *Predictor) predictBlock(r *Prediction, x, y mat.Matrix, first, n int) error {
	s := blockScratches.Get()
	defer blockScratches.Put(s)
	linalg.Resize(&s.x, n, m.X.Len())
	for i := range n {
		r.Outside[first+i] = m.standardise(s.x.Row(i), x, first+i)
	}
	for j, o := range m.Outputs {
		latents := o.Likelihood.Family().Latents(m.Classes)
		linalg.Reset(&s.mean, n, latents)
		linalg.Reset(&s.variance, n, latents)
		o.Posterior.Latent(s.mean, s.variance, s.x)
		for i := range n {
			mean, variance := s.mean.Row(i), s.variance.Row(i)
			if !finite(floats.Dot(mean, mean) + floats.Sum(variance)) {
				return fmt.Errorf("the prediction overflows at row %d (counting from 0)", first+i)
			}
			for k, v := range variance {
				variance[k] = max(v, 0)
			}
			if m.Classes > 0 {
				r.classify(first+i, o.Likelihood, mean, variance, y)
			} else {
				r.regress(first+i, j, normal{mean[0], variance[0]}, y)
			}
		}
	}
	return nil
}

// regress fills in target j of row i, given its latent value.
func (r *Prediction) regress(i, j int, latent normal, y mat.Matrix) {
	*r.marginals.latent(i, j) = latent
	observed := math.NaN()
	if y != nil {
		observed = y.At(i, j)
	}
	var s summary
	if c, ok := r.marginals.count(i, j); ok {
		s = c.summarise(observed)
	} else {
		s = r.marginals.measurement(i, j).summarise(observed)
	}
	r.Mean.Set(i, j, s.mean)
	r.SetSpreads(i, j, s.observed, s.latent)
	r.Lower95.Set(i, j, s.lower95)
	r.Upper95.Set(i, j, s.upper95)
	if y != nil {
		r.LogDensity.Set(i, j, s.logDensity)
	}
}

// classify fills in row i, given the moments of its latent values.
func (r *Prediction) classify(i int, l lik.Likelihood, mean, variance []float64, y mat.Matrix) {
	p := r.Probabilities.RawRowView(i)
	if joint, ok := l.(lik.Joint); ok {
		joint.Probabilities(p, mean, variance)
		if y != nil {
			r.LogDensity.Set(i, 0, math.Log(p[int(y.At(i, 0))]))
		}
		return
	}
	binary := l.(lik.Scalar)
	logProbability := func(class float64) float64 {
		return min(binary.LogPredictive(l.Family().Label(class), mean[0], variance[0]), 0)
	}
	// The smaller probability is the one whose digits 1 − p would lose.
	rare := 0
	if mean[0] < 0 {
		rare = 1
	}
	p[rare] = math.Exp(logProbability(float64(rare)))
	p[1-rare] = 1 - p[rare]
	if y != nil {
		r.LogDensity.Set(i, 0, logProbability(y.At(i, 0)))
	}
}

func (m *Predictor) check(x, y mat.Matrix) (int, error) {
	n, err := CheckRows(x, y, m.X.Len(), len(m.Outputs), m.Classes)
	if err != nil {
		return 0, err
	}
	if y != nil && m.Outputs[0].Likelihood.Family().Targets == lik.Counts {
		err = CheckCounts(y, 0)
	}
	return n, cmp.Or(err, checkLogs(x, y, m.Logs), checkNoise(m.NoiseSD, n))
}
