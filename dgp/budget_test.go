package dgp

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

// These tests hold every method, those of package gp too, to its budgets.

type fittedModel interface {
	Predict(ctx context.Context, x mat.Matrix) (*gp.Prediction, error)
	Report() gp.Report
}

type budgeted struct {
	likelihood gp.Likelihood
	memory     int64
	training   svi.Config
}

type anyFit func(context.Context, *svi.Data, budgeted) (fittedModel, error)

func orNil[M interface {
	comparable
	fittedModel
}](m M, err error) (fittedModel, error) {
	var none M
	if m == none {
		return nil, err
	}
	return m, err
}

func oneLayer(m gp.Method) anyFit {
	return func(ctx context.Context, d *svi.Data, b budgeted) (fittedModel, error) {
		return orNil(gp.Fit(ctx, d, gp.Config{Method: m, Likelihood: b.likelihood, Memory: b.memory, Training: b.training}))
	}
}

func softmaxFor(l gp.Likelihood) gp.Likelihood {
	if l.Classifies() {
		return gp.Softmax()
	}
	return l
}

var everyFit = map[string]anyFit{
	"gp": oneLayer(nil), "exact": oneLayer(gp.Exact{}), "cg": oneLayer(gp.CG{}),
	"laplace": oneLayer(gp.Laplace{}), "ep": oneLayer(gp.EP{}), "vi": oneLayer(gp.VI{}),
	"sgpr": oneLayer(gp.SGPR{}), "svgp": oneLayer(gp.SVGP{}), "vff": oneLayer(gp.VFF{}),
	"dgp": func(ctx context.Context, d *svi.Data, b budgeted) (fittedModel, error) {
		return orNil(Fit(ctx, d, Config{Likelihood: softmaxFor(b.likelihood), Memory: b.memory, Training: b.training}))
	},
	"dgp-ep": func(ctx context.Context, d *svi.Data, b budgeted) (fittedModel, error) {
		return orNil(FitEP(ctx, d, EPConfig{Likelihood: b.likelihood, Memory: b.memory, Training: b.training}))
	},
}

// An awkward table is one that the named methods must fit under any budget, and that
// those in refused may turn down.
type awkward struct {
	name                  string
	rows, inputs, classes int
	methods, refused      string
}

var awkwardTables = []awkward{
	{"two classes", 60, 2, 2, "laplace ep vi vff svgp dgp-ep dgp", ""},
	{"wide", 30, 3000, 0, "exact sgpr svgp dgp-ep dgp", "cg vff"},
	{"tall", 12000, 4, 0, "sgpr svgp vff dgp-ep dgp", "exact cg"},
	{"many classes", 900, 4, 300, "gp dgp-ep dgp", ""},
}

func (a awkward) table() (table, gp.Likelihood) {
	d := table{mat.NewDense(a.rows, a.inputs, reference.Random(a.rows, a.inputs, 1).Data), mat.NewDense(a.rows, 1, nil)}
	for i := range a.rows {
		d.y.Set(i, 0, d.x.At(i, 0)+math.Sin(float64(i)))
		if a.classes > 0 {
			d.y.Set(i, 0, float64(i%a.classes))
		}
	}
	switch a.classes {
	case 0:
		return d, gp.Gaussian()
	case 2:
		return d, gp.Probit()
	}
	return d, gp.Softmax()
}

