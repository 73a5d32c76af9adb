package dgp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/num/pool"
)

// trialDraws is the draws with which a candidate predicts its held-out rows.
const trialDraws = 32

// A contest chooses recipes by training them briefly on each fold.
type contest struct {
	*fitter
	folds []fold
	steps int
	share float64 // of the fit, for each recipe tried

	// leader is the runs of the best candidate so far, to fall back on.
	leader []*run
}

// An entry is some runs, one or more for each fold, and their held-out loss.
type entry struct {
	runs []*run
	loss float64
}

// try trains each recipe on each fold.
func (c *contest) try(ctx context.Context, stage string, recipes []recipe) ([]entry, error) {
	var runs []*run
	for _, r := range recipes {
		r.Steps = c.steps
		for _, f := range c.folds {
			runs = append(runs, &run{recipe: r, data: f.train})
		}
	}
	var entries []entry
	for own := range slices.Chunk(runs, len(c.folds)) {
		entries = append(entries, entry{runs: own})
	}
	if c.leader == nil {
		c.leader = entries[0].runs
	}
	return entries, c.stage(ctx, stage, c.share*float64(len(recipes)), runs)
}

// mark sets each entry's loss: the calibrated negative log density of held-out
// rows, plus rmseWeight times the log of their RMSE. It returns the best entry.
func (c *contest) mark(ctx context.Context, entries []entry, rmseWeight float64) (best int, err error) {
	ctx = context.WithoutCancel(ctx) // this is brief, and ranks must not part ways
	losses, errs := make([]float64, len(entries)), make([]error, len(entries))
	pool.For(c.Threads, len(entries), func(i, _ int) {
		if losses[i] = math.MaxFloat32; slices.ContainsFunc(entries[i].runs, func(r *run) bool { return !r.usable() }) {
			return
		}
		e := newExam(c.folds, entries[i].runs, trialDraws*len(c.folds)/len(entries[i].runs))
		if losses[i], errs[i] = e.calibrate(ctx, 1); errs[i] != nil || rmseWeight == 0 {
			return
		}
		scores, err := e.scores(ctx, 1)
		for _, s := range scores {
			losses[i] += rmseWeight * math.Log(s.RMSE+math.SmallestNonzeroFloat64)
		}
		errs[i] = err
	})
	if err := cmp.Or(c.data.Agree(cmp.Or(errs...)), c.data.Broadcast(losses, 0)); err != nil {
		return 0, err
	}
	for i := range entries {
		if entries[i].loss = losses[i]; losses[i] < losses[best] {
			best = i
		}
	}
	return best, nil
}

// rmseWeight keeps a model of the noise from buying density with accuracy: a
// nat is worth an RMSE that is 28% worse.
const rmseWeight = 4

// choose returns mixedStyles picks, with repeats, of the candidates. It first
// settles the model of the noise, among the first candidate and its variants.
func (c *contest) choose(ctx context.Context, candidates, variants []recipe) ([]recipe, error) {
	var entries []entry
	if variants != nil {
		rivals, err := c.try(ctx, "choosing the noise", append(candidates[:1:1], variants...))
		if err != nil {
			return nil, err
		}
		best, err := c.mark(ctx, rivals, rmseWeight)
		if err != nil {
			return nil, err
		}
		entries, c.leader = rivals[best:best+1], rivals[best].runs
		for i := range candidates {
			candidates[i].Likelihood, candidates[i].view = c.leader[0].Likelihood, c.leader[0].view
		}
	}
	if rest := candidates[len(entries):]; len(rest) > 0 {
		more, err := c.try(ctx, "choosing the model", rest)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return c.mix(ctx, candidates, entries)
}

// mix picks the best candidate, and then each time the one of the best few that
// does most for the mixture.
func (c *contest) mix(ctx context.Context, candidates []recipe, entries []entry) ([]recipe, error) {
	const shortlist = 4
	weight := 0.0
	if c.classes == nil {
		weight = rmseWeight
	}
	if _, err := c.mark(ctx, entries, weight); err != nil {
		return nil, err
	}
	order := make([]int, len(entries))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(entries[i].loss, entries[j].loss) })
	order = order[:min(shortlist, len(order))]
	picks := []recipe{candidates[order[0]]}
	c.leader = entries[order[0]].runs
	for len(picks) < mixedStyles {
		mixtures := make([]entry, len(order))
		for i, k := range order {
			mixtures[i].runs = slices.Concat(c.leader, entries[k].runs)
		}
		best, err := c.mark(ctx, mixtures, weight)
		if err != nil {
			return nil, err
		}
		picks, c.leader = append(picks, candidates[order[best]]), mixtures[best].runs
	}
	return picks, nil
}
