package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/svi"
)

// Config holds the settings of [Fit]. The zero value is regression with
// Gaussian noise, by a method that suits the number of rows.
type Config struct {
	_ [0]func()

	// Method is by default Exact, EP or VI, whichever first takes the
	// likelihood, for up to 2,000 rows, and otherwise SVGP.
	Method Method

	Kernel     Kernel
	Likelihood Likelihood

	// Memory is the most bytes that a fit may need. 0 means half of what the
	// machine or its control group allows.
	Memory int64

	// Training holds the budgets. Methods that see all rows at once use Steps
	// for the iterations of L-BFGS, and of the rest only Time, Seed, Threads
	// and Progress. They look at the time between evaluations, so they can
	// overrun it by one, and by the final factorisation.
	Training svi.Config
}

// Fit learns a model of data. Each target column gets a GP of its own.
//
// If ctx ends, Fit returns ctx's error together with the model so far, which is
// nil if some target has none yet.
func Fit(ctx context.Context, data *svi.Data, c Config) (*Model, error) {
	start := time.Now()
	source := svidata.Source(data)
	if err := c.check(source); err != nil {
		return nil, err
	}
	n, inputs, targets := source.Dims()
	classes, err := model.FindClasses(ctx, source, c.Likelihood.orGaussian())
	if err != nil {
		return nil, err
	}
	h := &header{shape: shape{rows: n, inputs: inputs, classes: len(classes)}, likelihood: c.Likelihood.orGaussian()}
	c.Memory = source.Budget().ModelCap(c.Memory)
	method, err := c.choose(h.shape, source.Ranks())
	if err != nil {
		return nil, err
	}
	if h.kernel, err = c.spec(method); err != nil {
		return nil, err
	}
	summary, err := source.Summary(ctx)
	if err != nil {
		return nil, err
	}
	h.x = model.Scale(summary.X)
	y, err := targetScale(ctx, source, summary.Y, c)
	if err != nil {
		return nil, err
	}
	m := &Model{
		header: h, y: y, threads: c.Training.Threads,
		report: Report{
			Method: method.String(), Kernel: h.kernel.String(), Likelihood: h.likelihood.String(),
			Rows: n, Inputs: inputs, Targets: targets, Classes: h.classes, Settings: map[string]string{}, Notices: classes.Notices(),
		},
	}
	relevance := make([]float64, inputs) // summed over the targets
	for target := range targets {
		p := newProblem(m, data, c, target, time.Since(start))
		var fitted *part
		fitted, err = method.fit(ctx, p)
		if fitted == nil || err != nil && (target < targets-1 || !errors.Is(err, ctx.Err())) {
			return nil, err
		}
		m.parts = append(m.parts, fitted)
		m.report.Steps = max(m.report.Steps, p.steps)
		for j, share := range fitted.relevance {
			relevance[j] += share
		}
	}
	m.report.Relevance = model.Relevance(relevance, h.x)
	return m, err
}

// targetScale returns the units of the targets. Under a heavy-tailed likelihood
// they come from quantiles, since gross outliers would set the moments.
func targetScale(ctx context.Context, data *rows.Source, y rows.Columns, c Config) (*scale.Columns, error) {
	centre, unit := slices.Clone(y.Mean), slices.Clone(y.SD)
	if c.Likelihood.orGaussian().HeavyTailed {
		_, sample, err := data.Sample(ctx, pilotRows, c.Training.Seed)
		if err != nil {
			return nil, err
		}
		for j := range centre {
			column := mat.Col(nil, j, sample)
			slices.Sort(column)
			n := len(column)
			// The middle two thirds of a normal distribution are about 2 sd wide.
			if half := column[n-1-n/6]/2 - column[n/6]/2; half > 0 {
				centre[j], unit[j] = column[n/2], half
			}
		}
	}
	return scale.New(centre, unit, y.Min, y.Max), nil
}

func (c Config) check(data *rows.Source) error {
	if c.Memory < 0 {
		return fmt.Errorf("the memory limit of %d bytes is negative", c.Memory)
	}
	_, err := ParseKernel(c.Kernel.name)
	return cmp.Or(c.Training.Validate(), err, data.Err())
}
