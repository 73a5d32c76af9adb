package dgp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/checkpoint"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/num/simd"
	"github.com/arcgp/arcgp/svi"
)

// This file is frozen. A checkpoint of format 1 holds no plan, so its runs are
// found again only by planning as the first release did. Nothing else uses it.

// v1Sample returns the rows that the first release judged a table by.
func (f *fitter) v1Sample(ctx context.Context, data *rows.Source, most int) (rows.Block[float64], error) {
	_, inputs, targets := data.Dims()
	bytes := min(data.Budget().Portion(16), 32<<20)
	n := min(most, max(100, int(bytes)/(8*(inputs+targets))))
	return data.Subset(n, rng.Key(f.Seed, forSample)).Collect(ctx)
}

// resumeV1 trains the preset Auto as the first release did.
func (f *fitter) resumeV1(ctx context.Context) (*Model, error) {
	sample, err := f.v1Sample(ctx, f.data, 20_000)
	if err != nil {
		return nil, err
	}
	x, y := rows.Dense(sample)
	candidates := f.v1Candidates(f.v1Base(x, y))
	if f.rows < 6*f.data.Ranks() {
		return f.unchecked(ctx, candidates[0])
	}
	variants := f.v1NoiseVariants(candidates[0], y)
	b, err := f.v1NewBudget(slices.Concat(candidates, variants))
	if err != nil {
		return nil, err
	}
	folds := make([]*fold, b.used)
	for i := range folds {
		train, heldOut := f.data.Split(b.folds, i, rng.Key(f.Seed, forFolds))
		folds[i] = &fold{train: train}
		if folds[i].heldOut, err = f.v1Sample(ctx, heldOut, 3000); err != nil {
			return nil, err
		}
	}

	s := &v1Selection{fitter: f, folds: folds, steps: b.trialSteps}
	if s.saved, err = f.v1Records(); err != nil {
		return nil, err
	}
	chosen := candidates[:1]
	if b.trialSteps > 0 {
		s.share = trainingShare * b.trialWork / b.work / float64(len(candidates)+len(variants))
		if chosen, err = s.choose(ctx, candidates, variants); err != nil {
			return f.conclude(ctx, s.best, s.best, err)
		}
	}
	runs := s.members(&b, chosen, candidates)
	stop := f.stage(ctx, "training", trainingShare-f.done, runs)
	if stop != nil {
		runs = furthest(runs, s.best)
	}
	return f.conclude(ctx, runs, runs, stop)
}

func (f *fitter) v1Base(x, y *mat.Dense) candidate {
	r := candidate{Spec: f.problem, quietStart: true, training: training{
		Samples: 1, Ramp: 0.5, Sparsity: 1, Steady: 0.7, FreezeVariance: forever, Batch: 128, Rate: 0.03, schedule: svi.Cosine,
	}}
	r.Bias, r.FeedForward, r.Whitened = true, true, true
	width := max(8, min(r.Targets, 32))
	r.Features = 64
	r.Hidden = []int{width}
	if f.rows >= 3000 {
		r.Features = 128
	}
	if f.rows >= max(3000, 150*r.Inputs) {
		r.Hidden = []int{width, width}
	}
	switch {
	case f.rows < 1500:
		r.Batch = 64
	case f.rows >= 20_000:
		r.Batch = 256
	}
	if f.rows < 300 {
		r.Steady = 0
	}
	if r.Inputs >= 400 {
		r.Features *= 2
		r.Hidden = []int{32}
		r.FeedForward = len(f.config.Hidden) > 2
	}
	r.Steps = int(min(max(200*float64(f.rows)/float64(r.Batch), 1500), math.MaxInt32))

	inputs := scale.Robust(model.Scale(f.summary.X), x)
	if !f.data.Streamed() {
		inputs = inputs.WithRamps(x, min(128, (1<<26)/f.rows))
	}
	r.view = f.newView(encoder.Dense(inputs))
	if r.Likelihood.HeavyTailed {
		r.view = resistant(r.view, y)
	}
	return r
}

// v1Candidates returns base with each regulariser that the settings leave distinct.
func (f *fitter) v1Candidates(base candidate) (all []candidate) {
	var (
		general    = regulariser{rff.Resampled, 0.2, 0.2, -2, false}
		light      = regulariser{rff.Resampled, 0.02, 0.1, -4, false}
		precise    = regulariser{rff.Learned, 0.1, 0.1, 0, false}
		thresholds = regulariser{rff.Resampled, 0.1, 0.3, -2, true}
		detailed   = regulariser{rff.Learned, 0.5, 0.25, 0, true}
		cautious   = regulariser{rff.Resampled, 1, 1, -1, false}
		smooth     = regulariser{rff.Prior, 1, 1, 0, false}
	)
	regularisers := []regulariser{general, precise, thresholds, detailed, light, cautious, smooth}
	switch {
	case f.rows >= 7000 && base.Inputs >= 400:
		regularisers = []regulariser{light, general}
	case f.rows >= max(7000, 150*base.Inputs):
		regularisers = []regulariser{precise, light, general, thresholds, detailed}
	}
	for _, s := range regularisers {
		r := base.regularised(s, f.config)
		r.width = r.Inputs
		if !s.Ramps || r.Extra > 0 {
			all = appendNew(all, r)
		}
	}
	return all
}

