package dgp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/effects"
	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// mostEffects is the most outputs of the additive model. More classes than that
// share them.
const mostEffects = 8

// effectWork bounds an additive model's sample, in non-zeros times outputs.
const effectWork = 1 << 22

// leastEffectRows is the smallest sample that an additive model is worth fitting to.
const leastEffectRows = 300

// effectTargets returns what the additive model is fitted to, given a sample of
// the targets: numbers on a scale that wild values do not rule, or codes for classes.
func (f *fitter) effectTargets(y *mat.Dense) encoder.Targets {
	if f.classes != nil {
		codes := f.classCodes()
		return encoder.Targets{Outputs: len(codes[0]), Encode: func(dst []float32, y []float64) { copy(dst, codes[int(y[0])]) }}
	}
	const limit = 4
	targets := make([]scale.Target, min(len(f.summary.Y.Mean), mostEffects))
	for j := range targets {
		column := observed(y, j, f.summary.Y.Mean[j])
		targets[j] = model.Scale(f.summary.Y).Target(j)
		if slices.Contains(f.data.Logs().Targets, j) {
			targets[j] = scale.Log(column, f.summary.Y.Min[j])
		} else if t, ok := scale.Logarithmic(column, f.summary.Y.Min[j]); ok {
			targets[j] = t
		} else if f.problem.Likelihood.HeavyTailed {
			targets[j] = targets[j].Resistant(column)
		}
	}
	return encoder.Targets{Outputs: len(targets), Encode: func(dst []float32, y []float64) {
		clear(dst) // a missing target counts as the mean
		for j, t := range targets {
			z := t.View(y[j])
			if !math.IsNaN(z) {
				dst[j] = float32(max(-limit, min(z, limit)))
			}
		}
	}}
}

// classCodes returns a centred code for each class, with a mean square of 1: its
// indicator, or random signs if the classes are too many for that.
func (f *fitter) classCodes() [][]float32 {
	shares := f.shares()
	outputs := min(len(shares), mostEffects)
	if len(shares) == 2 {
		outputs = 1
	}
	random := rng.New(rng.Key(f.Seed, forCodes))
	codes := mat.NewDense(len(shares), outputs, nil)
	codes.Apply(func(class, output int, _ float64) float64 {
		if len(shares) > mostEffects {
			return float64(random.IntN(2))
		}
		if class == output {
			return 1
		}
		return 0
	}, codes)
	var variance float64
	means := make([]float64, outputs)
	for o := range means {
		means[o] = floats.Dot(mat.Col(nil, o, codes), shares)
		variance += means[o] * (1 - means[o]) / float64(outputs)
	}
	centred := make([][]float32, len(shares))
	for class := range centred {
		for o, mean := range means {
			centred[class] = append(centred[class], float32((codes.At(class, o)-mean)/math.Sqrt(variance)))
		}
	}
	return centred
}

// fitEffects completes an encoder by an additive model, which is fitted inside each
// fold. The first fold's says which numbers get ramps, and which terms are read.
// The result reads the model of all rows.
func (f *fitter) fitEffects(ctx context.Context, e *encoder.Encoder, folds []*fold, y *mat.Dense) (*encoder.Encoder, error) {
	targets := f.effectTargets(y)
	if len(folds) == 0 || !e.HasTerms() || f.additiveRows(e, targets) < min(leastEffectRows, f.rows/2) {
		return decideEncoder(f.plan, e)
	}
	e, first, err := f.pilot(ctx, e, targets, folds[0].train)
	if err != nil {
		return nil, err
	}
	if f.idle, err = plan.Decide(f.plan, "idle", e.Idle(first)); err != nil {
		return nil, err
	}
	proposal := e.WithRamps(first).Reading(first, targets.Outputs)
	if proposal.HasEffects() {
		proposal = proposal.With(first)
	}
	e, err = decideEncoder(f.plan, proposal)
	if err != nil || !e.HasEffects() {
		return e, err
	}
	if e.Outputs != targets.Outputs {
		return nil, plan.ErrDamaged
	}

	if !e.SameTerms(proposal) { // a checkpoint's plan has other terms than the pilot
		first = nil
	}
	return f.fitFoldEffects(ctx, e, targets, folds, first)
}

