package dgp

import (
	"cmp"
	"context"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/svi"
)

// paperCandidate returns the preset Paper for the problem that s describes.
func paperCandidate(s rff.Spec) candidate {
	s.Hidden, s.Features = []int{3}, 100
	return candidate{Spec: s, training: training{
		Samples: 1, OmegaKL: 1, WKL: 1, Batch: 200, Steps: 20_000, Rate: 0.01, schedule: svi.Constant,
		FreezeOmega: 1000, FreezeNoise: 4000, FreezeLength: 4000, FreezeVariance: 4000,
	}}
}

// paper trains the preset Paper on all the rows.
func (f *fitter) paper(ctx context.Context) (*Model, error) {
	r, members := paperCandidate(f.problem), cmp.Or(f.config.Ensemble, 1)
	if f.Time > 0 { // which takes the place of the preset's steps
		r.Steps = 0
	}
	r.override(f.config)
	columns := model.Scale(f.summary.X)
	inputs := encoder.Paper(f.table(), columns)
	if f.plan == nil || r.FeedForward {
		inputs = encoder.Dense(scale.Standardised(columns))
	}
	inputs.Shape(&r.Spec, false)
	r.NonZeros = inputs.DirectNonZeros(f.table())
	r.view = f.newView(inputs)
	r.width = inputs.Width(f.summary.MostNonZeros)
	if err := f.data.Agree(f.affordable(&r, members)); err != nil {
		return nil, err
	}
	runs := f.onAllRows(r, members)
	stop := f.stage(ctx, "training", 1, runs)
	m, err := f.assemble(ctx, runs, stop, 100)
	if err != nil {
		return nil, err
	}
	end := f.newFinale(f.data)
	if err := end.describe(ctx, m); err != nil {
		return nil, err
	}
	m.report.Notices = append(m.report.Notices, end.notices()...)
	return m, stop
}
