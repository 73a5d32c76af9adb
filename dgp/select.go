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

// A selection chooses candidates by training them briefly on each fold.
type selection struct {
	*fitter
	folds []fold
	steps int
	share float64 // of the fit, for each candidate tried

	// best is the runs of the best candidate so far, to fall back on.
	best []*run
}

// A trial is some runs, one or more for each fold, and their held-out loss.
type trial struct {
	runs []*run
	loss float64
}

// try trains each candidate on each fold.
func (s *selection) try(ctx context.Context, stage string, candidates []candidate) ([]trial, error) {
	var runs []*run
	for _, r := range candidates {
		r.Steps = s.steps
		for _, f := range s.folds {
			runs = append(runs, &run{candidate: r, data: f.train})
		}
	}
	var trials []trial
	for own := range slices.Chunk(runs, len(s.folds)) {
		trials = append(trials, trial{runs: own})
	}
	if s.best == nil {
		s.best = trials[0].runs
	}
	return trials, s.stage(ctx, stage, s.share*float64(len(candidates)), runs)
}

// score sets each trial's loss, and returns the index of the best.
func (s *selection) score(ctx context.Context, trials []trial, rmseWeight float64) (best int, err error) {
	ctx = context.WithoutCancel(ctx) // this is brief, and ranks must not part ways
	losses := make([]float64, len(trials))
	errs := make([]error, len(trials))
	pool.For(s.Threads, len(trials), func(i, _ int) {
		losses[i], errs[i] = s.heldOutLoss(ctx, trials[i].runs, rmseWeight)
	})
	if err := s.data.Agree(cmp.Or(errs...)); err != nil {
		return 0, err
	}
	if err := s.data.Broadcast(losses, 0); err != nil {
		return 0, err
	}
	for i, loss := range losses {
		trials[i].loss = loss
		if loss < losses[best] {
			best = i
		}
	}
	return best, nil
}

// heldOutLoss returns the calibrated negative log density of the held-out rows
// under the runs' mixture, plus rmseWeight times the log of their RMSE.
func (s *selection) heldOutLoss(ctx context.Context, runs []*run, rmseWeight float64) (float64, error) {
	if slices.ContainsFunc(runs, func(r *run) bool { return !r.usable() }) {
		return math.MaxFloat32, nil
	}
	v := newValidation(s.folds, runs, trialDraws*len(s.folds)/len(runs))
	loss, err := v.calibrate(ctx, 1)
	if err != nil || rmseWeight == 0 {
		return loss, err
	}
	scores, err := v.scores(ctx, 1)
	for _, score := range scores {
		loss += rmseWeight * math.Log(score.RMSE+math.SmallestNonzeroFloat64)
	}
	return loss, err
}

// rmseWeight keeps a model of the noise from buying density with accuracy: a
// nat is worth an RMSE that is 28% worse.
const rmseWeight = 4

// choose returns mixedCandidates of the candidates, with repeats. It first
// settles the model of the noise, among the first candidate and its variants.
func (s *selection) choose(ctx context.Context, candidates, variants []candidate) ([]candidate, error) {
	var trials []trial
	if variants != nil {
		noiseTrials, err := s.try(ctx, "choosing the noise", append(candidates[:1:1], variants...))
		if err != nil {
			return nil, err
		}
		best, err := s.score(ctx, noiseTrials, rmseWeight)
		if err != nil {
			return nil, err
		}
		trials = noiseTrials[best : best+1]
		s.best = noiseTrials[best].runs
		for i := range candidates {
			candidates[i].Likelihood, candidates[i].view = s.best[0].Likelihood, s.best[0].view
		}
	}
	if rest := candidates[len(trials):]; len(rest) > 0 {
		more, err := s.try(ctx, "choosing the model", rest)
		if err != nil {
			return nil, err
		}
		trials = append(trials, more...)
	}
	return s.mix(ctx, candidates, trials)
}

// mix takes the best candidate, and then each time the one of the best few that
// does most for the mixture.
func (s *selection) mix(ctx context.Context, candidates []candidate, trials []trial) ([]candidate, error) {
	const shortlist = 4
	weight := 0.0
	if s.classes == nil {
		weight = rmseWeight
	}
	if _, err := s.score(ctx, trials, weight); err != nil {
		return nil, err
	}
	order := make([]int, len(trials))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(trials[i].loss, trials[j].loss) })
	order = order[:min(shortlist, len(order))]
	chosen := []candidate{candidates[order[0]]}
	s.best = trials[order[0]].runs
	for len(chosen) < mixedCandidates {
		mixtures := make([]trial, len(order))
		for i, k := range order {
			mixtures[i].runs = slices.Concat(s.best, trials[k].runs)
		}
		best, err := s.score(ctx, mixtures, weight)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, candidates[order[best]])
		s.best = mixtures[best].runs
	}
	return chosen, nil
}
