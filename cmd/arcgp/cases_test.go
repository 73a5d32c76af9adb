package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// These tests are the rows of testdata/cases/README.md, each with the default
// method and with a classic one.

// A trial is a case under one method.
type trial struct {
	*testing.T
	name, method string
}

var cases = map[string]func(trial){
	"clean":          testClean,
	"duplicate-rows": func(t trial) { t.run().good() },
	"unix-time":      func(t trial) { t.run().good() },
	"noise-free": func(t trial) {
		most := 0.08
		if t.method != "dgp" {
			most = 0.02
			_, r := t.train(trainFile(t.name), "--method", "cg", "--test", testFile(t.name), "--json")
			if !strings.Contains(r.stderr, "converge") {
				atMost(t.T, "RMSE of cg", r.object()["rmse"].(float64), most)
			}
		}
		atMost(t.T, "RMSE", t.run().rmse(), most)
	},
	"constant-column": func(t trial) {
		o := t.run()
		o.between(2, 151).good()
		o.between(152, 301).good()
	},
	"constant-target": func(t trial) {
		o := t.run()
		wantClose(t.T, "mean", o.predicted.numbers("mean"), o.actual.numbers("y"), 0.01)
		atMost(t.T, "largest sd", slices.Max(o.predicted.numbers("sd")), 0.1)
	},
	"mixed-units": func(t trial) {
		o := t.run()
		o.good()
		if t.method != "dgp" {
			want := t.predict(t.cleanModel(), testFile("clean")).predicted.numbers("mean")
			floats.AddConst(1e8, want)
			wantClose(t.T, "mean", o.predicted.numbers("mean"), want, 1e-3)
		}
	},
	"far-from-data": func(t trial) {
		o := t.run()
		near, far := o.between(2, 201), o.between(202, 401)
		near.good()
		o.predicting.says("200 ", "outside")
		if t.method != "dgp" {
			atLeast(t.T, "coverage far out", far.coverage(), 0.88)
			atLeast(t.T, "median sd far out", far.medianSD(), 3*near.medianSD())
		}
	},
	"origin-grid": func(t trial) {
		o := t.run("--kernel", "arccos")
		o.good()
		wantClose(t.T, "mean at the origin", o.predicted.numbers("mean")[:1], []float64{2}, 0.3)
	},
	"column-order": func(t trial) {
		if readFile(t.T, trainFile(t.name)) != readFile(t.T, trainFile("clean")) {
			t.Fatal("the training file should be that of clean")
		}
		model := t.cleanModel()
		want := t.predict(model, testFile("clean")).predicted
		t.same(t.predict(model, testFile(t.name)).predicted, want)
		t.same(succeed(t.T, "predict", model, readSheet(t.T, testFile(t.name)).without("y").file()).sheet(), want)
	},
	"spreadsheet-export": func(t trial) {
		t.same(t.run().predicted, t.predict(t.cleanModel(), testFile("clean")).predicted)
	},
	"index-column": func(t trial) {
		o := t.run()
		o.training.says("column 1", "left out")
		o.good()
	},
	"categories": func(t trial) {
		o := t.run()
		o.training.says(`"id"`, "left out")
		o.predicting.says(`"island"`)
		o.between(2, 291).good()
	},
	"missing-values": func(t trial) {
		o := t.run()
		o.training.says("12 ", "4 rows")
		o.predicting.says("3 ")
		o.lines(func(line int) bool { return line != 12 && line != 102 && line != 202 }).good()
	},
	"bad-cell": func(t trial) {
		model := tempPath(t.T, "model.npz")
		fail(t.T, "train", trainFile(t.name), "--method", t.method, "-o", model).says(trainFile(t.name), "line 238", "x2")
		if left, err := os.ReadDir(filepath.Dir(model)); err != nil || len(left) > 0 {
			t.Errorf("the failure left %v, %v", left, err)
		}
		fail(t.T, "predict", t.cleanModel(), testFile(t.name)).says(testFile(t.name), "line 57", "x3")
	},
	"text-labels": testTextLabels,
}

func TestCases(t *testing.T) {
	folders, err := filepath.Glob(trainFile("*"))
	if err != nil || len(folders) != len(cases) {
		t.Fatalf("there are %d folders for %d cases: %v", len(folders), len(cases), err)
	}
	for name, test := range cases {
		for _, method := range []string{"dgp", "exact"} {
			t.Run(name+"/"+method, func(t *testing.T) {
				t.Parallel()
				test(trial{t, name, method})
			})
		}
	}
}

func testClean(t trial) {
	model := t.cleanModel()
	o := t.predict(model, testFile(t.name))
	o.good()
	if o.predicting.stderr != "" {
		t.Errorf("a needless notice: %s", o.predicting.stderr)
	}

	alone := o.between(100, 100)
	t.same(t.predict(model, alone.actual.file()).predicted, alone.predicted)
	slices.Reverse(o.actual.rows)
	slices.Reverse(o.predicted.rows)
	t.same(t.predict(model, o.actual.file()).predicted, o.predicted)
}

