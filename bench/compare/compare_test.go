package main

import (
	"context"
	"slices"
	"strings"
	"testing"
)

func TestRowsHaveDistinctNames(t *testing.T) {
	seen := map[string]bool{}
	for _, table := range tables() {
		for _, r := range table.rows {
			if seen[r.name] {
				t.Errorf("%s occurs twice", r.name)
			}
			seen[r.name] = true
		}
	}
}

func TestTheFastestPeerSetsTheRatio(t *testing.T) {
	r := row{name: "work", target: 2, peers: []contender{{name: "A"}, {name: "B"}, {name: "A"}}}
	const want = "| work | 1 ms | A 1.5 ms, B 2 s | 1.50× | 2×, **missed** |"
	if got, _ := r.format(0.001, []float64{0.004, 2, 0.0015}); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// A script is a timer that gives set samples and logs its turns.
type script struct {
	name    string
	samples []float64
	log     *strings.Builder
}

func (s *script) sample() (seconds float64, err error) {
	s.log.WriteString(s.name)
	seconds, s.samples = s.samples[0], s.samples[1:]
	return seconds, nil
}

func (s *script) stop() { s.log.WriteString(".") }

func TestContendersTakeTurns(t *testing.T) {
	var log strings.Builder
	scripted := func(name string, samples ...float64) contender {
		return contender{name, func(context.Context, *workspace) (timer, error) { return &script{name, samples, &log}, nil }}
	}
	best, err := measure(t.Context(), nil, []contender{scripted("a", 3, 1, 2), scripted("b", 6, 5, 4)}, 0)
	if err != nil || !slices.Equal(best, []float64{1, 4}) || log.String() != "ababab.." {
		t.Errorf("best %v, turns %s, error %v", best, &log, err)
	}
}

func TestParseBenchmark(t *testing.T) {
	const line = "BenchmarkStep/a/threads=1 \t 100\t 2500 ns/op\t 0 B/op\n"
	if seconds, err := parseBenchmark("goos: linux\n" + line + "PASS\n"); seconds != 2.5e-6 || err != nil {
		t.Errorf("%v seconds, error %v", seconds, err)
	}
	for _, output := range []string{"PASS\n", line + line} {
		if _, err := parseBenchmark(output); err == nil {
			t.Errorf("no error for %q", output)
		}
	}
}
