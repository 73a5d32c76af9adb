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
	s.Hidden = []int{3}
	s.Features = 100
	return candidate{Spec: s, training: training{
		Samples: 1, OmegaKL: 1, WKL: 1, Batch: 200, Steps: 20_000, Rate: 0.01, schedule: svi.Constant,
		FreezeOmega: 1000, FreezeNoise: 4000, FreezeLength: 4000, FreezeVariance: 4000,
	}}
}

// paper trains the preset Paper on all the rows.
func (f *fitter) paper(ctx context.Context) (*Model, error) {
	c := paperCandidate(f.problem)
	members := cmp.Or(f.config.Ensemble, 1)
	if f.Time > 0 { // which takes the place of the preset's steps
		c.Steps = 0
	}
	c.override(f.config)
	columns := model.Scale(f.summary.X)
	inputs := encoder.Paper(f.table(), columns)
	if f.plan == nil || c.FeedForward {
		inputs = encoder.Dense(scale.Standardised(columns))
	}
	inputs.Shape(&c.Spec, false)
	c.NonZeros = inputs.DirectNonZeros(f.table())
	c.view = f.newView(inputs)
	c.width = inputs.Width(f.summary.MostNonZeros)
	if err := f.data.Agree(f.affordable(&c, members)); err != nil {
		return nil, err
	}
	runs := f.onAllRows(c, members)
	stop := f.stage(ctx, "training", 1, runs)
	m, err := f.assemble(ctx, runs, stop, 100)
	if err != nil {
		return nil, err
	}
	after := f.newOvertime(f.data)
	if err := after.describe(ctx, m); err != nil {
		return nil, err
	}
	m.report.Notices = append(m.report.Notices, after.notices()...)
	return m, cmp.Or(stop, after.stop)
}
