package inducing_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
	"github.com/arcgp/arcgp/svi"
)

// These tests use the methods built on this package as their users do.

type model interface {
	Predict(ctx context.Context, x mat.Matrix) (*gp.Prediction, error)
	Evaluate(ctx context.Context, x, y mat.Matrix) (*gp.Prediction, error)
	Report() gp.Report
	Save(io.Writer) error
}

// A method is one of package gp's, or dgp-ep if that is nil.
type method struct {
	gp         gp.Method
	likelihood gp.Likelihood
}

var (
	sgpr, svgp, vff = gp.SGPR{Inducing: 12}, gp.SVGP{Inducing: 12}, gp.VFF{Inducing: 6}

	regressions = []method{{gp: sgpr}, {gp: svgp}, {gp: vff}, {}}
	minibatches = []method{{gp: svgp}, {svgp, gp.Softmax()}, {vff, gp.Probit()}, {}}
	methods     = slices.Concat(regressions, []method{
		{svgp, gp.StudentT()}, {svgp, gp.Probit()}, {svgp, gp.Logit()}, {svgp, gp.Softmax()},
		{vff, gp.Probit()}, {nil, gp.Probit()}, {nil, gp.Softmax()},
	})
)

func (m method) fit(ctx context.Context, data *svi.Data, c svi.Config) (model, error) {
	if m.gp == nil {
		return orNil(dgp.FitEP(ctx, data, dgp.EPConfig{Likelihood: m.likelihood, Inducing: 12, Training: c}))
	}
	return orNil(gp.Fit(ctx, data, gp.Config{Method: m.gp, Likelihood: m.likelihood, Training: c}))
}

func (m method) load(file []byte) (model, error) {
	if m.gp == nil {
		return orNil(dgp.LoadEP(bytes.NewReader(file)))
	}
	return orNil(gp.Load(bytes.NewReader(file)))
}

func orNil[T any, P interface {
	*T
	model
}](m P, err error) (model, error) {
	if m == nil {
		return nil, err
	}
	return m, err
}

func each(t *testing.T, methods []method, f func(t *testing.T, m method)) {
	for _, m := range methods {
		name := "dgp-ep"
		if m.gp != nil {
			name = m.gp.String()
		}
		t.Run(name+"/"+m.likelihood.String(), func(t *testing.T) { f(t, m) })
	}
}

func ok[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func saved(m model) []byte {
	var file bytes.Buffer
	return ok(&file, m.Save(&file)).Bytes()
}

// table returns two inputs, of which the second says nothing, and a target: sin
// 1.5x with noise of sd 0.1, or its sign, or for softmax its third of the range.
func (m method) table(rows int, seed uint64) (x, y *mat.Dense) {
	x, y = mat.NewDense(rows, 2, nil), mat.NewDense(rows, 1, nil)
	random := rng.New(seed)
	for i := range rows {
		x.SetRow(i, []float64{4*random.Float64() - 2, 4*random.Float64() - 2})
		f := math.Sin(1.5*x.At(i, 0)) + 0.1*random.NormFloat64()
		if m.likelihood == gp.Softmax() {
			f = min(max(math.Round(f+1), 0), 2)
		} else if m.likelihood.Classifies() {
			f = max(math.Copysign(1, f), 0)
		}
		y.Set(i, 0, f)
	}
	return x, y
}

func (m method) data(rows int) *svi.Data { return svi.InMemory(m.table(rows, 1)) }

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
}

func checkGood(t *testing.T, fitted model, x, y *mat.Dense) {
	t.Helper()
	for _, s := range ok(fitted.Evaluate(t.Context(), x, y)).Scores {
		good := s.RMSE < 0.14 && s.Coverage95 > 0.88 && s.MNLL < -0.4
		if fitted.Report().Classes > 0 {
			good = s.ErrorRate < 0.13 && s.MNLL < 0.3
		}
		if !good {
			t.Errorf("the score is %+v", s)
		}
	}
}

func TestAccuracy(t *testing.T) {
	slow(t)
	each(t, methods, func(t *testing.T, m method) {
		fitted := ok(m.fit(t.Context(), m.data(200), svi.Config{}))
		x, y := m.table(300, 2)
		checkGood(t, fitted, x, y)
		if r := fitted.Report(); r.Relevance[0] < 0.6 || len(r.Notices) > 0 {
			t.Errorf("the relevance is %v, and the notices are %q", r.Relevance, r.Notices)
		}
	})
}