// fitFoldEffects gives each fold the effects of its training rows, and returns e with
// those of all rows. first is the first fold's fit, or nil if that too is to be made.
func (f *fitter) fitFoldEffects(ctx context.Context, e *encoder.Encoder, t encoder.Targets, folds []*fold, first *effects.Fit) (*encoder.Encoder, error) {
	if first != nil {
		folds[0].setEffects(e, first)
		folds = folds[1:]
	}
	parts := []*rows.Source{f.data}
	for _, fold := range folds {
		parts = append(parts, fold.train)
	}
	fits, err := f.additiveFits(ctx, e, t, parts...)
	if err != nil {
		return nil, err
	}
	whole := fits[0]
	for i, fold := range folds {
		fold.setEffects(e, fits[1+i])
	}
	if f.data.Ordered() {
		f.whole.forTraining = e.Crossed(whole)
	}
	return e.With(whole), nil
}

func (f *fold) setEffects(e *encoder.Encoder, fit *effects.Fit) {
	f.forTraining = e.Crossed(fit)
	f.forHeldOut = e.With(fit)
}

// pilot returns e with any cycles and finer knots that a fold's training rows call
// for, and its crossed fit to those rows.
func (f *fitter) pilot(ctx context.Context, e *encoder.Encoder, t encoder.Targets, train *rows.Source) (*encoder.Encoder, *effects.Fit, error) {
	sample, err := f.additiveSample(ctx, e, t, train)
	if err != nil {
		return nil, nil, err
	}
	e = e.WithCycles(f.table(), sample, t)
	fit := e.Design(sample, t).Fit(ctx, true)
	finer := e.Finer(sample)
	if finer != nil && !f.data.Ordered() {
		const clearlyLess = 0.75
		fine := finer.Design(sample, t).Fit(ctx, true)
		if fine.Noise < clearlyLess*fit.Noise {
			e, fit = finer, fine
		}
	}
	if err := f.data.Agree(ctx.Err()); err != nil {
		return nil, nil, err
	}
	fit, err = e.Sweep(ctx, fit, train, sample.Len(), int(f.SweepRows), t)
	return e, fit, err
}

// additiveRows returns the most rows of an additive model's sample.
func (f *fitter) additiveRows(e *encoder.Encoder, t encoder.Targets) int {
	entries := f.meanNonZeros() + 3*float64(len(e.Numbers)) // of a row
	work := entries * float64(t.Outputs)
	return int(min(max(effectWork/work, sampleRows/4), f.EffectWork/work, math.MaxInt32))
}

func (f *fitter) additiveSample(ctx context.Context, e *encoder.Encoder, t encoder.Targets, part *rows.Source) (rows.Block[float64], error) {
	return f.sample(ctx, part, max(f.additiveRows(e, t), leastEffectRows))
}

// additiveFits fits the additive model to a sample of each part of the table. The
// fit is crossed if members train on the part.
func (f *fitter) additiveFits(ctx context.Context, e *encoder.Encoder, t encoder.Targets, parts ...*rows.Source) ([]*effects.Fit, error) {
	samples := make([]rows.Block[float64], len(parts))
	for i, part := range parts {
		var err error
		if samples[i], err = f.additiveSample(ctx, e, t, part); err != nil {
			return nil, err
		}
	}
	fits := make([]*effects.Fit, len(parts))
	pool.For(f.Threads, len(parts), func(i, _ int) {
		crossed := parts[i] != f.data || f.data.Ordered()
		fits[i] = e.Design(samples[i], t).Fit(ctx, crossed)
	})
	if err := f.data.Agree(ctx.Err()); err != nil {
		return nil, err
	}
	for i, part := range parts {
		var err error
		if fits[i], err = e.Sweep(ctx, fits[i], part, samples[i].Len(), int(f.SweepRows), t); err != nil {
			return nil, err
		}
	}
	return fits, nil
}
