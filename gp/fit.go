package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/asm"
	"github.com/arcgp/arcgp/internal/cov"
	"github.com/arcgp/arcgp/internal/memlimit"
	"github.com/arcgp/arcgp/internal/predict"
	"github.com/arcgp/arcgp/internal/rows"
	"github.com/arcgp/arcgp/internal/scale"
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
	source := (*rows.Source)(data)
	if err := c.check(source); err != nil {
		return nil, err
	}
	n, inputs, targets := source.Dims()
	h := &header{shape: shape{rows: n, inputs: inputs}, likelihood: c.Likelihood.kind}
	var err error
	if h.classes, err = predict.Classes(ctx, source, h.likelihood); err != nil {
		return nil, err
	}
	c.Memory = cmp.Or(c.Memory, memlimit.Default())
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
	h.x = scale.New(summary.X.Mean, summary.X.SD, summary.X.Min, summary.X.Max)
	y, err := targetScale(ctx, source, summary.Y, c)
	if err != nil {
		return nil, err
	}
	m := &Model{
		header: h, y: y, threads: c.Training.Threads,
		report: Report{
			Method: method.String(), Kernel: h.kernel.String(), Likelihood: h.likelihood.String(),
			Rows: n, Inputs: inputs, Targets: targets, Classes: h.classes, Settings: map[string]string{},
		},
	}
	for target := range targets {
		p := newProblem(m, data, c, target, time.Since(start))
		var fitted *part
		fitted, err = method.fit(ctx, p)
		if fitted == nil || err != nil && (target < targets-1 || !errors.Is(err, ctx.Err())) {
			return nil, err
		}
		m.parts = append(m.parts, fitted)
		m.report.Steps = max(m.report.Steps, p.steps)
	}
	m.report.Relevance = m.relevance()
	return m, err
}

// targetScale returns the units of the targets. Under a Student-t likelihood
// they come from quantiles, since gross outliers would set the moments.
func targetScale(ctx context.Context, data *rows.Source, y rows.Columns, c Config) (*scale.Columns, error) {
	centre, unit := slices.Clone(y.Mean), slices.Clone(y.SD)
	if c.Likelihood == StudentT() {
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
	if _, err := asm.ISA(); err != nil {
		return err
	}
	if data == nil {
		return errors.New("there is no training data")
	}
	if t := c.Training; c.Memory < 0 || t.Steps < 0 || t.Time < 0 || t.Threads < 0 {
		return errors.New("the memory, steps, time and threads must not be negative")
	}
	if _, err := ParseKernel(c.Kernel.name); err != nil {
		return err
	}
	return data.Err()
}

func (c Config) spec(m Method) (cov.Spec, error) {
	return cov.Parse(c.Kernel.or(m.defaultKernel()).name)
}

// choose returns the method to use, or a refusal that names those that would work.
func (c Config) choose(s shape, ranks int) (Method, error) {
	candidates := []Method{c.Method}
	if c.Method == nil {
		candidates = defaultMethods(s)
	}
	var err error
	for _, m := range candidates {
		if err = c.objection(m, s, ranks); err == nil {
			return m, nil
		}
		err = fmt.Errorf("method %s cannot fit this model: %w", m, err)
	}
	var working []Method
	for _, m := range methods {
		switch {
		case c.objection(m, s, ranks) != nil:
		case c.Method != nil && m.String() == c.Method.String():
			return nil, fmt.Errorf("%w; with its default settings it would work", err)
		default:
			working = append(working, m)
		}
	}
	if working == nil {
		return nil, fmt.Errorf("%w; try the method dgp", err)
	}
	return nil, fmt.Errorf("%w; the method %s would work", err, alternatives(working))
}

// defaultMethods lists the methods to try, in order of preference.
func defaultMethods(s shape) []Method {
	if s.rows > 2000 {
		return []Method{SVGP{}}
	}
	return []Method{Exact{}, EP{}, VI{}, SVGP{}}
}

// objection returns nil, or why m cannot serve c on a table of shape s.
func (c Config) objection(m Method, s shape, ranks int) error {
	spec, err := c.spec(m)
	if err != nil {
		return err
	}
	if err := m.accepts(spec, c.Likelihood.kind); err != nil {
		return err
	}
	if _, ok := m.(distributedMethod); ranks > 1 && !ok {
		return errors.New("it runs in one process only")
	}
	return fitsIn(c.Memory, m.bytes(s), s.rows)
}

func fitsIn(memory int64, need float64, rows int) error {
	if need > float64(memory) {
		return fmt.Errorf("%d rows need about %s of memory, and the limit is %s", rows, size(need), size(float64(memory)))
	}
	return nil
}

func size(bytes float64) string {
	if bytes < 1000<<20 {
		return fmt.Sprintf("%.3g MiB", bytes/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", bytes/(1<<30))
}

// relevance averages that of the targets. The length scale of a constant input
// is never learned, and does not count.
func (m *Model) relevance() []float64 {
	shares := make([]float64, m.inputs)
	for _, p := range m.parts {
		for j, v := range p.relevance {
			if !m.x.Constant(j) {
				shares[j] += v
			}
		}
	}
	total := floats.Sum(shares)
	if total == 0 {
		return nil
	}
	floats.Scale(1/total, shares)
	return shares
}