func TestSeveralTargets(t *testing.T) {
	slow(t)
	each(t, regressions, func(t *testing.T, m method) {
		twoTargets := func(rows int, seed uint64) (x, y *mat.Dense) {
			x, first := m.table(rows, seed)
			y, random := mat.NewDense(rows, 2, nil), rng.New(seed+9)
			for i := range rows {
				y.SetRow(i, []float64{first.At(i, 0), 100 + 0.4*x.At(i, 1) + 0.05*random.NormFloat64()})
			}
			return x, y
		}
		x, y := twoTargets(200, 1)
		fitted := ok(m.load(saved(ok(m.fit(t.Context(), svi.InMemory(x, y), svi.Config{Steps: 500})))))
		x, y = twoTargets(300, 2)
		checkGood(t, fitted, x, y)
	})
}

func TestStudentTShrugsOffOutliers(t *testing.T) {
	slow(t)
	m := method{svgp, gp.StudentT()}
	x, y := m.table(400, 1)
	for i := 0; i < 400; i += 20 {
		y.Set(i, 0, 15)
	}
	fitted := ok(m.fit(t.Context(), svi.InMemory(x, y), svi.Config{Batch: 40}))
	x, y = m.table(300, 2)
	if s := ok(fitted.Evaluate(t.Context(), x, y)).Scores[0]; s.RMSE > 0.14 {
		t.Errorf("the RMSE is %.3f", s.RMSE)
	}
}

func TestAwkwardTables(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct {
		rows int
		row  func(i float64) (x []float64, y float64)
		rmse float64
	}{
		"noise-free":      {100, func(i float64) ([]float64, float64) { return []float64{i}, math.Sin(i / 20) }, 0.02},
		"constant target": {30, func(i float64) ([]float64, float64) { return []float64{i}, 7.3 }, 1e-6},
		"constant inputs": {30, func(i float64) ([]float64, float64) { return []float64{0.3, 0}, math.Mod(i, 2) }, 0.51},
		"three distinct":  {60, func(i float64) ([]float64, float64) { return []float64{math.Mod(i, 3)}, math.Mod(i, 3) }, 0.02},
		"unix time":       {100, func(i float64) ([]float64, float64) { return []float64{1.8e9 + i, 5}, 1e8 + math.Sin(i/20) }, 0.02},
		"two rows":        {2, func(i float64) ([]float64, float64) { return []float64{i}, i }, 0.51},
	} {
		inputs, _ := c.row(0)
		x, y := mat.NewDense(c.rows, len(inputs), nil), mat.NewDense(c.rows, 1, nil)
		for i := range c.rows {
			row, target := c.row(float64(i))
			x.SetRow(i, row)
			y.Set(i, 0, target)
		}
		t.Run(name, func(t *testing.T) {
			each(t, regressions, func(t *testing.T, m method) {
				p := ok(ok(m.fit(t.Context(), svi.InMemory(x, y), svi.Config{Steps: 700})).Evaluate(t.Context(), x, y))
				if s := p.Scores[0]; !(s.RMSE <= c.rmse) || math.IsNaN(s.MNLL) || mat.Min(p.LatentVariance) < 0 {
					t.Errorf("the score is %+v, and the least variance %g", s, mat.Min(p.LatentVariance))
				}
			})
		})
	}
}

func TestUncertaintyGrowsFarFromTheData(t *testing.T) {
	slow(t)
	each(t, []method{{gp: sgpr}, {gp: svgp}, {gp: gp.VFF{}}, {}}, func(t *testing.T, m method) {
		fitted := ok(m.fit(t.Context(), m.data(200), svi.Config{Steps: 500}))
		v := ok(fitted.Predict(t.Context(), mat.NewDense(3, 2, []float64{0, 0, 15, 0, -1e300, 1e300}))).Variance
		if near := v.At(0, 0); v.At(1, 0) < 9*near || v.At(2, 0) < 9*near {
			t.Errorf("the variances are %v", v.RawMatrix().Data)
		}
	})
}

func TestSGPRWithEveryRowIsExact(t *testing.T) {
	slow(t)
	x, y := method{}.table(40, 1)
	for i := range 8 { // with copies
		x.SetRow(i, x.RawRowView(i+8))
		y.SetRow(i, y.RawRowView(i+8))
	}
	data := svi.InMemory(x, y)
	x, _ = method{}.table(20, 2)
	predict := func(m gp.Method) []float64 {
		p := ok(ok(gp.Fit(t.Context(), data, gp.Config{Method: m, Kernel: gp.RBF()})).Predict(t.Context(), x))
		return slices.Concat(p.Mean.RawMatrix().Data, p.Variance.RawMatrix().Data)
	}
	reference.Close(t, "means and variances", predict(gp.SGPR{}), predict(gp.Exact{}), 1e-3)
}