// eachAwkwardFit has run fit every table by every method, and checks what it returns.
func eachAwkwardFit(t *testing.T, run func(t *testing.T, fit func(context.Context, budgeted) fittedModel)) {
	t.Helper()
	for i, a := range awkwardTables {
		if i > 0 && testing.Short() {
			return
		}
		d, likelihood := a.table()
		for _, method := range strings.Fields(a.methods + " " + a.refused) {
			t.Run(a.name+"/"+method, func(t *testing.T) {
				run(t, func(ctx context.Context, b budgeted) fittedModel {
					b.likelihood = likelihood
					if a.rows > 10000 && b.training.Time == 0 {
						b.training.Time = 200 * time.Millisecond // which spares a long search for the start
					}
					m, err := everyFit[method](ctx, d.data(), b)
					var budget *gp.BudgetError
					if errors.As(err, &budget) && strings.Contains(a.refused, method) {
						if budget.Memory != b.memory && budget.Time != b.training.Time {
							t.Errorf("the refusal has the figures %+v", *budget)
						}
						return nil
					}
					if m == nil || err != nil && !errors.Is(err, ctx.Err()) {
						t.Fatalf("got the error %v, and a model: %t", err, m != nil)
					}
					if _, err := m.Predict(t.Context(), d.x.Slice(0, 2, 0, a.inputs)); err != nil {
						t.Error(err)
					}
					return m
				})
			})
		}
	}
}

func TestNoTimeGivesAModelAndANotice(t *testing.T) {
	eachAwkwardFit(t, func(t *testing.T, fit func(context.Context, budgeted) fittedModel) {
		m := fit(t.Context(), budgeted{memory: 1 << 30, training: svi.Config{Time: time.Nanosecond}})
		if m != nil && len(m.Report().Notices) == 0 {
			t.Errorf("there is no notice in %+v", m.Report())
		}
	})
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// It is cancelled at the first step, when all that training needs has been allocated.
func TestCancelledFitKeptToItsMemory(t *testing.T) {
	const limit = rows.LeastCap
	eachAwkwardFit(t, func(t *testing.T, fit func(context.Context, budgeted) fittedModel) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		before, most := liveBytes(), int64(0)
		fit(ctx, budgeted{memory: limit, training: svi.Config{Steps: 2, Progress: func(svi.Progress) {
			most = max(most, liveBytes()-before)
			cancel()
		}}})
		if most > limit {
			t.Errorf("training held %d MiB", most>>20)
		}
	})
}

func openCheckpoint(t *testing.T, path string) *svi.Checkpoint {
	t.Helper()
	c, err := svi.OpenCheckpoint(path, time.Nanosecond)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var checkpointed = []string{"svgp", "dgp-ep"}

func TestResumeKeepsTheSizeThatTheBudgetChose(t *testing.T) {
	d, likelihood := awkward{rows: 400, inputs: 2, classes: 100}.table()
	for _, method := range checkpointed {
		path := filepath.Join(t.TempDir(), "state")
		var sizes []string
		for _, memory := range []int64{8 << 20, 1 << 30} {
			c := openCheckpoint(t, path)
			m, err := everyFit[method](t.Context(), d.data(), budgeted{likelihood, memory, svi.Config{Steps: 2, Checkpoint: c}})
			if err != nil || svidata.Unplanned(c) {
				t.Fatalf("%s in %d bytes: error %v, unplanned %t", method, memory, err, svidata.Unplanned(c))
			}
			sizes = append(sizes, m.Report().Notices[0])
		}
		if sizes[0] != sizes[1] || !strings.Contains(sizes[0], "to suit the memory") {
			t.Errorf("%s: the notices are %q", method, sizes)
		}
	}
}

func TestFailedCheckpointGivesANotice(t *testing.T) {
	d, likelihood := awkward{rows: 20, inputs: 2}.table()
	for _, method := range append(checkpointed, "dgp") {
		dir := t.TempDir()
		c := openCheckpoint(t, filepath.Join(dir, "state"))
		if err := os.Remove(dir); err != nil {
			t.Fatal(err)
		}
		m, err := everyFit[method](t.Context(), d.data(), budgeted{likelihood, 0, svi.Config{Steps: 2, Checkpoint: c}})
		if err != nil {
			t.Fatal(method, err)
		}
		if notices := m.Report().Notices; !strings.Contains(strings.Join(notices, " "), "checkpoint could not be saved") {
			t.Errorf("%s: the notices are %q", method, notices)
		}
	}
}