func testTextLabels(t trial) {
	if t.method != "dgp" {
		t.method = "laplace"
	}
	var flags []string
	for _, labels := range [][2]string{{"yes", "no"}, {"1", "0"}, {"1", "-1"}} {
		relabel := func(path string) string {
			return writeFile(t.T, "labels.csv", strings.NewReplacer("yes", labels[0], "no", labels[1]).Replace(readFile(t.T, path)))
		}
		model, _ := t.train(relabel(trainFile(t.name)), flags...)
		if t.method == "dgp" {
			flags = modest // once is enough for the default's search
		}
		test := relabel(testFile(t.name))
		predicted, actual := succeed(t.T, "predict", model, test).sheet(), readSheet(t.T, test).texts("y")
		chosen := predicted.texts("label")
		probability := map[string][]float64{
			labels[0]: predicted.numbers("p_" + labels[0]),
			labels[1]: predicted.numbers("p_" + labels[1]),
		}
		var wrong, loss float64
		for i, label := range actual {
			if chosen[i] != label {
				wrong++
			}
			loss -= math.Log(probability[label][i])
		}
		n := float64(len(actual))
		atMost(t.T, "error rate", wrong/n, 0.16)
		atMost(t.T, "log loss", loss/n, 0.36)
		scores := succeed(t.T, "eval", model, test, "--json").object()
		wantClose(t.T, "eval", []float64{scores["error_rate"].(float64), scores["mnll"].(float64)}, []float64{wrong / n, loss / n}, 1e-6)
	}
}

func (t trial) train(file string, flags ...string) (string, result) {
	t.Helper()
	return train(t.T, file, append([]string{"--target", "y", "--method", t.method}, flags...)...)
}

var cleanModels = map[string]*sync.Once{"dgp": {}, "exact": {}}

// cleanModel returns the model of the clean case, which many cases compare with.
func (t trial) cleanModel() string {
	t.Helper()
	command(t.T) // a skip must come before the Once
	path := filepath.Join(scratch, t.method+".npz")
	cleanModels[t.method].Do(func() { t.train(trainFile("clean"), "-o", path) })
	return path
}

func (t trial) run(flags ...string) outcome {
	t.Helper()
	model, training := t.train(trainFile(t.name), flags...)
	o := t.predict(model, testFile(t.name))
	o.training = training
	return o
}

func (t trial) predict(model, file string) outcome {
	t.Helper()
	r := succeed(t.T, "predict", model, file)
	o := outcome{predicting: r, predicted: r.sheet(), actual: readSheet(t.T, file)}
	if got := strings.Join(o.predicted.header, ","); got != "mean,sd,lower95,upper95,latent_sd" || len(o.predicted.rows) != len(o.actual.rows) {
		t.Fatalf("got %d rows of %s for %d", len(o.predicted.rows), got, len(o.actual.rows))
	}
	atLeast(t.T, "least sd", slices.Min(o.predicted.numbers("sd")), 0)
	atLeast(t.T, "least latent sd", slices.Min(o.predicted.numbers("latent_sd")), 0)
	return o
}

func (t trial) same(got, want sheet) {
	t.Helper()
	for _, name := range want.header {
		wantClose(t.T, name, got.numbers(name), want.numbers(name), 1e-5)
	}
}

// An outcome is a regression's predictions beside the test rows.
type outcome struct {
	training, predicting result
	predicted, actual    sheet
}

func (o outcome) lines(wanted func(int) bool) outcome {
	o.predicted, o.actual = o.predicted.lines(wanted), o.actual.lines(wanted)
	return o
}

func (o outcome) between(first, last int) outcome {
	return o.lines(func(line int) bool { return first <= line && line <= last })
}

func (o outcome) rmse() float64 {
	y := o.actual.numbers("y")
	return floats.Distance(o.predicted.numbers("mean"), y, 2) / math.Sqrt(float64(len(y)))
}

func (o outcome) coverage() float64 {
	y, mean, sd := o.actual.numbers("y"), o.predicted.numbers("mean"), o.predicted.numbers("sd")
	var covered float64
	for i := range y {
		if math.Abs(y[i]-mean[i]) <= 1.96*sd[i] {
			covered++
		}
	}
	return covered / float64(len(y))
}

func (o outcome) medianSD() float64 {
	sd := o.predicted.numbers("sd")
	slices.Sort(sd)
	return sd[len(sd)/2]
}

func (o outcome) good() {
	t := o.actual.t
	t.Helper()
	t.Logf("RMSE %.3f, coverage %.3f, median sd %.3f", o.rmse(), o.coverage(), o.medianSD())
	atMost(t, "RMSE", o.rmse(), 0.2)
	atLeast(t, "coverage", o.coverage(), 0.88)
	atMost(t, "median sd", o.medianSD(), 0.3)
}