func TestSaveAndLoad(t *testing.T) {
	each(t, methods, func(t *testing.T, m method) {
		fitted := ok(m.fit(t.Context(), m.data(16), svi.Config{Steps: 2, Threads: 1}))
		if r := fitted.Report(); r.Steps != 2 || !strings.Contains(strings.Join(r.Notices, "\n"), "not converged") {
			t.Errorf("after %d steps the notices are %q", r.Steps, r.Notices)
		}
		file := saved(fitted)
		if !bytes.Equal(file, saved(ok(m.fit(t.Context(), m.data(16), svi.Config{Steps: 2, Threads: 3})))) {
			t.Error("the number of threads changes the model")
		}
		x, y := m.table(5, 2)
		want := ok(fitted.Evaluate(t.Context(), x, y)).LogDensity.RawMatrix().Data
		alone := ok(ok(m.load(file)).Evaluate(t.Context(), x.Slice(3, 4, 0, 2), y.Slice(3, 4, 0, 1)))
		reference.Close(t, "one row from the loaded model", alone.LogDensity.RawMatrix().Data, want[3:4], 1e-7)
	})
}

func TestLoadRefusesContradictions(t *testing.T) {
	put := func(name string, data []float64, shape ...int) func(*modelfile.Archive) {
		return func(a *modelfile.Archive) { modelfile.Put(a, name, data, shape...) }
	}
	widths := func(w ...int) func(*modelfile.Archive) {
		return func(a *modelfile.Archive) { ok(0, a.PutJSON("widths", w)) }
	}
	for m, spoilers := range map[*method][]func(*modelfile.Archive){
		{}: {
			widths(), widths(2), widths(2, 1), widths(2, 0, 1), widths(2, 4, 1), widths(3, 3, 1), widths(2, 3, 2), widths(2, 3, 1, 1),
			put("layer0_log_noise", []float64{1e3}), put("layer1_log_noise", nil),
		},
		{gp: vff}: {
			put("target0_intervals", []float64{1, 1, 0, 1}, 2, 2), put("target0_theta", []float64{0, 1e3, 0, 0}, 2, 2),
			put("target0_root", []float64{1, 1, 1, 1}, 2, 2),
		},
	} {
		file := saved(ok(m.fit(t.Context(), m.data(16), svi.Config{Steps: 1})))
		for i, spoil := range spoilers {
			var spoilt bytes.Buffer
			a := ok(modelfile.Read(bytes.NewReader(file)))
			spoil(a)
			if _, err := m.load(ok(&spoilt, a.Write(&spoilt)).Bytes()); err == nil {
				t.Errorf("%v: change %d went unnoticed", m.gp, i)
			}
		}
	}
}

// cancelAt returns a context that ends once training has taken the given step, and c watching for it.
func cancelAt(t *testing.T, step int, c svi.Config) (context.Context, svi.Config) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	c.Progress = func(p svi.Progress) {
		if p.Step >= step {
			cancel()
		}
	}
	return ctx, c
}

func TestCancellationKeepsTheModelSoFar(t *testing.T) {
	each(t, regressions, func(t *testing.T, m method) {
		ctx, c := cancelAt(t, 2, svi.Config{Steps: 100})
		fitted, err := m.fit(ctx, m.data(16), c)
		if !errors.Is(err, context.Canceled) || fitted == nil || fitted.Report().Steps > 3 {
			t.Fatalf("got %v and the error %v", fitted, err)
		}
		ok(fitted.Predict(t.Context(), mat.NewDense(1, 2, nil)))
		fitted, err = m.fit(ctx, m.data(16), c)
		if fitted != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled from the start, got %v and the error %v", fitted, err)
		}
	})
}

func TestSpentTimeStillGivesAModel(t *testing.T) {
	each(t, regressions, func(t *testing.T, m method) {
		if r := ok(m.fit(t.Context(), m.data(16), svi.Config{Time: time.Nanosecond})).Report(); r.Steps > 2 || len(r.Notices) == 0 {
			t.Errorf("after %d steps the notices are %q", r.Steps, r.Notices)
		}
	})
}

