package tabular

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// extra is a group of output columns that Predict adds on request.
type extra struct {
	names   []string
	compute func(ctx context.Context, x mat.Matrix, p *gp.Prediction) (*mat.Dense, error) // a column for each name
}

// extras returns the columns that c asks for.
func (m *Model) extras(c *PredictConfig) ([]extra, error) {
	statistics, statisticsErr := m.statistics(c)
	functions, functionsErr := m.drawsAndGradients(c)
	extras := slices.Concat(statistics, functions)
	if c.Outside {
		extras = append(extras, extra{[]string{"outside"}, outside})
	}
	return extras, cmp.Or(statisticsErr, functionsErr)
}

// namesByTarget returns the names of the columns that each target has.
func (m *Model) namesByTarget(names ...string) (all []string) {
	for t := range m.schema.Targets {
		for _, name := range names {
			all = append(all, targetPrefix(m.schema, t)+name)
		}
	}
	return all
}

// checkStatistics reports a request for quantiles, or for the chance to exceed a threshold,
// that m cannot answer.
func (m *Model) checkStatistics(quantiles []float64, above *float64) error {
	if len(quantiles) == 0 && above == nil {
		return nil
	}
	if m.schema.Classes() != nil {
		return fault.Errorf("%s and %s need a numeric target, and this model has classes", table.SetQuantiles, table.SetAbove)
	}
	for k, p := range quantiles {
		if !(p > 0 && p < 1) || slices.Contains(quantiles[:k], p) {
			return fmt.Errorf("quantile number %d is %v; each must lie between 0 and 1, and be given once", k+1, p)
		}
	}
	return nil
}

// statistics returns the columns of quantiles and of the chance to exceed a threshold.
func (m *Model) statistics(c *PredictConfig) (extras []extra, err error) {
	if err := m.checkStatistics(c.Quantiles, c.Above); err != nil {
		return nil, err
	}
	var names []string
	for _, p := range c.Quantiles {
		names = append(names, "q"+strconv.FormatFloat(p, 'f', -1, 64))
	}
	if names != nil {
		extras = append(extras, extra{m.namesByTarget(names...), func(ctx context.Context, _ mat.Matrix, p *gp.Prediction) (*mat.Dense, error) {
			quantiles, err := p.Distribution.Quantiles(ctx, c.Quantiles...)
			if err != nil {
				return nil, err
			}
			return interleaved(quantiles), nil
		}})
	}
	if c.Above != nil {
		extras = append(extras, extra{m.namesByTarget("p_above"), func(ctx context.Context, _ mat.Matrix, p *gp.Prediction) (*mat.Dense, error) {
			return p.Distribution.Above(ctx, *c.Above)
		}})
	}
	return extras, nil
}

// interleaved returns the first column of every matrix, then the second of each, and so on.
func interleaved(matrices []*mat.Dense) *mat.Dense {
	rows, cols := matrices[0].Dims()
	out := mat.NewDense(rows, cols*len(matrices), nil)
	for k, m := range matrices {
		for j := range cols {
			out.SetCol(j*len(matrices)+k, mat.Col(nil, j, m))
		}
	}
	return out
}

func outside(_ context.Context, _ mat.Matrix, p *gp.Prediction) (*mat.Dense, error) {
	marks := mat.NewDense(len(p.Outside), 1, nil)
	for i, far := range p.Outside {
		if far {
			marks.Set(i, 0, 1)
		}
	}
	return marks, nil
}
