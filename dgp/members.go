package dgp

import (
	"cmp"
	"context"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/data/plan"
)

const leastMembers, usualMembers, mostMembers = 4, 6, 12

// winners returns the entries that the members are to train, given the race's last
// results: the best of the best round, since a mixture gains by their differences.
func (r *race) winners(last []result) []entry {
	if len(last) == 0 {
		return []entry{{Steps: r.MostSteps}}
	}
	// A mixture profits from longer runs than a single network does.
	round := last
	best := r.best()
	if r.gain(last[0], best) > memberCut.margin {
		round = slices.DeleteFunc(slices.Clone(r.results), func(x result) bool { return x.Steps != best.Steps })
	}
	winners := r.leaders(round, memberCut)
	steps := winners[0].Steps
	if r.progress(last) > 2*r.LeastGain { // the race ended for want of work or steps
		steps = min(steps*growth, r.MostSteps)
	}
	epoch := r.rows / r.candidates[0].Batch
	for i := range winners {
		winners[i].Steps = cmp.Or(r.Steps, max(steps, min(2*epoch, r.MostSteps)))
	}
	return winners
}

// memberEntries returns an entry for each member that the rest of the work buys. Settings
// of the user's stand.
func (r *race) memberEntries(winners []entry) []entry {
	wanted := float64(winners[0].Steps)
	stepWork := r.workOf(winners...) / wanted / float64(len(winners))
	affordable := (r.Work - r.spent) / stepWork / r.trainings() // steps, over all members

	members := max(usualMembers, 2*len(r.folds))
	if r.Time > 0 || winners[0].Steps > growth*r.FirstSteps { // where long runs pay, so do many
		members = mostMembers
	}
	members = int(min(float64(members), affordable/wanted))
	if r.Steps == 0 { // a few members are worth shorter runs
		shortest := min(wanted/5, 30_000)
		members = max(members, int(min(affordable/shortest, leastMembers)))
	}
	members = min(members, r.memberLimit)
	members = max(1, members-members%2) // a fold has at least two
	members = cmp.Or(r.config.Ensemble, members)
	steps := int(min(wanted, max(affordable/float64(members), 200)))

	// Each fold gets a run of consecutive winners.
	folds := r.foldsFor(members)
	entries := make([]entry, members)
	for i := range entries {
		fold, turn := i%folds, i/folds
		next := fold*(members/folds) + turn
		entries[i] = winners[next%len(winners)]
		entries[i].Steps = cmp.Or(r.Steps, steps)
	}
	return entries
}

// trainings returns how often each member is trained: with an order, again on all rows.
func (r *race) trainings() float64 {
	if r.data.Ordered() {
		return 2
	}
	return 1
}

// foldsFor returns the number of folds that so many members can each give a mixture.
func (r *race) foldsFor(members int) int { return min(len(r.folds), max(1, members/2)) }

// trainMembers returns the members. Those that the race has trained already are
// not trained again.
func (r *race) trainMembers(ctx context.Context, last []result) ([]*run, error) {
	entries, err := plan.Decide(r.plan, "members", r.memberEntries(r.winners(last)))
	if err != nil {
		return nil, err
	}
	if len(entries) < 1 || len(entries) > ensemble.MaxMembers {
		return nil, plan.ErrDamaged
	}
	var members, untrained []*run
	for i, e := range entries {
		if !r.valid(e) || e.Noise != entries[0].Noise {
			return nil, plan.ErrDamaged
		}
		fold := i % r.foldsFor(len(entries))
		member := r.trained(e, fold)
		if member == nil || slices.Contains(members, member) {
			member = newRun(r.candidateOf(e), r.folds[fold], e.Steps)
			untrained = append(untrained, member)
		}
		members = append(members, member)
	}
	stop := r.stage(ctx, "training", (trainingShare-r.done)/r.trainings(), untrained)
	switch {
	case stop == nil && (len(r.results) == 0 || !r.outOfTime()):
		return members, nil
	case len(r.results) == 0:
		return furthest(members, nil), stop
	}
	return furthest(members, r.best().runs), stop
}

// trained returns the race's run of an entry on a fold, or nil.
func (r *race) trained(e entry, fold int) *run {
	for _, x := range r.results {
		if x.entry == e && fold < len(x.runs) && x.loss < failed {
			return x.runs[fold]
		}
	}
	return nil
}

// retrainOnAllRows returns runs like the given ones that hold no rows out or, after an
// interruption, whichever got further.
func (r *race) retrainOnAllRows(ctx context.Context, runs []*run) ([]*run, error) {
	members := make([]*run, len(runs))
	for i, x := range runs {
		members[i] = newRun(x.candidate, r.whole, x.Steps)
	}
	stop := r.stage(ctx, "training on all rows", trainingShare-r.done, members)
	if stop != nil || r.outOfTime() {
		return furthest(members, runs), stop
	}
	return members, nil
}

// furthest returns those of the runs of an interrupted stage that got anywhere,
// or the fallback if it was trained for longer.
func furthest(runs, fallback []*run) []*run {
	most := slices.MaxFunc(runs, func(a, b *run) int { return cmp.Compare(a.steps, b.steps) }).steps
	if fallback != nil && fallback[0].steps > most {
		return fallback
	}
	return slices.DeleteFunc(runs, func(r *run) bool { return 2*r.steps < most })
}
