package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/arcgp/arcgp/asm"
	"github.com/arcgp/arcgp/internal/chart"
	"github.com/arcgp/arcgp/internal/table"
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

	if t.job, err = join(); err != nil {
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

func (t *training) prepareOutputs() (err error) {
	inputs := slices.Concat(filesOf(t.source), filesOf(t.test))
	if err := checkOutputs([]string{t.output, t.plot, t.checkpoint}, inputs); err != nil {
		return err
	}
	if t.checkpoint == "" {
		return nil
	}
	switch _, err := os.Stat(t.checkpoint); {
	case err == nil && !t.resume:
		return fmt.Errorf("the checkpoint %s exists: add --resume to go on from it, or remove it", t.checkpoint)
	case err == nil:
		t.console.noticef("resuming from %s", t.checkpoint)
	case t.resume:
		t.console.noticef("there is no checkpoint %s yet, so training starts afresh", t.checkpoint)
	}
	t.settings.Training.Checkpoint, err = svi.OpenCheckpoint(t.checkpoint, t.every)
	return err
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
	var mu sync.Mutex
	t.settings.Training.Progress = func(p svi.Progress) {
		mu.Lock()
		defer mu.Unlock()
		f.curve.Add(p.Stage, p.Step, p.Loss)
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
	c.Memory, c.Cluster, c.Notice = t.settings.memory, t.job.cluster, t.console.notice
	if c.Memory > 0 {
		debug.SetMemoryLimit(max(c.Memory, 32<<20)) // below that the collector would never rest
	}
	if t.from != "" {
		if c.Like, err = loadModel(t.from); err != nil {
			return nil, err
		}
	}
	data, err := tabular.Read(ctx, t.source, *c)
	if err != nil {
		return nil, err
	}
	if t.test.Paths != nil && rereadable(t.test) && c.Cluster.Rank == 0 {
		if err := data.Check(ctx, t.test); err != nil {
			return nil, errors.Join(err, data.Close())
		}
	}
	return data, nil
}

func describe(rows int, s tabular.Schema) string {
	goal := table.List(s.Targets)
	if s.Classes != nil {
		goal += fmt.Sprintf(" (%d classes)", len(s.Classes))
	}
	return fmt.Sprintf("%s of %s to predict %s", table.Count(rows, "row"), table.Count(len(s.Inputs), "input"), goal)
}

func (t *training) save(m *tabular.Model, interrupted bool) error {
	for _, notice := range m.Report().Notices {
		t.console.notice(notice)
	}
	what := "the model"
	if interrupted {
		what = "the model so far"
		if t.checkpoint != "" {
			defer t.console.noticef("the same command with --resume goes on from %s", t.checkpoint)
		}
	}
	if t.output == "" {
		t.console.noticef("%s is not saved; -o MODEL would save it", what)
		return nil
	}
	if err := writeOutput(t.output, m.Save); err != nil {
		return fmt.Errorf("%w%s", err, rescue(m))
	}
	t.console.noticef("saved %s as %s", what, t.output)
	return nil
}

// rescue tries to save m among the temporary files, which may be on another
// disk. It returns what to add to the error for the failure to save it elsewhere.
func rescue(m *tabular.Model) string {
	f, err := os.CreateTemp("", "arcgp-model-*.npz")
	if err != nil {
		return ""
	}
	if errors.Join(m.Save(f), f.Close()) != nil {
		_ = os.Remove(f.Name())
		return ""
	}
	return "; saved the model as " + f.Name() + " instead"
}

// report scores the model on the test rows, prints the results and plots them.
func (t *training) report(ctx context.Context, f *fitted) error {
	r := f.model.Report()
	isa, _ := asm.ISA() // action has seen to its error
	threads := runtime.GOMAXPROCS(0)
	card := newScorecard(f.model)
	card.addHeldOut()

	e := &evaluation{model: f.model, source: t.test, plot: t.plot, notice: t.console.notice}
	rows := "test rows"
	var err error
	switch {
	case t.test.Paths != nil || t.test.Reader != nil:
		if err = e.run(ctx); err == nil {
			card.add("test", e.scores)
		}
	case t.plot != "" && rereadable(t.source):
		e.source, e.notice, rows = t.source, nil, "training rows"
		err = e.run(ctx)
	}
	if err != nil {
		return err
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s in %.3g s (%s, %s)\n", modelName(r), table.Count(r.Steps, "step"), f.took.Seconds(), isa, table.Count(threads, "thread"))
	card.print(&text)
	switch {
	case t.json:
		card.object["steps"], card.object["train_seconds"] = r.Steps, f.took.Seconds()
		card.object["isa"], card.object["threads"], card.object["rank_rows"] = isa, threads, f.rankRows
		err = printJSON(card.object)
	case isStdout(t.output):
		_, err = fmt.Fprint(os.Stderr, &text)
	default:
		_, err = fmt.Print(&text)
	}
	if err != nil {
		return err
	}
	return e.draw(ctx, rows, &f.curve)
}
