package dgp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/svi"
)

// Fit learns a deep GP with random features from data. It takes one or more
// numeric targets, which share the hidden layers, or one column of classes.
//
// A time budget includes setting up and calibrating, and may be overrun by a second
// or so. However short it is, there is a model.
//
// If ctx ends, Fit returns ctx's error together with the model so far, which is
// nil if no step has been taken. If it ends too late to cut anything short, there
// is no error.
func Fit(ctx context.Context, data *svi.Data, c Config) (*Model, error) {
	source := svidata.Source(data)
	v1, err := plan.Format1(source, c.Training.Checkpoint)
	if err != nil {
		return nil, err
	}
	if v1 {
		source = source.Densified()
	}
	f, err := newFitter(ctx, source, &c)
	if err != nil {
		return nil, err
	}
	if !v1 {
		if f.plan, err = plan.Open(ctx, source, c.Training, c.settings()); err != nil {
			return nil, err
		}
	}
	if err := f.setLimits(source, c.Memory, f.plan); err != nil {
		return nil, err
	}
	fit := f.auto
	if c.Preset == Paper {
		fit = f.paper
	} else if v1 {
		fit = f.resumeV1
	}
	m, err := fit(ctx)
	if m != nil {
		m.threads = c.Training.Threads
		m.report.Notices = slices.Concat(m.report.Notices, f.notices, f.classes.Notices(), svidata.Notices(c.Training.Checkpoint))
	}
	return m, err
}

// A fitter is one call of Fit.
type fitter struct {
	trainer
	config  *Config
	data    *rows.Source
	rows    int
	summary *rows.Summary
	problem rff.Spec // what the data and the kinds of kernel and likelihood settle
	classes model.Classes
	idle    []int // the numbers that show no effect of their own
	notices []string
	whole   *fold      // holds no rows out
	plan    *plan.Plan // nil if it resumes a checkpoint of format 1
}

func newFitter(ctx context.Context, data *rows.Source, c *Config) (*fitter, error) {
	f := &fitter{
		trainer: trainer{Config: c.Training, start: time.Now(), limits: noLimits},
		config:  c, data: data, whole: &fold{train: data},
	}
	var err error
	f.problem.Kernel, f.problem.Likelihood, err = c.families()
	if err != nil {
		return nil, err
	}
	if err := data.Err(); err != nil {
		return nil, err
	}
	if f.summary, err = data.Summary(ctx); err != nil {
		return nil, err
	}
	f.rows, f.problem.Inputs, f.problem.Targets = data.Dims()
	if err := checkData(ctx, data, f.problem.Likelihood, c.Preset); err != nil {
		return nil, err
	}
	f.classes, err = model.FindClasses(ctx, data, f.problem.Likelihood)
	if f.classes != nil {
		f.problem.Targets = len(f.classes)
	}
	return f, err
}

// checkData reports what makes a table, whose summary is sound, unfit for a deep GP.
func checkData(ctx context.Context, data *rows.Source, family *lik.Family, preset Preset) error {
	summary, err := data.Summary(ctx)
	if err != nil {
		return err
	}
	n, _, _ := data.Dims()
	if err := checkObserved(summary, n); err != nil {
		return err
	}
	switch {
	case data.Noisy():
		return fmt.Errorf("method %s takes no known noise; the method svgp would work", method)
	case preset == Paper && (data.Logs().Any() || data.Grouped() || data.Ordered()):
		return fmt.Errorf("the preset %s takes no groups, order or log scales; the preset %s would work", Paper, Auto)
	}
	return cmp.Or(model.CheckLogTargets(data.Logs(), family), model.CheckTrainingCounts(ctx, data, family))
}

// checkObserved reports a target that is missing in all n rows.
func checkObserved(summary *rows.Summary, n int) error {
	j := slices.Index(summary.Missing, float64(n))
	if j >= 0 {
		return fmt.Errorf("no row has a value for target %d (counting from 0)", j)
	}
	return nil
}

// The random streams of a fit, beside those of its runs.
const (
	forFolds = math.MaxUint64 - iota
	forSample
	forDraws
	forCodes
)

// sample returns up to most rows of data, and fewer if they are wide or memory is short.
func (t *trainer) sample(ctx context.Context, data *rows.Source, most int) (rows.Block[float64], error) {
	_, inputs, targets := data.Dims()
	rowBytes := 8 * float64(inputs+targets)
	if data.Sparse() {
		summary, err := data.Whole().Summary(ctx)
		if err != nil {
			return rows.Block[float64]{}, err
		}
		n, _, _ := data.Whole().Dims()
		rowBytes = 12*floats.Sum(summary.NonZeros)/float64(n) + 8*float64(targets+1)
	}
	room := min(float64(data.Budget().Portion(16)), t.SampleBytes) / rowBytes
	return data.Subset(min(most, max(100, int(room))), rng.Key(t.Seed, forSample)).CollectRows(ctx)
}

// table returns what an encoder is chosen by.
func (f *fitter) table() encoder.Table {
	return encoder.Table{Rows: f.rows, Inputs: f.data.Inputs(), Summary: f.summary, Sparse: f.data.Sparse()}
}

func (f *fitter) meanNonZeros() float64 { return floats.Sum(f.summary.NonZeros) / float64(f.rows) }

// onAllRows returns runs of one candidate that hold no rows out.
func (f *fitter) onAllRows(c candidate, members int) []*run {
	runs := make([]*run, members)
	for i := range runs {
		runs[i] = newRun(c, f.whole, c.Steps)
	}
	return runs
}
