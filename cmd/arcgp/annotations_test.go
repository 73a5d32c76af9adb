package main

import (
	"math"
	"testing"
)

func TestExperimentLoop(t *testing.T) {
	runs := func(from, n int) string {
		return generate(t, "dose,w,s,yield", n, func(i int) []any {
			dose := math.Pow(1.5, float64(from+i))
			return []any{dose, 1 + i%2, 0.1, 3 + math.Sin(math.Log(dose))}
		}).file()
	}
	first, _ := train(t, runs(0, 12), "--method", "exact", "--log", "dose", "--weight", "w", "--noise-sd", "s")
	model, _ := train(t, runs(12, 3), "--continue", first)
	info := succeed(t, "info", model, "--json").object()
	if info["rows"] != 15.0 {
		t.Errorf("the model has seen %v rows", info["rows"])
	}
	wantKeys(t, info["parameters"].([]any)[0], "name", "value", "fixed")

	test := runs(3, 11)
	got := succeed(t, "predict", model, test, "--quantiles", "0.025", "--quantiles", "0.5", "--above", "0", "--draws", "1", "--gradient").sheet()
	wantClose(t, "q0.025", got.numbers("q0.025"), got.numbers("lower95"), 1e-9)
	wantClose(t, "q0.5", got.numbers("q0.5"), got.numbers("mean"), 1e-9)
	wantClose(t, "draw", got.numbers("draw_1"), got.numbers("mean"), 0.3)
	atLeast(t, "p_above", got.numbers("p_above")[0], 0.999)
	atMost(t, "CRPS", succeed(t, "eval", model, test, "--weight", "w", "--json").object()["crps"].(float64), 0.1)

	wantPhrases(t, finish(t, command(t, "predict", model, test, "--quantiles", "0.5,1"), 2).stderr, `"1" does not lie between`)
	wantPhrases(t, finish(t, command(t, "train", test, "--method", "exact", "--group", "w"), 2).stderr, "--group does not apply")
	wantPhrases(t, fail(t, "train", test, "--continue", model, "--lr", "0.1").stderr, "--lr does not apply")
}

func TestKrigingSaysWhatItLearned(t *testing.T) {
	t.Parallel()
	file := generate(t, "east,north,s,depth", 25, func(i int) []any {
		east, north := float64(i%5)+0.5, float64(i/5)+0.5
		return []any{east, north, 0.1, math.Sin(east/2) + math.Cos(north/2)}
	}).file()
	kriging := []string{"train", file, "--method", "exact", "--kernel", "rbf(east, north, ard=off, length=3)"}
	succeed(t, append(kriging, "--noise-sd", "s")...).prints("rbf.length     3 (fixed)\nnoise sd ", "beyond each row's known noise")
	fail(t, append(kriging, "--noise-sd", "0.1")...).says("add a column that holds it")
}
