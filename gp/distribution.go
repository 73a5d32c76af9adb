package gp

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/model"
)

// A Distribution is the predictive distribution of a new observation, for each row and
// numeric target of a [Prediction]. Its results are rows×targets. It may read the
// predicted inputs again, so they must not have changed.
type Distribution model.Predictive

// Quantiles returns a matrix for each of the probabilities, which lie between 0 and 1.
func (d *Distribution) Quantiles(ctx context.Context, probabilities ...float64) ([]*mat.Dense, error) {
	for _, p := range probabilities {
		if !(p > 0 && p < 1) {
			return nil, fmt.Errorf("a quantile must lie between 0 and 1, and %v does not", p)
		}
	}
	return d.tabulate(ctx, len(probabilities), func(k, _, _ int, at model.Distribution) float64 {
		return at.Quantile(probabilities[k])
	})
}

// Above returns the probability that the target exceeds the threshold.
func (d *Distribution) Above(ctx context.Context, threshold float64) (*mat.Dense, error) {
	if math.IsNaN(threshold - threshold) {
		return nil, fmt.Errorf("the threshold %v is not finite", threshold)
	}
	tables, err := d.tabulate(ctx, 1, func(_, _, _ int, at model.Distribution) float64 {
		return min(max(1-at.CDF(threshold), 0), 1)
	})
	if err != nil {
		return nil, err
	}
	return tables[0], nil
}

// CRPS returns the continuous ranked probability score of each observed target, in its
// units. Lower is better. It is NaN where the target is.
func (d *Distribution) CRPS(ctx context.Context, y mat.Matrix) (*mat.Dense, error) {
	if (*model.Predictive)(d).Empty() {
		return nil, errNoDistribution
	}
	if y == nil {
		return nil, model.ErrNoTargets
	}
	rows, targets := (*model.Predictive)(d).Dims()
	if r, c := y.Dims(); r != rows || c != targets {
		return nil, fmt.Errorf("the targets are %d×%d, but should be %d×%d", r, c, rows, targets)
	}
	tables, err := d.tabulate(ctx, 1, func(_, row, target int, at model.Distribution) float64 {
		v := y.At(row, target)
		if math.IsNaN(v - v) {
			return math.NaN()
		}
		return model.CRPS(at, v)
	})
	if err != nil {
		return nil, err
	}
	return tables[0], nil
}

var errNoDistribution = errors.New("the prediction has no distribution of a numeric target")

func (d *Distribution) tabulate(ctx context.Context, n int, statistic func(k, row, target int, at model.Distribution) float64) ([]*mat.Dense, error) {
	if (*model.Predictive)(d).Empty() {
		return nil, errNoDistribution
	}
	return (*model.Predictive)(d).Tabulate(ctx, n, statistic)
}