// v1NoiseVariants returns r with each other model of the noise.
func (f *fitter) v1NoiseVariants(r candidate, y *mat.Dense) (all []candidate) {
	if r.Likelihood != lik.Gaussian {
		return nil
	}
	logarithmic, wild := f.newView(r.view.Inputs), false
	for j := range logarithmic.Targets {
		column := mat.Col(nil, j, y)
		if t, ok := scale.Logarithmic(column, f.summary.Y.Min[j]); ok {
			logarithmic.Targets[j] = t
		}
		wild = wild || stat.ExKurtosis(column, nil) > 6
	}
	if !slices.Equal(logarithmic.Targets, r.view.Targets) {
		all = append(all, r.withNoise(r.Likelihood, logarithmic))
	}
	if f.config.Likelihood == (gp.Likelihood{}) {
		all = append(all, r.withNoise(lik.Heteroscedastic, r.view))
		if wild {
			heavy := lik.Where(func(l *lik.Family) bool { return l.HeavyTailed })[0]
			all = append(all, r.withNoise(heavy, resistant(r.view, y)))
		}
	}
	return all
}

// v1StepWork returns the first release's estimate of a step's multiply-adds.
func v1StepWork(r *candidate, rows int) float64 {
	var work, parameters float64
	parts, features := r.Kernel.Map.Parts(), float64(r.Features)
	for i, y := range rff.NewLayout(r.Spec).Layers {
		each := 2*y.Inputs + y.Below + parts*(6*y.Outputs+4) + 24*(parts-1)
		if i > 0 {
			each *= r.Samples
		}
		work += float64(each) * features
		parameters += 2 * float64(y.Below+y.Data+1+parts*y.Outputs) * features
	}
	upkeep := 30.0
	if r.Omega == rff.Resampled {
		upkeep = 36 * float64(r.Samples)
	}
	return work*float64(min(r.Batch, rows)) + upkeep*parameters + 2e5
}

type v1Budget struct {
	work float64
	rows int

	folds, used int // the rows are dealt into folds, and this many are held out in turn
	trialSteps  int // for each candidate on each fold; 0 if there is no choosing
	trialWork   float64
}

func (f *fitter) v1NewBudget(candidates []candidate) (v1Budget, error) {
	first := &candidates[0]
	epoch := float64(f.rows) / float64(min(first.Batch, f.rows)) // in steps
	work := []float64{max(6.5e11, 4*epoch*v1StepWork(first, f.rows))}
	if f.Time > 0 {
		pace := 2.6e10
		if simd.Kernels[float32]().Name == "go" {
			pace = 2e9
		}
		work[0] = pace * f.Time.Seconds() * float64(pool.Workers(f.Threads)*f.data.Ranks())
	}
	if err := f.data.Broadcast(work, 0); err != nil {
		return v1Budget{}, err
	}
	b := v1Budget{work: work[0], rows: f.rows}
	b.folds = min(max(6, int(math.Sqrt(float64(f.rows))/8), f.rows/3000), f.rows)
	foldRows := f.rows / b.folds
	b.used = min(b.folds, 1+1499/foldRows)

	var round float64 // one step of every candidate
	for i := range candidates {
		round += v1StepWork(&candidates[i], f.rows)
	}
	share := 0.35
	if f.config.Ensemble > 0 {
		finalWork := float64(f.config.Ensemble) * float64(first.Steps) * round / float64(len(candidates))
		share = max(share, 1-finalWork/b.work)
	}
	full := float64(first.Steps) * 0.67
	steps := func() float64 { return min(full, share*b.work/(round*float64(b.used))) }
	for steps() < float64(first.Steps)/3 && (b.used-1)*foldRows >= 500 {
		b.used--
	}
	if len(candidates) > 1 && steps() >= min(full, max(500, min(20*epoch, 5000))) {
		b.trialSteps = int(steps())
		b.trialWork = steps() * round * float64(b.used)
	}
	return b, nil
}

// final returns the number of members, and the steps of each.
func (b *v1Budget) final(chosen []candidate, c *Config) (members, steps int) {
	var stepWork float64
	for i := range chosen {
		stepWork += v1StepWork(&chosen[i], b.rows) / float64(len(chosen))
	}
	affordable := (b.work - b.trialWork) / stepWork // steps, over all members
	wanted := float64(chosen[0].Steps)
	members = int(min(affordable/wanted, float64(min(12, 6*b.used))))
	if c.Training.Steps == 0 {
		members = max(members, int(min(affordable/min(wanted/5, 30_000), 4)))
	}
	members = cmp.Or(c.Ensemble, max(1, members/2*2))
	steps = int(max(min(wanted, affordable/float64(members)), 200))
	return members, cmp.Or(c.Training.Steps, steps)
}

