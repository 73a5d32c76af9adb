package dgp

import (
	"cmp"
	"math"

	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// The preset Auto counts its effort in multiply-adds, so that without a time
// budget it never reads the clock.
const (
	defaultWork = 6.5e11 // about 12 s on two AVX2 cores
	leastEpochs = 4      // that the work must cover, however large the table

	// Multiply-adds that one thread does in a second, to size a model for a time.
	assemblyPace, goPace = 2.6e10, 2e9

	selectionShare = 0.35 // the most of the work that goes on choosing
	trialLength    = 0.67 // of a member's, at most
	trainingShare  = 0.93 // of a time budget; the rest calibrates and reports
)

// Bounds on a fit.
const (
	wantedHeldOut, leastPooled = 1500, 500 // rows, over all the folds in use
	mostMembers                = 12
	mixedCandidates            = 3 // chosen, with repeats, and so members for each fold
)

// A budget shares out the work of the preset Auto.
type budget struct {
	work float64
	rows int

	folds, used int // the rows are dealt into folds, and this many are held out in turn
	trialSteps  int // for each candidate on each fold; 0 if there is no choosing
	trialWork   float64
}

// newBudget plans for the given candidates, of which the first is typical.
func (f *fitter) newBudget(candidates []candidate) (budget, error) {
	first := &candidates[0]
	epoch := float64(f.rows) / float64(min(first.Batch, f.rows)) // in steps
	work, err := f.totalWork(leastEpochs * epoch * first.stepWork(f.rows))
	if err != nil {
		return budget{}, err
	}
	b := budget{work: work, rows: f.rows}
	b.folds = max(6, int(math.Sqrt(float64(f.rows))/8), f.rows/mostHeldOut)
	b.folds = min(b.folds, f.rows)
	foldRows := f.rows / b.folds
	b.used = min(b.folds, 1+(wantedHeldOut-1)/foldRows)

	var round float64 // one step of every candidate
	for i := range candidates {
		round += candidates[i].stepWork(f.rows)
	}
	share := selectionShare
	if f.config.Ensemble > 0 { // a small ensemble leaves work to spare
		finalWork := float64(f.config.Ensemble) * float64(first.Steps) * round / float64(len(candidates))
		share = max(share, 1-finalWork/b.work)
	}
	full := float64(first.Steps) * trialLength
	steps := func() float64 { return min(full, share*b.work/(round*float64(b.used))) }
	for steps() < float64(first.Steps)/3 && (b.used-1)*foldRows >= leastPooled {
		b.used--
	}
	telling := max(500, min(20*epoch, 5000)) // the steps below which a trial says little
	if len(candidates) > 1 && steps() >= min(full, telling) {
		b.trialSteps = int(steps())
		b.trialWork = steps() * round * float64(b.used)
	}
	return b, nil
}

// totalWork returns the work of the whole fit. Without a time budget it is no
// less than least.
func (f *fitter) totalWork(least float64) (float64, error) {
	work := []float64{max(defaultWork, least)}
	if f.Time > 0 {
		pace := assemblyPace
		if simd.Kernels[float32]().Name == "go" {
			pace = goPace
		}
		work[0] = pace * f.Time.Seconds() * float64(pool.Workers(f.Threads)*f.data.Ranks())
	}
	err := f.data.Broadcast(work, 0) // ranks may differ in speed and threads
	return work[0], err
}

// trialShare returns the trials' share of all training, should the given candidates be chosen.
func (b *budget) trialShare(chosen []candidate, c *Config) float64 {
	members, steps := b.final(chosen, c)
	finalWork := float64(members) * float64(steps) * chosen[0].stepWork(b.rows)
	return b.trialWork / (b.trialWork + finalWork)
}

// final returns the number of members, and the steps of each, that the rest of
// the work buys for the chosen candidates. Settings in c stand.
func (b *budget) final(chosen []candidate, c *Config) (members, steps int) {
	var stepWork float64
	for i := range chosen {
		stepWork += chosen[i].stepWork(b.rows) / float64(len(chosen))
	}
	affordable := (b.work - b.trialWork) / stepWork // steps, over all members
	wanted := float64(chosen[0].Steps)
	most := min(mostMembers, 2*mixedCandidates*b.used)
	members = int(min(affordable/wanted, float64(most)))
	if c.Training.Steps == 0 { // a few members are worth shorter runs
		shortest := min(wanted/5, 30_000)
		members = max(members, int(min(affordable/shortest, 4)))
	}
	members = cmp.Or(c.Ensemble, max(1, members/2*2))
	steps = int(max(min(wanted, affordable/float64(members)), 200))
	return members, cmp.Or(c.Training.Steps, steps)
}
