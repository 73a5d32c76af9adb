package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/words/fault"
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

// Fit learns a model of data. Each target column gets a GP of its own, from the
// rows that have it. No rows are held out, so their groups and order do not matter.
//
// If ctx ends, Fit returns ctx's error together with the model so far, which is
// nil if some target has none yet.
func Fit(ctx context.Context, data *svi.Data, c Config) (*Model, error) {
	start := time.Now()
	source := svidata.Source(data).Densified()
	if err := c.check(source); err != nil {
		return nil, err
	}
	if err := c.checkRows(ctx, source); err != nil {
		return nil, err
	}
	logs := source.Logs()
	source = source.Logged()
	n, inputs, targets := source.Dims()
	classes, err := model.FindClasses(ctx, source, c.Likelihood.orGaussian())
	if err != nil {
		return nil, err
	}
	h := &header{shape: shape{rows: n, inputs: inputs, classes: len(classes)}, likelihood: c.Likelihood.orGaussian(), logs: logs}
	h.weighted, h.noisy = source.Weighted(), source.Noisy()
	c.Memory = source.Budget().ModelCap(c.Memory)
	method, err := c.choose(h.shape, source.Ranks())
	if err != nil {
		return nil, err
	}
	if h.kernel, err = c.spec(method); err != nil {
		return nil, err
	}
	if h.format1, err = resumesFormat1(source, c.Training.Checkpoint); err != nil {
		return nil, err
	}
	h.columns = describeInputs(source.Inputs())
	m := newModel(h, method, targets, c.Training.Threads)
	m.report.Notices = classes.Notices()
	tables, err := m.standardise(ctx, source, c)
	if err != nil {
		return nil, err
	}
	return m.learn(ctx, tables, c, start, method.fit)
}

// newModel returns one that has no units and no parts yet.
func newModel(h *header, method Method, targets, threads int) *Model {
	return &Model{
		header: h, threads: threads,
		report: Report{
			Method: method.String(), Kernel: h.kernel.String(), Likelihood: h.likelihood.String(),
			Rows: h.rows, Inputs: h.inputs, Targets: targets, Classes: h.classes, Settings: map[string]string{},
		},
	}
}

// learn has fit learn each target from its table, and returns what [Fit] does.
func (m *Model) learn(ctx context.Context, tables []*rows.Source, c Config, start time.Time,
	fit func(context.Context, *problem) (*part, error),
) (*Model, error) {
	var stopped error
	relevance := make([]float64, m.inputs) // summed over the targets
	for target, table := range tables {
		p, err := newProblem(m, table, c, target, time.Since(start))
		if err != nil {
			return nil, err
		}
		fitted, err := fit(ctx, p)
		if fitted == nil || err != nil && (target < len(tables)-1 || !errors.Is(err, ctx.Err())) {
			return nil, err
		}
		stopped = err
		m.parts = append(m.parts, fitted)
		m.report.Steps = max(m.report.Steps, p.steps)
		for j, share := range fitted.relevance {
			relevance[j] += share
		}
	}
	m.report.Relevance = model.Relevance(relevance, m.x)
	m.report.Notices = append(m.report.Notices, svidata.Notices(c.Training.Checkpoint)...)
	return m, stopped
}

func (c Config) check(data *rows.Source) error {
	if c.Memory < 0 {
		return fmt.Errorf("the memory limit of %d bytes is negative", c.Memory)
	}
	_, err := ParseKernel(c.Kernel.name)
	return cmp.Or(c.Training.Validate(), err, data.Err())
}

// checkRows reports what the likelihood cannot take among the rows and their annotations.
func (c Config) checkRows(ctx context.Context, data *rows.Source) error {
	family := c.Likelihood.orGaussian()
	if err := model.CheckTrainingCounts(ctx, data, family); err != nil {
		return err
	}
	if data.Noisy() && !family.Conjugate {
		return fault.Errorf("known noise (%s) needs the gaussian likelihood, not %s", fault.NoiseSD, family)
	}
	if logs := data.Logs(); logs.Any() {
		return cmp.Or(model.CheckLogTargets(logs, family), data.Check(ctx))
	}
	return nil
}
