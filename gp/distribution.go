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
	if math.IsNaN(threshold) || math.IsInf(threshold, 0) {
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

func (d *Distribution) tabulate(ctx context.Context, n int, statistic func(k, row, target int, at model.Distribution) float64) ([]*mat.Dense, error) {
	predictive := (*model.Predictive)(d)
	if predictive.Empty() {
		return nil, errors.New("the prediction has no distribution of a numeric target")
	}
	return predictive.Tabulate(ctx, n, statistic)
}
