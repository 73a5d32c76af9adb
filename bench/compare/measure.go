package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A contender is one implementation of a row's work.
type contender struct {
	name  string
	start func(context.Context, *workspace) (timer, error)
}

func (c contender) named(name string) contender {
	c.name = name
	return c
}

// A timer takes samples of the seconds that one operation needs.
type timer interface {
	sample() (float64, error)
	stop()
}

const minRounds, maxRounds = 3, 25

// measure lets the contenders take turns, so that a busy spell of the machine
// hits them alike, and returns the fastest sample of each. The first round
// pays for imports and compilation, so it does not count against the budget.
func measure(ctx context.Context, w *workspace, contenders []contender, budget time.Duration) ([]float64, error) {
	var timers []timer
	defer func() {
		for _, t := range timers {
			t.stop()
		}
	}()
	for _, c := range contenders {
		t, err := c.start(ctx, w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		timers = append(timers, t)
	}
	best := slices.Repeat([]float64{math.Inf(1)}, len(timers))
	var deadline time.Time
	for round := 0; round < minRounds || round < maxRounds && time.Now().Before(deadline); round++ {
		for i, t := range timers {
			seconds, err := t.sample()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contenders[i].name, err)
			}
			best[i] = min(best[i], seconds)
		}
		if round == 0 {
			deadline = time.Now().Add(budget)
		}
	}
	return best, nil
}

// A server is a process that answers each line of its input with a sample.
type server struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Scanner
	stderr   bytes.Buffer
}

func serve(cmd *exec.Cmd) (timer, error) {
	s := &server{cmd: cmd}
	cmd.Stderr = &s.stderr
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.answers = bufio.NewScanner(answers)
	s.requests, err = cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return s, cmd.Start()
}

func (s *server) sample() (float64, error) {
	if _, err := io.WriteString(s.requests, "\n"); err != nil || !s.answers.Scan() {
		s.stop()
		return 0, fmt.Errorf("%s gave no answer (%s)\n%s", s.cmd, s.cmd.ProcessState, &s.stderr)
	}
	return strconv.ParseFloat(s.answers.Text(), 64)
}

func (s *server) stop() {
	_ = s.requests.Close()
	_ = s.cmd.Wait() // a failure that matters has shown as a missing answer
}

// A pair is two timers that run at once.
type pair [2]timer

// twice runs two copies of c side by side, and halves the slower one's time.
func twice(c contender) contender {
	return contender{c.name, func(ctx context.Context, w *workspace) (timer, error) {
		first, err := c.start(ctx, w)
		if err != nil {
			return nil, err
		}
		second, err := c.start(ctx, w)
		if err != nil {
			first.stop()
			return nil, err
		}
		return pair{first, second}, nil
	}}
}

func (p pair) sample() (float64, error) {
	var (
		seconds [2]float64
		errs    [2]error
		group   sync.WaitGroup
	)
	for i, t := range p {
		group.Go(func() { seconds[i], errs[i] = t.sample() })
	}
	group.Wait()
	return max(seconds[0], seconds[1]) / 2, errors.Join(errs[:]...)
}

func (p pair) stop() {
	p[0].stop()
	p[1].stop()
}

// A rerun is a Go benchmark that is started anew for each sample.
type rerun func() *exec.Cmd

func (r rerun) sample() (float64, error) {
	cmd := r()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return parseBenchmark(string(output))
}

func (rerun) stop() {}

// parseBenchmark returns the seconds per operation of the one benchmark in output.
func parseBenchmark(output string) (float64, error) {
	if n := strings.Count(output, " ns/op"); n != 1 {
		return 0, fmt.Errorf("%d benchmarks have that name, want 1", n)
	}
	fields := strings.Fields(output)
	ns, err := strconv.ParseFloat(fields[slices.Index(fields, "ns/op")-1], 64)
	return ns / 1e9, err
}
