package dgp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/arcgp/arcgp/dgp/internal/dgpep"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/inducing"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/words/fault"
	"github.com/arcgp/arcgp/svi"
)

// EPConfig holds the settings of [FitEP]. The zero value is regression with
// Gaussian noise and one hidden layer.
type EPConfig struct {
	_ [0]func()

	// Kernel must be zero or RBF, whose moments have a closed form.
	Kernel gp.Kernel

	// Likelihood is Gaussian, Probit or Softmax.
	Likelihood gp.Likelihood

	// Hidden holds the widths of the hidden layers. If it is nil there is one,
	// three wide or as wide as the outputs. If it is empty there is none.
	Hidden []int

	// Inducing is the number of inducing points in each layer. The default is
	// a sixteenth of the rows, but from 20 to 100, or fewer to suit the budgets.
	// There are never more than there are distinct rows.
	Inducing int

	// Memory is the most bytes that training may need. 0 means half of what the
	// machine or its control group allows. It acts as [gp.Config.Memory] does.
	Memory int64

	// Training defaults to batches of 200 rows, a learning rate of 0.02 that falls
	// along a cosine, and 40 epochs, but from 1,500 to 10,000 steps.
	Training svi.Config
}

const epMethod = "dgp-ep"

// FitEP learns a deep GP with inducing points, by the approximate expectation
// propagation of Bui et al. (2016). It passes means and variances through the
// layers where [Fit] passes samples, so each prediction is a single Gaussian. A
// step costs rows × Inducing² × width. Targets share the hidden layers. No rows
// are held out, so their groups and order do not matter. Known noise is an error.
//
// If ctx ends, FitEP returns ctx's error together with the model so far, which
// is nil if no step has been taken.
func FitEP(ctx context.Context, data *svi.Data, c EPConfig) (*EPModel, error) {
	start := time.Now()
	stored := svidata.Source(data)
	if err := cmp.Or(c.check(), stored.Err()); err != nil {
		return nil, err
	}
	settings := fmt.Sprintf("%s, %s, hidden %#v, inducing %d", epMethod, c.Likelihood, c.Hidden, c.Inducing)
	source, decisions, err := plan.Dense(ctx, stored, c.Training, settings)
	if err != nil {
		return nil, err
	}
	m, source, err := newEPModel(ctx, source, stored, familyOf(c.Likelihood))
	if err != nil {
		return nil, err
	}
	size, err := c.size(&m.report, source, decisions)
	if err != nil {
		return nil, err
	}
	shape := c.shape(m.report, size.Count)
	const epochs, leastSteps, mostSteps, rate = 40, 1500, 10_000, 0.02
	steps := inducing.Steps(m.report.Rows, size.Batch, epochs, leastSteps, mostSteps)
	training := inducing.Defaults(c.Training, size.Batch, steps, rate)
	batch := min(size.Batch, m.report.Rows)
	m.threads = training.Threads

	encoding := model.Encoding(m.x, m.y, shape.Likelihood, 0, m.report.Targets)
	params, err := epStart(ctx, source, shape, encoding, size.Sample, training)
	if err := source.Agree(err); err != nil {
		return nil, err
	}
	set, err := svi.Encode(ctx, svidata.Data(source), encoding)
	if err != nil {
		return nil, err
	}
	weight, err := source.TotalWeight(ctx)
	if err != nil {
		return nil, err
	}
	if weight < 2 {
		return nil, fmt.Errorf("method %s needs weights that add up to 2 rows or more, not %g", epMethod, weight)
	}
	energy := dgpep.NewEnergy(shape, int(math.Round(weight)), training.Threads)
	run := svi.Problem[float64]{Objective: energy, Params: params, Name: epMethod}
	run.Settings = fmt.Sprintf("%s likelihood, widths %v, %d inducing points", shape.Likelihood, shape.Widths, shape.Inducing[0])
	result, notice, stop := inducing.Train(ctx, set, run, inducing.Remaining(training, time.Since(start)))
	if stop != nil && (result.Steps == 0 || !errors.Is(stop, ctx.Err())) {
		return nil, stop
	}
	if m.posterior, err = energy.Posterior(params); err != nil {
		return nil, err
	}
	m.describe(result.Steps, batch, notice)
	m.report.Notices = append(m.report.Notices, svidata.Notices(training.Checkpoint)...)
	return m, stop
}

func (c EPConfig) check() error {
	switch {
	case c.Kernel != gp.Kernel{} && c.Kernel != gp.RBF():
		return fmt.Errorf("method %s takes the rbf kernel, not %s; the method svgp would work", epMethod, c.Kernel)
	case c.Inducing < 0 || c.Memory < 0:
		return errors.New("the inducing points and the memory must not be negative")
	}
	return cmp.Or(epAccepts(familyOf(c.Likelihood)), checkHidden(c.Hidden), c.Training.Validate())
}

// epAccepts returns nil, or why the method cannot take the likelihood.
func epAccepts(family *lik.Family) error {
	err := family.Require(dgpep.Accepts)
	if err == nil {
		return nil
	}
	other := "svgp"
	if !inducing.Accepts(family) {
		other = method
	}
	return fmt.Errorf("method %s %w; the method %s would work", epMethod, err, other)
}

