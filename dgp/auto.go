package dgp

import (
	"cmp"
	"context"

	"github.com/arcgp/arcgp/internal/rff"
	"github.com/arcgp/arcgp/internal/scale"
	"github.com/arcgp/arcgp/svi"
)

// tunedRecipe has a bias, inputs fed forward and a tempered bound.
func (f *fitter) tunedRecipe() recipe {
	r := paperRecipe(f.problem)
	r.Bias, r.FeedForward, r.quietStart = true, true, true
	r.FreezeOmega, r.FreezeNoise, r.FreezeLength, r.FreezeVariance = 0, 0, forever, forever
	r.Steps, r.schedule, r.Ramp = max(1000, min(20_000, 3*f.rows)), svi.Cosine, 0.5
	r.override(f.config)
	r.OmegaKL, r.WKL = 2500/float64(f.rows), min(1, 1000/float64(rff.NewLayout(r.Spec).Ws.Len()))
	return r
}

func (f *fitter) auto(ctx context.Context) (*Model, error) {
	x, _, err := f.sample(ctx, f.data, 20_000)
	if err != nil {
		return nil, err
	}
	r := f.tunedRecipe()
	r.view = f.newView(scale.Robust(columns(f.summary.X), x))
	runs := make([]*run, cmp.Or(f.config.Ensemble, 1))
	for i := range runs {
		runs[i] = &run{recipe: r, data: f.data}
	}
	stop := f.stage(ctx, "training", 1, runs)
	m, err := f.assemble(ctx, runs, stop, 128)
	if err != nil {
		return nil, err
	}
	if err := f.describe(context.WithoutCancel(ctx), m, f.data); err != nil {
		return nil, err
	}
	return m, stop
}
