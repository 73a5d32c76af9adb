package rows

import (
	"math"
	"slices"
	"time"

	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/internal/words/fault"
)

const (
	// LeastCap is the least memory that a process can keep to. A smaller cap on a table
	// streams its rows in smaller pieces, and models are sized as they are for this one.
	LeastCap = 64 << 20

	// Overtime is how long after its time budget a fit may work on a first usable model.
	Overtime = time.Second

	// Work is counted in multiply-adds. Defaults are sized for usualRate a second, so that
	// they do not depend on the machine. A refusal assumes peakRate on every thread.
	usualRate = 1e10
	peakRate  = 6e10

	// A time budget should hold wantedSteps, but a step of briefStep suits any.
	wantedSteps = 50
	briefStep   = 3e8
)

// A Cost is what fitting a model takes.
type Cost struct {
	Bytes float64 // at the peak, beside the table
	Step  float64 // the work of a step of training
	Least float64 // the work without which there is no model
}

// An Allowance is the memory and the time that a [Budget] leaves for a model. What the user
// left open is chosen to suit it, and only what the user fixed can be refused. The zero
// value allows anything.
type Allowance struct {
	limit int64   // on the model's bytes
	table float64 // bytes of the rows that count toward limit
	room  float64 // bytes for which defaults are sized

	time    time.Duration
	threads int
}

// Allowance returns that of a model with a cap in bytes and a time budget of its own,
// either of which may be 0. Its defaults suit the cap of the table too. Ranks with the same
// settings size their models alike.
func (s *Source) Allowance(own int64, budget time.Duration, threads int) Allowance {
	a := Allowance{limit: s.budget.ModelCap(own), time: budget, threads: min(pool.Workers(threads), pool.Workers(0))}
	held := s.heldBytes()
	if own >= max(s.leastCap, LeastCap) {
		// The peak may pass the cap by a little, of which the runtime needs half.
		a.table = max(0, held-float64(own)/8)
	}
	target := max(s.leastCap, LeastCap)
	if own > 0 {
		target = min(target, own)
	}
	// The collector needs some slack, or it would never rest.
	a.room = max(0.75*float64(target)-held, float64(target)/4)
	return a
}

// heldBytes estimates the memory of a rank's rows and of one encoding of them.
func (s *Source) heldBytes() float64 {
	if s.Streamed() {
		return float64(s.leastCap) / 8
	}
	return 16 * float64(slices.Max(s.counts)) * float64(s.rowValues+s.targets)
}

// Unsized returns a with the same refusals, but suited by any cost.
func (a Allowance) Unsized() Allowance {
	a.room = 0
	return a
}

// Room returns the bytes for which defaults are sized.
func (a Allowance) Room() float64 {
	if a.room == 0 {
		return math.Inf(1)
	}
	return a.room
}

// Excess returns the factor by which a default of that cost is too large. Up to 1 it suits.
func (a Allowance) Excess(c Cost) float64 {
	excess := c.Bytes / a.Room()
	if a.time > 0 && a.room > 0 {
		excess = max(excess, c.Step/max(usualRate*a.time.Seconds()/wantedSteps, briefStep))
	}
	return excess
}

// Affords reports whether an ordinary machine would have a model of that cost in time.
func (a Allowance) Affords(c Cost) bool {
	return a.time == 0 || c.Least <= usualRate*(a.time.Seconds()+Overtime.Seconds())
}

// Refusal returns nil, or a [fault.BudgetError] if the cost is out of reach.
func (a Allowance) Refusal(c Cost) error {
	if need := c.Bytes + a.table; a.limit > 0 && need > float64(a.limit) {
		return fault.OverMemory(need, a.limit, "it needs about %s of memory (%s), and the limit is %s",
			words.Bytes(need), fault.Memory, words.Bytes(float64(a.limit)))
	}
	seconds := min(c.Least/peakRate/float64(max(a.threads, 1)), 1e9)
	if a.time > 0 && seconds > a.time.Seconds()+Overtime.Seconds() {
		need := time.Duration(seconds * float64(time.Second)).Round(100 * time.Millisecond)
		return fault.OverTime(need, a.time, "one factorisation takes at least %v, and %s is %v", need, fault.Time, a.time)
	}
	return nil
}

// SampleValues bounds a sample of rows from which a fit starts, so that the work on it
// is brief however wide the table is.
const SampleValues = 1 << 21

// SampleRows returns how many of the wanted rows a sample may have, if the work on it
// takes so many copies of it.
func (a Allowance) SampleRows(wanted, width, copies int) int {
	const fewest = 16
	if a.room == 0 {
		return wanted
	}
	values := min(SampleValues, a.room/8/float64(copies))
	return min(wanted, max(int(values)/width, fewest))
}
