package svi

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/arcgp/arcgp/asm"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/internal/words/fault"
)

// Config holds the settings of a training run. A model's Fit replaces zero
// fields by defaults of its own; those given here are [Train]'s.
type Config struct {
	_ [0]func()

	// Batch is the number of rows in a step, over all ranks. The default is
	// 200, and a smaller table is used whole.
	Batch int

	// Steps and Time are budgets, and the run ends when either is spent. With
	// neither, it takes 10,000 steps. Only Time lets the clock affect a result.
	Steps int
	Time  time.Duration

	// LearningRate is the rate at the start: by default 0.01, or 1 for AdaDelta.
	LearningRate float64
	Schedule     Schedule  // Constant by default
	Optimizer    Optimizer // Adam by default

	// Seed fixes the order of the rows and the objective's random draws.
	Seed uint64

	// Threads bounds the goroutines at work, and never changes a result. The
	// default is GOMAXPROCS, and the most 65,536. A fitted model keeps the bound for
	// its predictions, but does not save it.
	Threads int

	// Progress is called between steps: every half percent of the run, five
	// times a second if that is more often, and at the end. Training waits for
	// it. The calls of one fit never overlap, but may come from any goroutine.
	Progress func(Progress)

	// Checkpoint, if not nil, saves the run as it goes and resumes it.
	Checkpoint *Checkpoint
}

// Progress describes a run under way.
type Progress struct {
	_ [0]func()

	Stage    string        // what is being trained
	Step     int           // steps taken
	Fraction float64       // of the budget that is nearer its end, from 0 to 1
	Loss     float64       // per row, averaged over the last hundred steps or so
	Elapsed  time.Duration // since the start, including any time before a resume
}

// A Schedule says how the learning rate changes over a run. Zero picks the default.
type Schedule int

// The schedules.
const (
	Constant Schedule = iota + 1 // stays as it starts
	Cosine                       // falls to 0 along half a cosine
	Linear                       // falls to 0 along a line
)

// String returns the schedule's name in lower case.
func (s Schedule) String() string { return words.Name(s, "default", "constant", "cosine", "linear") }

// factor returns the share of the learning rate that is left at a fraction of the run.
func (s Schedule) factor(fraction float64) float64 {
	switch s {
	case Cosine:
		return (1 + math.Cos(math.Pi*fraction)) / 2
	case Linear:
		return 1 - fraction
	default:
		return 1
	}
}

// An Optimizer is a rule that turns gradients into steps. Zero picks the default.
type Optimizer int

// The optimizers.
const (
	Adam     Optimizer = iota + 1 // β₁ = 0.9, β₂ = 0.999, ε = 1e-8
	SGD                           // the gradient times the learning rate
	AdaGrad                       // ε = 1e-8
	AdaDelta                      // ρ = 0.95, ε = 1e-6
)

// String returns the optimizer's name in lower case.
func (o Optimizer) String() string {
	return words.Name(o, "default", "adam", "sgd", "adagrad", "adadelta")
}

func (o Optimizer) valid() bool { return 0 <= o && o <= AdaDelta }

func validRate(r float64) bool { return r >= 0 && !math.IsInf(r, 1) }

// mostThreads is beyond any machine.
const mostThreads = 1 << 16

// Validate reports a setting that no run can have, or a value of ARCGP_ISA that
// cannot be used. [Train] calls it; a model may do so before it spends any time.
func (c Config) Validate() error {
	switch {
	case c.Batch < 0:
		return fmt.Errorf("the batch size %d is negative", c.Batch)
	case c.Steps < 0:
		return fmt.Errorf("the number of steps %d is negative", c.Steps)
	case c.Time < 0:
		return fmt.Errorf("the time budget %v is negative", c.Time)
	case c.Threads < 0:
		return fmt.Errorf("the number of threads %d is negative", c.Threads)
	case c.Threads > mostThreads:
		return fault.Errorf("%s is %d, and the most is %d", fault.Threads, c.Threads, mostThreads)
	case !validRate(c.LearningRate):
		return fmt.Errorf("the learning rate %v is not a positive number", c.LearningRate)
	case c.Schedule < 0 || c.Schedule > Linear:
		return fmt.Errorf("the schedule is %v", c.Schedule)
	case !c.Optimizer.valid():
		return fmt.Errorf("the optimizer is %v", c.Optimizer)
	}
	_, err := asm.ISA()
	return err
}

func (c Config) withDefaults() Config {
	if c.Steps == 0 && c.Time == 0 {
		c.Steps = 10000
	}
	if c.Optimizer == AdaDelta {
		c.LearningRate = cmp.Or(c.LearningRate, 1)
	}
	c.Batch = cmp.Or(c.Batch, 200)
	c.LearningRate = cmp.Or(c.LearningRate, 0.01)
	c.Schedule = cmp.Or(c.Schedule, Constant)
	c.Optimizer = cmp.Or(c.Optimizer, Adam)
	return c
}

// fraction returns how much of the run is done.
func (c *Config) fraction(steps int, elapsed time.Duration) (f float64) {
	if c.Steps > 0 {
		f = float64(steps) / float64(c.Steps)
	}
	if c.Time > 0 {
		f = max(f, float64(elapsed)/float64(c.Time))
	}
	return min(f, 1)
}