func TestCheckpointResumesToTheSameBits(t *testing.T) {
	each(t, minibatches, func(t *testing.T, m method) {
		c, path := svi.Config{Steps: 13, Batch: 5}, filepath.Join(t.TempDir(), "run")
		want := saved(ok(m.fit(t.Context(), m.data(16), c)))
		ctx, first := cancelAt(t, 10, c)
		first.Checkpoint = ok(svi.OpenCheckpoint(path, time.Hour))
		if _, err := m.fit(ctx, m.data(16), first); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		c.Checkpoint = ok(svi.OpenCheckpoint(path, time.Hour))
		if !bytes.Equal(saved(ok(m.fit(t.Context(), m.data(16), c))), want) {
			t.Error("the resumed model differs")
		}
	})
}

type reader struct{ x, y *mat.Dense }

func (r reader) ReadRows(x, y []float64, first int) error {
	copy(x, r.x.RawMatrix().Data[2*first:])
	copy(y, r.y.RawMatrix().Data[first:])
	return nil
}

func TestStreamed(t *testing.T) {
	slow(t)
	each(t, regressions, func(t *testing.T, m method) {
		x, y := m.table(1500, 1)
		fitted := ok(m.fit(t.Context(), svi.Stream(reader{x, y}, 1500, 2, 1, 1<<16), svi.Config{Steps: 400, Batch: 64}))
		x, y = m.table(300, 2)
		checkGood(t, fitted, x, y)
	})
}

func TestRanksAgree(t *testing.T) {
	slow(t)
	each(t, []method{{gp: svgp}, {svgp, gp.Softmax()}, {}}, func(t *testing.T, m method) {
		x, y := m.table(240, 1)
		bounds, files := []int{0, 40, 140, 240}, make([][]byte, 3)
		mpitest.Run(3, func(rank int, sum func([]float64) error) {
			from, to := bounds[rank], bounds[rank+1]
			data := ok(svi.InMemory(x.Slice(from, to, 0, 2), y.Slice(from, to, 0, 1)).Share(svi.Cluster{Rank: rank, Ranks: 3, Sum: sum}))
			files[rank] = saved(ok(m.fit(t.Context(), data, svi.Config{Steps: 500, Batch: 120})))
		})
		if !bytes.Equal(files[0], files[1]) || !bytes.Equal(files[0], files[2]) {
			t.Error("the ranks' models differ")
		}
		x, y = m.table(300, 2)
		checkGood(t, ok(m.load(files[0])), x, y)
	})
}

func TestRefusals(t *testing.T) {
	data := method{likelihood: gp.Probit()}.data(30)
	refuses := func(_ any, err error) func(want string) {
		return func(want string) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("the error is %v, want one with %q", err, want)
			}
		}
	}
	ctx := t.Context()
	refuses(gp.Fit(ctx, data, gp.Config{Method: sgpr, Likelihood: gp.Probit()}))("svgp")
	refuses(gp.Fit(ctx, data, gp.Config{Method: vff, Kernel: gp.RBF()}))("matern32")
	refuses(gp.Fit(ctx, data, gp.Config{Method: vff, Likelihood: gp.Logit()}))("svgp")
	refuses(gp.Fit(ctx, data, gp.Config{Method: gp.VFF{Inducing: math.MaxInt}}))("memory")
	refuses(gp.Fit(ctx, data, gp.Config{Method: gp.SVGP{Inducing: -1}}))("negative")
	refuses(gp.Fit(ctx, data, gp.Config{Method: svgp, Training: svi.Config{LearningRate: -1}}))("learning rate -1")
	refuses(gp.Fit(ctx, data, gp.Config{Method: svgp, Training: svi.Config{Batch: -1}}))("negative")
	refuses(dgp.FitEP(ctx, data, dgp.EPConfig{Kernel: gp.ArcCosine(1)}))("rbf")
	refuses(dgp.FitEP(ctx, data, dgp.EPConfig{Likelihood: gp.StudentT()}))("svgp")
	refuses(dgp.FitEP(ctx, data, dgp.EPConfig{Hidden: []int{3, 0}}))("positive")
	refuses(dgp.FitEP(ctx, data, dgp.EPConfig{Hidden: []int{math.MaxInt}}))("memory")
	refuses(dgp.FitEP(ctx, data, dgp.EPConfig{Inducing: -1}))("negative")
	refuses(dgp.FitEP(ctx, data, dgp.EPConfig{Training: svi.Config{LearningRate: 1e3}}))("smaller learning rate")
	refuses(dgp.FitEP(ctx, method{}.data(1), dgp.EPConfig{}))("2 training rows")
	refuses(dgp.FitEP(ctx, method{}.data(30), dgp.EPConfig{Likelihood: gp.Probit()}))("class index")
	refuses(dgp.FitEP(ctx, nil, dgp.EPConfig{}))("data")
}
