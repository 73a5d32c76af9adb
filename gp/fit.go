package gp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/arcgp/arcgp/internal/data/plan"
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
	// machine or its control group allows. A default number of inducing points
	// shrinks to suit it, and to suit the cap that the data was read with. A fit
	// that would still exceed it is refused with a [BudgetError].
	Memory int64

	// Training holds the budgets. Methods that see all rows at once use Steps
	// for the iterations of L-BFGS, and of the rest only Time, Seed, Threads
	// and Progress. Time includes setting up, and may be overrun by a second or
	// so. If that is too short for one factorisation, the error is a [BudgetError].
	Training svi.Config
}

// Fit learns a model of data. Each target column gets a GP of its own, from the
// rows that have it. No rows are held out, so their groups and order do not matter.
//
// If ctx ends, Fit returns ctx's error together with the model so far, which is
// nil if some target has none yet.
func Fit(ctx context.Context, data *svi.Data, c Config) (*Model, error) {
	start := time.Now()
	stored := svidata.Source(data)
	if err := c.check(stored); err != nil {
		return nil, err
	}
	if err := c.checkRows(ctx, stored); err != nil {
		return nil, err
	}
	classes, err := model.FindClasses(ctx, stored, c.Likelihood.orGaussian())
	if err != nil {
		return nil, err
	}
	source, decisions, err := plan.Dense(ctx, stored, c.Training, c.settings())
	if err != nil {
		return nil, err
	}
	h := &header{likelihood: c.Likelihood.orGaussian(), logs: source.Logs(), plan: decisions, format1: decisions == nil}
	source = source.Logged()
	h.shape = c.shapeOf(source, len(classes))
	if h.format1 {
		h.allowance = h.allowance.Unsized()
	}
	c.Memory = source.Budget().ModelCap(c.Memory)
	method, err := c.choose(h.shape, source.Ranks())
	if err := source.Agree(err); err != nil {
		return nil, err
	}
	if h.kernel, err = c.spec(method); err != nil {
		return nil, err
	}
	h.columns = describeInputs(source.Inputs())
	m := newModel(h, method, h.others+1, c.Training.Threads)
	m.report.Notices = classes.Notices()
	tables, err := m.standardise(ctx, source, c)
	if err != nil {
		return nil, err
	}
	return m.learn(ctx, tables, c, start, method.fit)
}

// settings tells one fit's plan from another's.
func (c Config) settings() string {
	method, _ := json.Marshal(c.Method) // its fields, which are numbers
	return fmt.Sprintf("%v%s, %s, %s", c.Method, method, c.Kernel, c.Likelihood)
}

// shapeOf returns that of a fit of data.
func (c Config) shapeOf(data *rows.Source, classes int) shape {
	n, inputs, targets := data.Dims()
	return shape{
		rows: n, inputs: inputs, classes: classes, weighted: data.Weighted(), noisy: data.Noisy(),
		others: targets - 1, functions: c.Likelihood.orGaussian().Latents(classes), batch: c.Training.Batch,
		allowance: data.Allowance(c.Memory, c.Training.Time, c.Training.Threads),
	}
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
		last := target == len(tables)-1
		usable := err == nil || last && errors.Is(err, ctx.Err()) // every target needs a part
		if fitted == nil || !usable {
			return nil, err
		}
		stopped = err
		m.parts = append(m.parts, fitted)
		m.report.Steps = max(m.report.Steps, p.steps)
		for j, share := range fitted.relevance {
			relevance[j] += share
		}
	}
	m.plan = nil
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