// newEPModel returns a model that lacks only its posterior, and data with its logarithms taken.
// stored is the same table, but perhaps sparse.
func newEPModel(ctx context.Context, data, stored *rows.Source, family *lik.Family) (*EPModel, *rows.Source, error) {
	n, inputs, targets := data.Dims()
	switch {
	case n < 2:
		return nil, nil, fmt.Errorf("method %s needs at least 2 training rows, not %d", epMethod, n)
	case data.Noisy():
		return nil, nil, fault.Errorf("method %s takes no known noise (%s); the method svgp would work", epMethod, fault.NoiseSD)
	}
	logs := data.Logs()
	if err := cmp.Or(model.CheckLogTargets(logs, family), data.Check(ctx)); err != nil {
		return nil, nil, err
	}
	data = data.Logged()
	classes, err := model.FindClasses(ctx, stored, family)
	if err != nil {
		return nil, nil, err
	}
	summary, err := data.Summary(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := checkObserved(summary, n); err != nil {
		return nil, nil, err
	}
	return &EPModel{x: model.Scale(summary.X), y: model.Scale(summary.Y), logs: logs, report: gp.Report{
		Method: epMethod, Kernel: gp.RBF().String(), Likelihood: family.String(),
		Rows: n, Inputs: inputs, Targets: targets, Classes: len(classes), Notices: classes.Notices(),
	}}, data, nil
}

// size returns the size that suits c's budgets, and tells r if that is less than usual.
func (c EPConfig) size(r *gp.Report, data *rows.Source, p *plan.Plan) (inducing.Size, error) {
	allowance := data.Allowance(c.Memory, c.Training.Time, c.Training.Threads)
	if p == nil { // the checkpoint is of format 1
		allowance = allowance.Unsized()
	}
	count := cmp.Or(c.Inducing, min(max(r.Rows/16, 20), 100))
	usual := inducing.Size{Count: min(count, r.Rows), Batch: cmp.Or(c.Training.Batch, 200)}
	least := inducing.Size{Count: cmp.Or(c.Inducing, inducing.FewestPoints), Batch: cmp.Or(c.Training.Batch, inducing.FewestRows)}
	cost := func(s inducing.Size) rows.Cost { return c.shape(*r, s.Count).Cost(min(s.Batch, r.Rows)) }
	size, err := usual.Within(allowance, least, cost).Decide(p, "size", usual, data, allowance)
	if err != nil {
		return size, err
	}
	if err := data.Agree(allowance.Refusal(cost(size))); err != nil {
		return size, fault.Errorf("method %s cannot fit this model: %w; lower %s or %s, or use the method dgp", epMethod, err, fault.Inducing, fault.Batch)
	}
	r.Notices = append(r.Notices, size.Notices(usual)...)
	return size, nil
}

// shape returns the network that c asks for, on the data that r describes.
func (c EPConfig) shape(r gp.Report, count int) dgpep.Shape {
	family := familyOf(c.Likelihood)
	outputs := r.Targets * family.Latents(r.Classes)
	if c.Hidden == nil {
		c.Hidden = []int{max(3, outputs)}
	}
	return dgpep.Shape{
		Widths:   slices.Concat([]int{r.Inputs}, c.Hidden, []int{outputs}),
		Inducing: slices.Repeat([]int{count}, len(c.Hidden)+1), Likelihood: family, Nugget: dgpep.Nugget,
	}
}

// epStart calls [dgpep.Start] on a sample of the rows.
func epStart(ctx context.Context, data *rows.Source, s dgpep.Shape, e svi.Encoding[float64], sample int, c svi.Config) ([]float64, error) {
	x, y, err := model.Sample(ctx, data, e, sample, c.Seed)
	if err != nil {
		return nil, err
	}
	for i, v := range y.Data {
		if math.IsNaN(v) { // a missing target starts at its mean
			y.Data[i] = 0
		}
	}
	return dgpep.Start(ctx, s, x, y, c.Seed, c.Threads)
}

// describe completes the report once the posterior is there.
func (m *EPModel) describe(steps, batch int, notice string) {
	r, s := &m.report, m.posterior.Shape
	r.Steps = steps
	r.Settings = map[string]string{
		"hidden": model.Widths(s.Widths[1:s.Layers()]), "inducing": fmt.Sprint(s.Inducing[0]),
		"batch": fmt.Sprint(batch), "relative jitter": fmt.Sprint(s.Nugget),
	}
	if notice != "" {
		r.Notices = append(r.Notices, notice)
	}
	for i, l := range m.posterior.Layers {
		points := s.Points(i)
		theta, _ := points.Split(l.Params)
		r.Settings[fmt.Sprintf("layer %d: standardised kernel", i+1)] = points.Kernel.Describe(theta)
		if l.Jitter > 0 {
			r.Notices = append(r.Notices, fmt.Sprintf("layer %d: the covariance matrix was nearly singular, so jitter of %.1e was added to its diagonal", i+1, l.Jitter))
		}
		if i == 0 {
			r.Relevance = model.Relevance(points.Kernel.Relevance(theta), m.x)
		}
	}
}
