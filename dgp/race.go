package dgp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/data/plan"
)

// A race finds the candidates, the model of the noise and the length of training
// that do best on held-out rows. Each round trains its entries afresh, and growth
// times as long as the last. The losers drop out, and the race ends when the
// held-out loss has stopped falling.
type race struct {
	*fitter
	effort
	candidates []candidate
	noises     []candidate // the first candidate with each model of the noise

	folds       []*fold // of the members
	compared    int     // the first of those, on which entries are compared
	memberLimit int     // that there is room for
	spent       float64 // work
	results     []result
}

// An entry is a candidate with a model of the noise, by their indices, and its steps.
type entry struct {
	Candidate int `json:"candidate"`
	Noise     int `json:"noise"`
	Steps     int `json:"steps"`
}

// A result is an entry's runs, one for each fold that is compared, and their held-out loss.
type result struct {
	entry
	runs []*run
	loss float64
}

const growth = 3

// raceJudge is quick, and charges a model for needing much calibration.
var raceJudge = judge{draws: 8, search: ensemble.Rough, total: func(l loss) float64 { return l.density + l.penalty + l.accuracy }}

// A cut says which candidates of a round go on: at most so many, whose error is
// within a share of the best's. A short run says less, so the first cut is wider.
type cut struct {
	most   int
	margin float64
}

var (
	firstCut  = cut{most: 3, margin: 0.2}
	laterCut  = cut{most: 2, margin: 0.06}
	memberCut = cut{most: 3, margin: 0.07}
)

// run returns the members, or after an interruption the best runs so far.
func (r *race) run(ctx context.Context) ([]*run, error) {
	var last []result
	for round := 1; ; round++ {
		name := fmt.Sprint("choosing, round ", round)
		entries, err := plan.Decide(r.plan, name, r.entries(round, last))
		if err != nil {
			return nil, err
		}
		if len(entries) == 0 {
			return r.trainMembers(ctx, last)
		}
		last, err = r.round(ctx, name, entries)
		switch {
		case err == nil && !r.outOfTime():
			continue
		case len(r.results) > 0:
			return r.best().runs, err
		case len(last) > 0:
			return last[0].runs, err
		}
		return nil, err
	}
}

// outOfTime reports whether the race must make do with the runs that it has. Ranks go on,
// since their clocks may disagree.
func (r *race) outOfTime() bool { return r.late() && r.data.Ranks() == 1 }

// candidateOf returns what an entry trains.
func (r *race) candidateOf(e entry) candidate {
	noise := r.noises[e.Noise]
	return r.candidates[e.Candidate].withNoise(noise.Likelihood, noise.view)
}

func (r *race) valid(e entry) bool {
	return 0 <= e.Candidate && e.Candidate < len(r.candidates) && 0 <= e.Noise && e.Noise < len(r.noises) && e.Steps > 0
}

// workOf returns the work of one run of each entry.
func (r *race) workOf(entries ...entry) (work float64) {
	for _, e := range entries {
		c := r.candidateOf(e)
		work += c.stepWork(r.rows) * float64(e.Steps)
	}
	return work
}

// round trains the entries and returns their results, the best first. After an
// interruption they are in the order given.
func (r *race) round(ctx context.Context, name string, entries []entry) ([]result, error) {
	results := make([]result, len(entries))
	mixtures := make([][]*run, len(entries))
	for i, e := range entries {
		if !r.valid(e) {
			return nil, plan.ErrDamaged
		}
		for _, f := range r.folds[:r.compared] {
			mixtures[i] = append(mixtures[i], newRun(r.candidateOf(e), f, e.Steps))
		}
		results[i] = result{entry: e, runs: mixtures[i]}
	}
	work := r.workOf(entries...) * float64(r.compared)
	share := min(work/max(r.Work-r.spent, 1), 0.5) // of what is left
	r.spent += work
	if err := r.stage(ctx, name, share*(trainingShare-r.done), slices.Concat(mixtures...)); err != nil {
		return results, err
	}
	losses, err := r.heldOutLosses(ctx, r.data, mixtures, raceJudge)
	if err != nil {
		return results, err
	}
	for i, loss := range losses {
		results[i].loss = loss
	}
	slices.SortStableFunc(results, byLoss)
	r.results = append(r.results, results...)
	return results, nil
}

