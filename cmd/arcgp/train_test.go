package main

import (
	"fmt"
	"image/png"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func wantKeys(t *testing.T, object any, keys ...string) {
	t.Helper()
	wantPhrases(t, " "+strings.Join(slices.Sorted(maps.Keys(object.(map[string]any))), " ")+" ", keys...)
}

func TestDemo(t *testing.T) {
	t.Parallel()
	picture := tempPath(t, "demo.png")
	cmd := command(t, "demo", "--json", "--plot", picture)
	cmd.Dir = t.TempDir()
	scores := finish(t, cmd, 0).says("I-Cheng Yeh", "CC BY 4.0", "not saved").object()
	atMost(t, "RMSE on concrete", scores["rmse"].(float64), 6.5)
	_, err := png.Decode(strings.NewReader(readFile(t, picture)))
	must(t, err)
}

func TestTrainPredictAndEvalAgree(t *testing.T) {
	t.Parallel()
	model, r := train(t, trainFile("clean"), append(quick, "--test", testFile("clean"), "--json", "--threads", "3")...)
	trained := r.says("400 rows of 3 inputs", "step ", "saved the model").object()
	wantKeys(t, trained, " train_seconds ", " isa ")
	if ranks := trained["rank_rows"].([]any); trained["steps"] != 200.0 || trained["threads"] != 3.0 || len(ranks) != 1 || ranks[0] != 400.0 {
		t.Errorf("wrong record of training: %v", trained)
	}
	if strings.ContainsAny(r.stderr, "\r\x1b") {
		t.Errorf("progress is not plain lines: %q", r.stderr)
	}

	scores := succeed(t, "eval", model, testFile("clean"), "--json").object()
	for _, key := range []string{"rows", "rmse", "mnll", "coverage95", "crps"} {
		if scores[key] == nil || scores[key] != trained[key] || len(scores) != 5 {
			t.Errorf("%s: eval gives %v, and train %v", key, scores, trained)
		}
	}
	output := tempPath(t, "out.csv")
	cmd := command(t, "predict", "-o", output, model, "-", "--keep", "y")
	cmd.Stdin = strings.NewReader(readFile(t, testFile("clean")))
	finish(t, cmd, 0)
	o := outcome{predicted: readSheet(t, output), actual: readSheet(t, output)}
	wantClose(t, "RMSE", []float64{o.rmse()}, []float64{scores["rmse"].(float64)}, 1e-12)
}

func TestSeedFixesTheFile(t *testing.T) {
	t.Parallel()
	all := readSheet(t, trainFile("clean"))
	head, tail := all.lines(func(line int) bool { return line < 100 }), all.lines(func(line int) bool { return line >= 100 })
	model, _ := train(t, trainFile("clean"), append(quick, "--threads", "1")...)
	want := readFile(t, model)
	if r := succeed(t, append([]string{"train", head.file(), tail.file(), "--threads", "4", "-o", "-"}, quick...)...); r.stdout != want {
		t.Error("the same rows in two files, on more threads, give another model")
	}
}

// Every flag that shapes a fit must reach it.
func TestFlagsChangeTheModel(t *testing.T) {
	t.Parallel()
	predict := func(flags string) string {
		const base = "--preset paper --freeze-omega 5 --freeze-theta 10 --steps 20 --features 8 --batch 20 "
		model, _ := train(t, trainFile("clean"), strings.Fields(base+flags)...)
		return succeed(t, "predict", model, testFile("clean")).stdout
	}
	seen := map[string]string{predict(""): "no flag"}
	for _, flags := range []string{
		"--seed 1", "--steps 21", "--batch 21", "--lr 0.02", "--optimizer adagrad", "--schedule linear",
		"--kernel rbf", "--likelihood student-t", "--hidden none", "--hidden 2,2", "--features 9", "--ensemble 2", "--samples 3",
		"--omega prior", "--omega resampled", "--freeze-omega 0", "--freeze-theta 0", "--ard off",
		"--bias on", "--feed-forward on", "--local-reparam off", "--ignore x3",
	} {
		got := predict(flags)
		if other, ok := seen[got]; ok {
			t.Errorf("%s gives the same predictions as %s", flags, other)
		}
		seen[got] = flags
	}
}

// waves has two targets: a depends on x1, and b on x2, with ten times a's noise.
func waves(t *testing.T, rows int, seed uint64) sheet {
	random := rand.New(rand.NewPCG(seed, 0))
	return generate(t, "noise,x1,x2,a,b", rows, func(int) []any {
		x1, x2 := 4*random.Float64()-2, 4*random.Float64()-2
		return []any{random.Float64(), x1, x2, math.Sin(2*x1) + 0.05*random.NormFloat64(), 3*x2 + 0.5*random.NormFloat64()}
	})
}

func TestSeveralTargets(t *testing.T) {
	t.Parallel()
	test := waves(t, 100, 2).file()
	model, r := train(t, waves(t, 400, 1).file(), append(modest, "--target", "a,B", "--test", test)...)
	r.prints("linear baseline, held out, a", "model, held out, a", "model, held out, b", "test, a", "test, b")
	for _, key := range []string{"held_out", "baseline"} {
		wantKeys(t, succeed(t, "info", model, "--json").object()[key].(map[string]any)["targets"], "a", "b")
	}
	p := succeed(t, "predict", model, test).sheet()
	atLeast(t, "ratio of the sds", stat.Mean(p.numbers("b_sd"), nil)/stat.Mean(p.numbers("a_sd"), nil), 3)
	targets := succeed(t, "eval", model, test, "--json").object()["targets"].(map[string]any)
	atMost(t, "RMSE of a", targets["a"].(map[string]any)["rmse"].(float64), 0.15)
	atMost(t, "RMSE of b", targets["b"].(map[string]any)["rmse"].(float64), 0.7)

	info := succeed(t, "info", model).prints("relevance", "400 rows").stdout
	if lines := strings.Split(strings.TrimSpace(info), "\n"); !strings.HasPrefix(lines[len(lines)-1], "noise ") {
		t.Errorf("noise is not the least relevant:\n%s", info)
	}
}

func TestContinue(t *testing.T) {
	t.Parallel()
	test := waves(t, 200, 2).file()
	model, before := train(t, waves(t, 25, 1).file(), append(modest, "--target", "a", "--ignore", "b", "--test", test, "--json")...)
	after := succeed(t, "train", waves(t, 400, 3).file(), "--continue", model, "-o", model, "--test", test, "--json")
	atMost(t, "RMSE after more rows", after.object()["rmse"].(float64), 0.8*before.object()["rmse"].(float64))
}

func TestDrawsAndGradient(t *testing.T) {
	t.Parallel()
	const h = 0.01
	model := trial{t, "clean", "dgp"}.cleanModel()
	points := generate(t, "x1,x2,x3", 3, func(i int) []any { return []any{0.5, 1, float64(i-1) * h} })
	p := succeed(t, "predict", model, points.file(), "--draws", "200", "--gradient").sheet()
	mean := p.numbers("mean")
	wantClose(t, "slope", p.numbers("d_mean/d_x3")[1:2], []float64{(mean[2] - mean[0]) / (2 * h)}, 0.02)

	var draws []float64
	for _, name := range p.header {
		if strings.HasPrefix(name, "draw_") {
			draws = append(draws, p.numbers(name)[1])
		}
	}
	sd := p.numbers("latent_sd")[1]
	wantClose(t, "moments of the draws", []float64{stat.Mean(draws, nil), stat.StdDev(draws, nil)}, []float64{mean[1], sd}, 0.3*sd)

	alone := points.lines(func(line int) bool { return line == 3 }).file()
	wantClose(t, "a draw at one row", succeed(t, "predict", model, alone, "--draws", "1").sheet().numbers("draw_1"), draws[:1], 1e-5)
	if other := succeed(t, "predict", model, alone, "--draws", "1", "--seed", "1").sheet().numbers("draw_1"); other[0] == draws[0] {
		t.Error("--seed changes nothing")
	}
}

func TestOutside(t *testing.T) {
	t.Parallel()
	rows := generate(t, "x1,x2,x3", 2, func(i int) []any { return []any{0.5, 1, 100 * i} })
	p := succeed(t, "predict", trial{t, "clean", "dgp"}.cleanModel(), rows.file(), "--outside").sheet()
	wantClose(t, "outside", p.numbers("outside"), []float64{0, 1}, 0)
}

func TestPlots(t *testing.T) {
	t.Parallel()
	picture := tempPath(t, "plot.svg")
	dated := generate(t, "day,y", 28, func(i int) []any { return []any{fmt.Sprintf("2024-02-%02d", i+1), math.Sin(float64(i) / 4)} })
	train(t, dated.file(), append(quick, "--plot", picture)...)
	wantPhrases(t, readFile(t, picture), "on training rows", "Learning curve", "Fit and 95% band", ">2024-02-14<", "predicted y", "Calibration")

	model, _ := train(t, trainFile("text-labels"), quick...)
	succeed(t, "eval", model, testFile("text-labels"), "--plot", picture).prints("error rate")
	wantPhrases(t, readFile(t, picture), "Confusion matrix", ">yes<", "Calibration")
}

func TestUserTextStaysText(t *testing.T) {
	t.Parallel()
	labels := []string{"<b>&\u009b", "=1+\u202e"}
	file := generate(t, "x\x07\u202e,<y>\x1b]0", 40, func(i int) []any { return []any{math.Sin(float64(i)), labels[i%2]} }).file()
	picture := tempPath(t, "plot.svg")
	model, trained := train(t, file, append(quick, "--test", file, "--plot", picture)...)
	predicted := succeed(t, "predict", model, file).stdout
	for _, text := range []string{trained.stdout, trained.stderr, succeed(t, "info", model).stdout, readFile(t, picture), fail(t, "info", "no\x07file").stderr} {
		if strings.ContainsAny(text, "\x07\x1b\u009b\u202e") {
			t.Errorf("control characters in %.2000q", text)
		}
	}
	if strings.Contains(readFile(t, picture), "<b>") || strings.Contains(predicted, "\n=") {
		t.Error("a label became markup or a formula")
	}
}

func TestParquet(t *testing.T) {
	t.Parallel()
	file := filepath.Join("..", "..", "tabular", "parquet", "testdata", "types.parquet")
	_, r := train(t, file, quick...)
	r.says(`to predict "pos.x"`)
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	cmd := command(t, "info", "--json")
	cmd.Env = append(os.Environ(), "ARCGP_ISA=go")
	if info := finish(t, cmd, 0).object(); info["isa"] != "go" {
		t.Errorf("got %v", info)
	}
	for variable, want := range map[string]string{"ARCGP_ISA=mmx": "ARCGP_ISA", "OMPI_COMM_WORLD_SIZE=2": "-tags mpi"} {
		cmd = command(t, "demo")
		cmd.Env = append(os.Environ(), variable)
		finish(t, cmd, exitFailure).says(want)
	}
}
