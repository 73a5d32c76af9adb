package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model/lik"
)

// The function behind a target is the target's mean given the latent value. That is
// linear in the latent value, or for a count or a target on a log scale its exponential.

func (h *header) logsTarget(target int) bool { return slices.Contains(h.logs.Targets, target) }

func (h *header) counts() bool { return h.likelihood.Targets == lik.Counts }

func (h *header) exponential(target int) bool { return h.counts() || h.logsTarget(target) }

// value returns the function of a numeric target, given its latent value.
func (m *Model) value(target int, latent float64) float64 {
	v := m.y.Restore(target, latent)
	if !m.exponential(target) {
		return v
	}
	if noise, ok := m.parts[target].likelihood.(lik.Noise); ok {
		v += m.y.RestoreVariance(target, noise.NoiseVariance()) / 2
	}
	return scale.Finite(math.Exp(v))
}

// exponentiateGradients takes the gradients of the mean and the variance of an exponent to
// those of its exponential, at the rows of x.
func (m *Model) exponentiateGradients(ctx context.Context, dMean, dVariance *mat.Dense, x mat.Matrix, target int) error {
	p, err := m.predictor().Predict(ctx, x, nil)
	if err != nil {
		return err
	}
	for i := range p.Outside {
		mean, variance := p.Mean.At(i, target), p.LatentVariance.At(i, target)
		byMean, byVariance := dMean.RawRowView(i), dVariance.RawRowView(i)
		for j := range byMean {
			dLogMean := byMean[j] + byVariance[j]/2
			byMean[j] = mean * dLogMean
			byVariance[j] = 2*variance*dLogMean + (variance+mean*mean)*byVariance[j]
		}
	}
	return cmp.Or(checkGradient(dMean), checkGradient(dVariance))
}

// restoreCovariance takes the covariance of a numeric target's latent values, which have
// the given means, to that of its function.
func (m *Model) restoreCovariance(c matrix, mean []float64, target int) {
	expected := make([]float64, len(mean))
	for i := range expected {
		expected[i] = m.value(target, mean[i]+m.y.Unit(target)*c.Row(i)[i]/2)
	}
	for i := range c.Rows {
		row := c.Row(i)
		for j, v := range row {
			row[j] = m.y.RestoreVariance(target, v)
			if m.exponential(target) {
				row[j] = scale.Finite(expected[i] * expected[j] * math.Expm1(row[j]))
			}
		}
	}
}
