package dgp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// fewSteps is too few for any network to have learned much.
const fewSteps = 100

var errNoStep = errors.New("no step was taken")

// review returns a model with the report of a stage that ended with the error
// stop, and no members yet. It fails unless some run is usable, and stop is nil
// or ctx's.
func (t *trainer) review(ctx context.Context, runs []*run, stop error) (*Model, error) {
	if stop != nil && !errors.Is(stop, context.Canceled) && !errors.Is(stop, ctx.Err()) {
		return nil, stop
	}
	m := &Model{threads: t.Threads}
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.skipped })
	lost := len(runs)
	for _, r := range runs {
		if r.usable() {
			m.report.Steps = max(m.report.Steps, r.steps)
			lost--
		}
	}
	switch {
	case len(runs) == 0:
		return nil, cmp.Or(stop, errNoStep)
	case lost == len(runs):
		return nil, cmp.Or(stop, runs[0].err, errNoStep)
	case stop != nil:
		m.report.Notices = []string{"training was stopped early"}
	case lost > 0:
		m.report.Notices = []string{fmt.Sprintf("%d of %d members diverged and were left out", lost, len(runs))}
	case t.Time > 0 && m.report.Steps < min(fewSteps, cmp.Or(t.Steps, fewSteps)):
		m.report.Notices = []string{fmt.Sprintf("the time budget of %v ran out at step %d, too soon to have learned much", t.Time, m.report.Steps)}
	}
	return m, nil
}

// assemble is like review, and mixes the usable runs, with about draws draws in all.
func (t *trainer) assemble(ctx context.Context, runs []*run, stop error, draws int) (*Model, error) {
	m, err := t.review(ctx, runs, stop)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		if r.usable() {
			taken := r.training
			taken.Steps = r.steps
			m.trainings = append(m.trainings, taken)
		}
	}
	m.ensemble = mix(runs[0].view, runs, draws)
	return m, nil
}

// mix returns the ensemble of the usable runs, with about draws draws in all.
func mix(view *ensemble.View, runs []*run, draws int) *ensemble.Ensemble {
	const leastDraws = 4 // of a member
	each := max(leastDraws, draws/len(runs))
	var members []ensemble.Member
	for _, r := range runs {
		if r.usable() {
			members = append(members, ensemble.NewMember(r.model, each, rng.Key(r.key, forDraws)))
		}
	}
	return ensemble.New(view, members)
}

// drawsFor returns the draws with which the members predict, all together: as
// many as a row's work allows.
func drawsFor(members []*run) int {
	const (
		rowWork     = 1.4e5 // multiply-adds
		mixtureWork = 500   // for each draw, beside the networks'
		least, most = 32, 128
	)
	var work float64
	for _, m := range members {
		work += mixtureWork
		below := 0
		for _, width := range append(slices.Clone(m.Hidden), m.Outputs()) {
			if below > 0 {
				work += float64(m.Features * m.Kernel.Map.Parts() * (below + 2*width))
			}
			below = width
		}
	}
	return int(min(max(rowWork*float64(len(members))/work, least), most))
}
