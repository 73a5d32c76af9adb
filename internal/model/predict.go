package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// BlockRows is the most rows that a Posterior is asked about at once.
const BlockRows = 256

// A Posterior gives the marginal distribution of latent values.
type Posterior interface {
	// Latent sets mean and variance, which have a column for each latent
	// function, for the standardised rows x. It is called
	// concurrently, and should itself use one thread.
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

func (m *Predictor) logsTarget(j int) bool { return slices.Contains(m.Logs.Targets, j) }

// Predict checks x and predicts its rows, in blocks. If y is not nil, it also
// gives the log density of those targets.
func (m *Predictor) Predict(ctx context.Context, x, y mat.Matrix) (*Prediction, error) {
	rows, err := m.check(x, y)
	if err != nil {
		return nil, err
	}
	r := NewPrediction(rows, len(m.Outputs), m.Classes, y != nil)
	if m.Classes == 0 {
		n := rows * len(m.Outputs)
		r.Distributions = &marginals{m, make([]float64, n), make([]float64, n)}
	}
	errs := make([]error, (rows+BlockRows-1)/BlockRows)
	pool.For(m.Threads, len(errs), func(b, _ int) {
		errs[b] = ctx.Err()
		if errs[b] == nil {
			errs[b] = m.block(r, x, y, b*BlockRows, min(BlockRows, rows-b*BlockRows))
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return r, nil
}

// Standardise checks x and returns all its rows, standardised.
func (m *Predictor) Standardise(x mat.Matrix) (blas.Matrix[float64], error) {
	rows, err := m.check(x, nil)
	if err != nil {
		return blas.Matrix[float64]{}, err
	}
	return m.standardise(x, 0, make([]bool, rows)), nil
}

// standardise returns as many rows of x, from first on, as outside is to mark.
func (m *Predictor) standardise(x mat.Matrix, first int, outside []bool) blas.Matrix[float64] {
	z := blas.NewMatrix[float64](len(outside), m.X.Len(), nil)
	for i := range outside {
		row := mat.Row(z.Row(i), first+i, x)
		rows.TakeLogs(row, m.Logs.Inputs)
		outside[i] = m.X.Outside(row)
		scale.Apply(m.X, row, row)
	}
	return z
}

func (m *Predictor) block(r *Prediction, x, y mat.Matrix, first, rows int) error {
	z := m.standardise(x, first, r.Outside[first:first+rows])
	for j, o := range m.Outputs {
		latents := o.Likelihood.Family().Latents(m.Classes)
		means, variances := blas.NewMatrix[float64](rows, latents, nil), blas.NewMatrix[float64](rows, latents, nil)
		o.Posterior.Latent(means, variances, z)
		for i := range rows {
			mean, variance := means.Row(i), variances.Row(i)
			if !finite(floats.Dot(mean, mean) + floats.Sum(variance)) {
				return fmt.Errorf("the prediction overflows at row %d (counting from 0)", first+i)
			}
			for k, v := range variance {
				variance[k] = max(v, 0)
			}
			if m.Classes > 0 {
				r.classify(first+i, o.Likelihood, mean, variance, y)
			} else {
				r.regress(first+i, j, mean[0], variance[0], y)
			}
		}
	}
	return nil
}

// regress fills in target j of row i, given the moments of its latent value.
func (r *Prediction) regress(i, j int, latentMean, latent float64, y mat.Matrix) {
	g := r.Distributions.(*marginals)
	k := i*len(g.predictor.Outputs) + j
	g.mean[k], g.variance[k] = latentMean, latent
	observed := math.NaN()
	if y != nil {
		observed = y.At(i, j)
	}
	var mean, lower, upper float64
	var ofMean, spread Spread
	logDensity := math.NaN()
	switch d := g.at(i, j).(type) {
	case Count:
		var latentVariance, variance float64
		mean, latentVariance, variance = d.Likelihood.Moments(latentMean, latent)
		ofMean, spread = Scaled(latentVariance, 1), Scaled(variance, 1)
		lower, upper = d.Quantile(0.025), d.Quantile(0.975)
		if !math.IsNaN(observed) {
			logDensity = d.Likelihood.LogPredictive(observed, latentMean, latent)
		}
	case measurement:
		mean, ofMean, spread = d.moments(latent)
		half := d.noise.HalfWidth95(d.variance)
		lower, upper = d.decode(latentMean-half), d.decode(latentMean+half)
		if !math.IsNaN(observed) {
			logDensity = d.logDensity(observed)
		}
	}
	r.Mean.Set(i, j, mean)
	r.SetSpreads(i, j, spread, ofMean)
	r.Lower95.Set(i, j, lower)
	r.Upper95.Set(i, j, upper)
	if y != nil {
		r.LogDensity.Set(i, j, logDensity)
	}
}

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
	return n, cmp.Or(err, CheckLogs(x, y, m.Logs), checkNoise(m.NoiseSD, n))
}
