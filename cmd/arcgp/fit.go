package main

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/arcgp/arcgp/cmd/arcgp/internal/chart"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/svi"
	"github.com/arcgp/arcgp/tabular"
)

// A fitted model comes with the record of its training.
type fitted struct {
	model    *tabular.Model
	took     time.Duration
	rankRows []int
	curve    chart.Curve
}

func (t *training) train(ctx context.Context, _ []string) (err error) {
	// Ctrl-C also ends the reader of a pipe. Writing to it must not end us before the model is saved.
	signal.Ignore(syscall.SIGPIPE)

	t.job, err = join()
	if err != nil {
		return err
	}
	leader := t.job.cluster.Rank == 0
	t.console.silent = !leader
	if leader {
		if err := t.prepareOutputs(); err != nil {
			return err
		}
	}
	f, err := t.fit(ctx)
	if f == nil {
		return err
	}
	t.job.stoppedTogether = true
	if !leader {
		return nil // so that nothing ends the job while rank 0 saves
	}
	if saveErr := t.save(f.model, err != nil); saveErr != nil {
		return saveErr
	}
	if err != nil {
		return err
	}
	return t.report(ctx, f)
}

// fit reads the data and trains. If it is interrupted it returns the model so
// far, if there is one, together with the error.
func (t *training) fit(ctx context.Context) (*fitted, error) {
	data, err := t.read(ctx)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	t.console.notice("training on " + describe(data.Rows(), data.Schema()))

	f := &fitted{rankRows: data.RankRows()}
	t.settings.Training.Progress = func(p svi.Progress) {
		f.curve.Add(p.Stage, p.Step, p.Loss)
		t.watchCheckpoint()
		t.console.progress(p)
	}
	start := time.Now()
	if base := t.columns.Like; base != nil {
		f.model, err = base.Continue(ctx, data, t.settings.Training)
	} else {
		f.model, err = tabular.Fit(ctx, data, t.method.config(&t.settings))
	}
	f.took = time.Since(start)
	t.console.clear()
	t.watchCheckpoint()

	switch {
	case f.model != nil:
		return f, err
	case errors.Is(err, context.Canceled):
		t.console.notice("there is no model to save yet")
	}
	return nil, err
}

// read reads the training data, and makes sure of the test data while a fault
// in it costs nothing.
func (t *training) read(ctx context.Context) (_ *tabular.Data, err error) {
	c := &t.columns
	c.Memory = t.settings.Memory
	c.Cluster = t.job.cluster
	c.Notice = t.console.notice
	if c.Memory > 0 {
		debug.SetMemoryLimit(max(c.Memory, 32<<20)) // below that the collector would never rest
	}
	if t.from != "" {
		c.Like, err = t.loadBase()
		if err != nil {
			return nil, err
		}
	}
	data, err := tabular.Read(ctx, t.source, *c)
	if err != nil {
		return nil, t.explainNoise(err)
	}
	if t.test.Paths != nil && rereadable(t.test) && c.Cluster.Rank == 0 {
		if err := data.Check(ctx, t.test); err != nil {
			return nil, errors.Join(err, data.Close())
		}
	}
	return data, nil
}

// explainNoise adds the way out to the error for a number in place of a column of noise.
func (t *training) explainNoise(err error) error {
	missing, ok := errors.AsType[*tabular.InputError](err)
	if !ok || missing.Column != t.columns.NoiseSD {
		return err
	}
	if _, notNumber := strconv.ParseFloat(missing.Column, 64); notNumber != nil {
		return err
	}
	return fmt.Errorf("%w; to give all rows one sd, add a column that holds it", err)
}

// loadBase loads the model to be trained further, and refuses the flags that its method
// would ignore.
func (t *training) loadBase() (*tabular.Model, error) {
	base, err := loadModel(t.from)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(methods, func(m *method) bool { return m.name == base.Report().Method })
	if i < 0 {
		return base, nil // which Continue refuses
	}
	for _, flag := range t.given {
		if err := methods[i].check(flag, gp.Likelihood{}); err != nil {
			return nil, err
		}
	}
	return base, nil
}

func describe(rows int, s tabular.Schema) string {
	goal := table.List(s.Targets)
	if s.Classes != nil {
		goal += fmt.Sprintf(" (%d classes)", len(s.Classes))
	}
	return fmt.Sprintf("%s of %s to predict %s", table.Count(rows, "row"), table.Count(len(s.Inputs), "input"), goal)
}
