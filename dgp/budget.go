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
	mixedStyles                = 3 // picks of a candidate, and so members for each fold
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
func (f *fitter) newBudget(candidates []recipe) (budget, error) {
	first := &candidates[0]
	epoch := float64(f.rows) / float64(min(first.Batch, f.rows)) // in steps
	work := []float64{max(defaultWork, leastEpochs*epoch*first.stepWork(f.rows))}
	if f.Time > 0 {
		pace := assemblyPace
		if simd.Kernels[float32]().Name == "go" {
			pace = goPace
		}
		work[0] = pace * f.Time.Seconds() * float64(pool.Workers(f.Threads)*f.data.Ranks())
	}
	if err := f.data.Broadcast(work, 0); err != nil { // ranks may differ in speed and threads
		return budget{}, err
	}
	b := budget{work: work[0], rows: f.rows, folds: min(max(6, int(math.Sqrt(float64(f.rows))/8), f.rows/mostHeldOut), f.rows)}
	foldRows := f.rows / b.folds
	b.used = min(b.folds, 1+(wantedHeldOut-1)/foldRows)

	var round float64 // one step of every candidate
	for i := range candidates {
		round += candidates[i].stepWork(f.rows)
	}
	share := selectionShare
	if members := float64(f.config.Ensemble); members > 0 { // a small ensemble leaves work to spare
		share = max(share, 1-members*float64(first.Steps)*round/float64(len(candidates))/b.work)
	}
	full := float64(first.Steps) * trialLength
	steps := func() float64 { return min(full, share*b.work/(round*float64(b.used))) }
	for steps() < float64(first.Steps)/3 && (b.used-1)*foldRows >= leastPooled {
		b.used--
	}
	if len(candidates) > 1 && steps() >= min(full, max(500, min(20*epoch, 5000))) {
		b.trialSteps, b.trialWork = int(steps()), steps()*round*float64(b.used)
	}
	return b, nil
}

// final returns the number of members, and the steps of each, that the rest of
// the work buys for the picked recipes. Settings in c stand.
func (b *budget) final(picks []recipe, c *Config) (members, steps int) {
	affordable := 0.0 // steps, over all members
	for i := range picks {
		affordable += picks[i].stepWork(b.rows) / float64(len(picks))
	}
	affordable = (b.work - b.trialWork) / affordable
	wanted := float64(picks[0].Steps)
	members = int(min(affordable/wanted, float64(min(mostMembers, 2*mixedStyles*b.used))))
	if c.Training.Steps == 0 { // a few members are worth shorter runs
		members = max(members, int(min(affordable/min(wanted/5, 30_000), 4)))
	}
	members = cmp.Or(c.Ensemble, max(1, members&^1))
	return members, cmp.Or(c.Training.Steps, int(max(min(wanted, affordable/float64(members)), 200)))
}