// A v1Selection chooses candidates by training them briefly on each fold.
type v1Selection struct {
	*fitter
	folds []*fold
	steps int
	share float64 // of the fit, for each candidate tried
	best  []*run  // to fall back on
	saved []checkpoint.Record
}

// try trains each candidate on each fold, and returns the runs of each.
func (s *v1Selection) try(ctx context.Context, stage string, candidates []candidate) ([][]*run, error) {
	var runs []*run
	for _, c := range candidates {
		for _, f := range s.folds {
			runs = append(runs, newRun(c, f, s.steps))
		}
	}
	trials := slices.Collect(slices.Chunk(runs, len(s.folds)))
	if s.best == nil {
		s.best = trials[0]
	}
	return trials, s.stage(ctx, stage, s.share*float64(len(candidates)), runs)
}

// rank returns the indices of the trials, the best first.
func (s *v1Selection) rank(ctx context.Context, trials [][]*run) ([]int, error) {
	j := judge{draws: 32, search: ensemble.Search{Halvings: 4}, total: func(l loss) float64 { return l.density + l.accuracy }}
	losses, err := s.heldOutLosses(ctx, s.data, trials, j)
	return ascending(losses), err
}

// choose returns three of the candidates, with repeats. It first settles the model
// of the noise, among the first candidate and its variants.
func (s *v1Selection) choose(ctx context.Context, candidates, variants []candidate) ([]candidate, error) {
	var trials [][]*run
	if variants != nil {
		noises, err := s.try(ctx, "choosing the noise", append(candidates[:1:1], variants...))
		if err != nil {
			return nil, err
		}
		order, err := s.rank(ctx, noises)
		if err != nil {
			return nil, err
		}
		agrees := func(i int) bool { return s.mayUse(noises[i][0].Likelihood) }
		s.best = noises[order[max(slices.IndexFunc(order, agrees), 0)]]
		trials = append(trials, s.best)
		for i := range candidates {
			candidates[i] = candidates[i].withNoise(s.best[0].Likelihood, s.best[0].view)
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

// mix takes the best candidate, and then twice the one of the best four that does
// most for the mixture.
func (s *v1Selection) mix(ctx context.Context, candidates []candidate, trials [][]*run) ([]candidate, error) {
	shortlist, err := s.rank(ctx, trials)
	if err != nil {
		return nil, err
	}
	shortlist = shortlist[:min(4, len(shortlist))]
	chosen := []candidate{candidates[shortlist[0]]}
	s.best = trials[shortlist[0]]
	for range 2 {
		var mixtures [][]*run
		for _, i := range shortlist {
			mixtures = append(mixtures, slices.Concat(s.best, trials[i]))
		}
		order, err := s.rank(ctx, mixtures)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, candidates[shortlist[order[0]]])
		s.best = mixtures[order[0]]
	}
	return chosen, nil
}

// The saved runs outrank the choices above, which a close call and other rounding
// could tip the other way.

// v1Records returns the runs of rank 0's checkpoint.
func (f *fitter) v1Records() (records []checkpoint.Record, err error) {
	text, err := json.Marshal(svidata.Records(f.Checkpoint))
	if err := f.data.Agree(err); err != nil {
		return nil, err
	}
	if text, err = broadcastBytes(f.data, text); err != nil {
		return nil, err
	}
	return records, json.Unmarshal(text, &records)
}

// mayUse reports whether the saved runs after the choice of the noise have this likelihood.
func (s *v1Selection) mayUse(likelihood *lik.Family) bool {
	return !slices.ContainsFunc(s.saved, func(r checkpoint.Record) bool {
		return !strings.HasPrefix(r.Name, "choosing the noise") && !strings.Contains(r.Identity.Settings, ", "+likelihood.String()+" likelihood")
	})
}

// members returns the runs for the chosen candidates or, if the saved ones are not
// those, for the first three candidates that they are.
func (s *v1Selection) members(b *v1Budget, chosen, candidates []candidate) []*run {
	preferred := s.deal(b, chosen)
	if len(chosen) == 1 || s.agrees(preferred) {
		return preferred
	}
	n := len(candidates)
	for i := range n * n * n {
		runs := s.deal(b, []candidate{candidates[i%n], candidates[i/n%n], candidates[i/n/n]})
		if s.agrees(runs) {
			return runs
		}
	}
	return preferred
}

// deal gives each fold a run of consecutive candidates.
func (s *v1Selection) deal(b *v1Budget, chosen []candidate) []*run {
	members, steps := b.final(chosen, s.config)
	used := min(len(s.folds), max(1, members/2))
	runs := make([]*run, members)
	for i := range runs {
		fold, turn := i%used, i/used
		next := fold*(members/used) + turn
		runs[i] = newRun(chosen[next%len(chosen)], s.folds[fold], steps)
	}
	return runs
}

func (s *v1Selection) agrees(members []*run) bool {
	for i, m := range members {
		for _, r := range s.saved {
			if r.Name == fmt.Sprint("training ", i+1) && (r.Identity.Settings != m.identity() || r.Identity.Steps != m.Steps) {
				return false
			}
		}
	}
	return true
}