func byLoss(a, b result) int { return cmp.Compare(a.loss, b.loss) }

// best returns the best result of any round.
func (r *race) best() result { return slices.MinFunc(r.results, byLoss) }

// gain returns about the share by which the error falls from one result to another.
func (r *race) gain(from, to result) float64 {
	if r.classes != nil {
		const negligible = 1e-3 // nats
		return math.Log((from.loss + negligible) / (to.loss + negligible))
	}
	return (from.loss - to.loss) / (1 + ensemble.ErrorWeight) / float64(r.problem.Targets)
}

// progress returns the gain of the last round over all before it. After the first
// it is that of the best candidate over the third: where all do alike, the noise
// is all that is left.
func (r *race) progress(last []result) float64 {
	earlier := r.results[:len(r.results)-len(last)]
	if len(earlier) > 0 {
		return r.gain(slices.MinFunc(earlier, byLoss), last[0])
	}
	plain := slices.DeleteFunc(slices.Clone(last), func(x result) bool { return x.Noise != 0 })
	if len(plain) < 3 {
		return math.Inf(1)
	}
	return 1.5 * r.gain(plain[2], plain[0])
}

// entries returns those of a round, given the results of the last, or none if the
// race is over.
func (r *race) entries(round int, last []result) (entries []entry) {
	switch {
	case r.FirstSteps == 0:
		return nil
	case round == 1: // each candidate, and each model of the noise on the first
		for c := range r.candidates {
			entries = append(entries, entry{Candidate: c, Steps: r.FirstSteps})
		}
		for n := 1; n < len(r.noises); n++ {
			entries = append(entries, entry{Noise: n, Steps: r.FirstSteps})
		}
		return entries
	case r.progress(last) <= r.LeastGain:
		return nil
	case round == 2:
		entries = r.leaders(last, firstCut)
		noises := rankNoises(last)
		if len(noises) > 1 && r.gain(noises[1], noises[0]) < laterCut.margin {
			runnerUp := entries[0]
			runnerUp.Noise = noises[1].Noise
			entries = append(entries, runnerUp)
		}
	default:
		entries = r.leaders(last, laterCut)
	}
	for i := range entries {
		entries[i].Steps *= growth
	}

	// A round is no use unless members as long can follow it.
	work := r.workOf(entries...)*float64(r.compared) + leastMembers*r.workOf(entries[0])
	if entries[0].Steps > r.MostSteps || r.spent+work > r.Work {
		return nil
	}
	return entries
}

// rankNoises returns the first round's results of the first candidate, the best first.
func rankNoises(first []result) []result {
	return slices.DeleteFunc(slices.Clone(first), func(x result) bool { return x.Candidate != 0 })
}

// leaders returns the best candidates of a round that make the cut, all
// with its best model of the noise.
func (r *race) leaders(results []result, c cut) (entries []entry) {
	best := results[0].Noise
	trained := best                       // the noise with which the candidates are compared
	if results[0].Steps == r.FirstSteps { // which tried candidates and noises apart
		noises := rankNoises(results)
		if len(noises) > 0 {
			best = noises[0].Noise
			trained = 0
		}
	}
	results = slices.DeleteFunc(slices.Clone(results), func(x result) bool { return x.Noise != trained })
	for _, x := range results[:min(c.most, len(results))] {
		if r.gain(x, results[0]) <= c.margin {
			entries = append(entries, entry{Candidate: x.Candidate, Noise: best, Steps: x.Steps})
		}
	}
	return entries
}
