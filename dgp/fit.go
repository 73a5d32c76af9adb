package dgp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/memlimit"
	"github.com/arcgp/arcgp/internal/predict"
	"github.com/arcgp/arcgp/internal/rff"
	"github.com/arcgp/arcgp/internal/rng"
	"github.com/arcgp/arcgp/internal/rows"
	"github.com/arcgp/arcgp/internal/scale"
	"github.com/arcgp/arcgp/svi"
)

// Fit learns a deep GP with random features from data. It takes one or more
// numeric targets, which share the hidden layers, or one column of classes.
//
// If ctx ends, Fit returns ctx's error together with the model so far, which is
// nil if no step has been taken.
func Fit(ctx context.Context, data *svi.Data, c Config) (*Model, error) {
	f, err := newFitter(ctx, (*rows.Source)(data), &c)
	if err != nil {
		return nil, err
	}
	if c.Preset == Paper {
		return f.paper(ctx)
	}
	return f.auto(ctx)
}

// A fitter is one call of Fit.
type fitter struct {
	trainer
	config  *Config
	data    *rows.Source
	rows    int
	summary *rows.Summary
	problem rff.Spec  // what the data and the kinds of kernel and likelihood settle
	shares  []float64 // of the classes
}

func newFitter(ctx context.Context, data *rows.Source, c *Config) (*fitter, error) {
	f := &fitter{trainer: trainer{Config: c.Training, start: time.Now()}, config: c, data: data}
	var err error
	if f.problem.Map, f.problem.Likelihood, err = c.kinds(); err != nil {
		return nil, err
	}
	if err := data.Err(); err != nil {
		return nil, err
	}
	if f.summary, err = data.Summary(ctx); err != nil {
		return nil, err
	}
	f.rows, f.problem.Inputs, f.problem.Targets = data.Dims()
	classes, err := predict.Classes(ctx, data, f.problem.Likelihood)
	if err != nil || classes == 0 {
		return f, err
	}
	f.problem.Targets = classes
	f.shares, err = classShares(ctx, data, classes)
	return f, err
}

// classShares returns each class's share of the rows, with half a row added.
func classShares(ctx context.Context, data *rows.Source, classes int) ([]float64, error) {
	counts := make([]float64, classes)
	err := data.Agree(data.Blocks(ctx, func(_, y *mat.Dense, _ int) error {
		for _, class := range mat.Col(nil, 0, y) {
			counts[int(class)]++
		}
		return nil
	}))
	if err != nil {
		return nil, err
	}
	err = data.Sum(counts)
	floats.AddConst(0.5, counts)
	floats.Scale(1/floats.Sum(counts), counts)
	return counts, err
}

func columns(c rows.Columns) *scale.Columns { return scale.New(c.Mean, c.SD, c.Min, c.Max) }

// newView returns the view with the given inputs and standardised targets.
func (f *fitter) newView(inputs *scale.Inputs) *ensemble.View {
	v, targets := &ensemble.View{Inputs: inputs, Shares: f.shares}, columns(f.summary.Y)
	for j := 0; f.shares == nil && j < targets.Len(); j++ {
		v.Targets = append(v.Targets, targets.Target(j))
	}
	return v
}

// The random streams of a fit, beside those of its runs.
const (
	forFolds = math.MaxUint64 - iota
	forSample
	forDraws
)

// sample returns up to most rows of data, and fewer if they are wide or memory is short.
func (t *trainer) sample(ctx context.Context, data *rows.Source, most int) (x, y *mat.Dense, err error) {
	_, inputs, targets := data.Dims()
	bytes := min(cmp.Or(data.Memory()/16, math.MaxInt64), 32<<20)
	return data.Sample(ctx, min(most, max(100, int(bytes)/(8*(inputs+targets)))), rng.Key(t.Seed, forSample))
}

// affordable refuses a recipe whose members would not fit in memory.
func (f *fitter) affordable(r *recipe, members int) error {
	const training, kept = 32, 12 // bytes for each parameter
	stash := 4 * float64(min(r.Batch, f.rows)) * float64(r.Samples) * float64(r.Features) * float64(len(r.Hidden)+1)
	need, limit := r.Parameters()*float64(training+kept*members)+stash, float64(memlimit.Default())
	if need > limit || r.Parameters() > ensemble.MaxParameters {
		return fmt.Errorf("method %s needs about %.0f MiB of memory, and %.0f MiB is to be had; use fewer features, narrower layers or a smaller ensemble",
			method, need/(1<<20), limit/(1<<20))
	}
	return nil
}

// onAllRows returns runs of one recipe that hold no rows out.
func (f *fitter) onAllRows(r recipe, members int) []*run {
	runs := make([]*run, members)
	for i := range runs {
		runs[i] = &run{recipe: r, data: f.data}
	}
	return runs
}

// paper trains the preset Paper on all the rows.
func (f *fitter) paper(ctx context.Context) (*Model, error) {
	r, members := paperRecipe(f.problem), cmp.Or(f.config.Ensemble, 1)
	if f.Time > 0 { // which takes the place of the preset's steps
		r.Steps = 0
	}
	r.override(f.config)
	r.view = f.newView(scale.Standardised(columns(f.summary.X)))
	if err := f.data.Agree(f.affordable(&r, members)); err != nil {
		return nil, err
	}
	runs := f.onAllRows(r, members)
	stop := f.stage(ctx, "training", 1, runs)
	m, err := f.assemble(ctx, runs, stop, 100)
	if err != nil {
		return nil, err
	}
	if err := f.describe(context.WithoutCancel(ctx), m, f.data); err != nil {
		return nil, err
	}
	return m, stop
}

// assemble mixes the usable runs of a stage that ended with the error stop,
// giving them about draws draws in all. It fails unless stop is nil or ctx's.
func (t *trainer) assemble(ctx context.Context, runs []*run, stop error, draws int) (*Model, error) {
	if stop != nil && !errors.Is(stop, context.Canceled) && !errors.Is(stop, ctx.Err()) {
		return nil, stop
	}
	m := &Model{threads: t.Threads}
	var members []ensemble.Member
	for _, r := range runs {
		if r.usable() {
			members = append(members, r.member(max(8, draws/len(runs))))
			m.regimens = append(m.regimens, r.regimen)
			m.regimens[len(m.regimens)-1].Steps = r.steps
			m.report.Steps = max(m.report.Steps, r.steps)
		}
	}
	if members == nil {
		return nil, cmp.Or(stop, runs[0].err, errors.New("no step was taken"))
	}
	if lost := len(runs) - len(members); stop != nil {
		m.report.Notices = append(m.report.Notices, "training was stopped early")
	} else if lost > 0 {
		m.report.Notices = append(m.report.Notices, fmt.Sprintf("%d of %d members diverged and were left out", lost, len(runs)))
	}
	m.ensemble = ensemble.New(runs[0].view, members)
	return m, nil
}
