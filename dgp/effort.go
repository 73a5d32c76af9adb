package dgp

import (
	"cmp"
	"math"
	"time"

	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// The preset Auto counts its effort in multiply-adds, so that without a time
// budget it never reads the clock.
const (
	defaultWork = 4e11 // the most, and about 8 s on two AVX2 cores
	leastEpochs = 4    // that the work must cover, however large the table

	// Multiply-adds that one thread does in a second, to size a fit for a time.
	assemblyPace, goPace = 2.6e10, 2e9
)

// The lengths of runs, unless the work is short.
const (
	firstEpochs, leastFirstSteps = 7, 200    // of the race's first round
	mostEpochs, leastMostSteps   = 200, 2000 // of a member

	leastGain = 0.015 // as in effort
)

// An effort is the limits within which a race goes on.
type effort struct {
	Work       float64 `json:"work"`
	FirstSteps int     `json:"first_steps"` // of each candidate; 0 if there is no choosing
	MostSteps  int     `json:"most_steps"`  // of a member

	// LeastGain is the share by which a round must lower the error, for a longer
	// one to be worth its work.
	LeastGain float64 `json:"least_gain"`
}

// newEffort returns the effort for the given candidates, of which the first is typical.
func (f *fitter) newEffort(candidates []candidate, folds int) (effort, error) {
	first := &candidates[0]
	epoch := float64(f.rows) / float64(min(first.Batch, f.rows)) // in steps
	e := effort{Work: max(defaultWork, leastEpochs*epoch*first.stepWork(f.rows)), LeastGain: leastGain}
	epochs := float64(mostEpochs)
	if f.Time > 0 {
		pace := assemblyPace
		if simd.Kernels[float32]().Name == "go" {
			pace = goPace
		}
		left := max(f.Time-time.Since(f.start), 0)
		threads := pool.Workers(f.Threads) * f.data.Ranks()
		work := []float64{pace * left.Seconds() * float64(threads)}
		if err := f.data.Broadcast(work, 0); err != nil { // ranks may differ in speed and threads
			return effort{}, err
		}
		epochs *= max(1, math.Sqrt(work[0]/e.Work))
		e.Work = work[0]
		e.LeastGain = 0
	}
	e.MostSteps = cmp.Or(f.Steps, int(min(max(epochs*epoch, leastMostSteps), math.MaxInt32)))

	var round float64 // one step of every candidate
	for i := range candidates {
		round += candidates[i].stepWork(f.rows) * float64(folds)
	}
	const firstShare, telling = 0.15, 50 // of the work; steps below which a trial says little
	affordable := firstShare * e.Work / round
	if affordable >= telling {
		wanted := max(firstEpochs*epoch, leastFirstSteps)
		e.FirstSteps = int(min(wanted, affordable, max(float64(e.MostSteps)/4, 1)))
	}
	return plan.Decide(f.plan, "effort", e)
}
