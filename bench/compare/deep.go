package main

import (
	"fmt"

	"github.com/arcgp/arcgp/asm"
)

// A step is a shape of dgp's BenchmarkStep, with the peers' flags for the same model.
type step struct {
	name   string
	target float64
	torch  bool // time PyTorch too
	flags  []any
}

const (
	paperData = "--synthetic=10000,9,0"
	mnistData = "--synthetic=10000,784,10"
)

var (
	targetSteps = []step{
		{"paper-arccos", paperTarget(), true, []any{paperData, "--block=500"}},
		{"paper-rbf", paperTarget(), false, []any{paperData, "--block=300", "--kernel=rbf"}},
		{"paper-mc10", paperTarget(), false, []any{paperData, "--block=150", "--mc=10"}},
		{"mnist", 1.2, true, []any{mnistData, "--block=4", "--hidden=50", "--features=500", "--batch=1000"}},
	}
	neighbouringSteps = []step{
		{"default", 0, false, []any{paperData, "--block=500", "--tuned"}},
		{"odd", 0, false, []any{"--synthetic=10000,13,0", "--block=300", "--hidden=5", "--features=77", "--batch=173"}},
		{"deep", 0, false, []any{"--synthetic=10000,14,2", "--block=100", "--layers=3", "--hidden=8", "--features=128", "--tuned"}},
		{"medium", 3, false, []any{"--synthetic=10000,57,2", "--block=50", "--hidden=20", "--features=256", "--batch=500"}},
	}
)

// paperTarget is for the paper's three steps. Wider vectors gain arcgp more than JAX.
func paperTarget() float64 {
	if isa, _ := asm.ISA(); isa == "avx512" {
		return 5
	}
	return 4
}

func deepTables() []table {
	return []table{
		{title: "Training step", rows: stepRows("step/", targetSteps)},
		{title: "Training step, the default model and neighbouring shapes", rows: stepRows("step-near/", neighbouringSteps)},
		{title: "Training step on two threads", rows: []row{threadsRow("paper-arccos", 0), threadsRow("mnist", 1.75)}},
		{title: "Prediction", rows: []row{predictRow("paper", 1), predictRow("paper", 1000), predictRow("default", 1), predictRow("default", 1000)}},
	}
}

func ourStep(name string, threads int) contender {
	return goBenchmark("dgp", fmt.Sprintf("BenchmarkStep/%s/threads=%d", name, threads), threads)
}

func stepRows(group string, steps []step) (rows []row) {
	for _, s := range steps {
		flags := append([]any{"--serve", "--freeze-omega=0", "--freeze-theta=0", "--steps=1000000"}, s.flags...)
		r := row{name: group + s.name, target: s.target, ours: ourStep(s.name, 1), peers: []contender{python("JAX", "dgp_jax.py", flags...)}}
		if s.torch {
			r.peers = append(r.peers, python("PyTorch", "dgp_torch.py", append(flags, "--block=5")...))
		}
		rows = append(rows, r)
	}
	return rows
}

func threadsRow(name string, target float64) row {
	return row{name: "step-threads/" + name, target: target, ours: ourStep(name, 2), peers: []contender{ourStep(name, 1).named("one thread")}}
}

func predictRow(preset string, n int) row {
	name := fmt.Sprint(preset, "/rows=", n)
	return row{name: "predict/" + name, items: float64(n), ours: goBenchmark("dgp", "BenchmarkPredict/"+name, 1)}
}
