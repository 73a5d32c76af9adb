package gp

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
)

// A Model is a fitted GP, from [Fit] or [Load]. It never changes, and is safe
// for concurrent use.
type Model struct {
	*header
	y       *scale.Columns
	parts   []*part // by target
	report  Report
	threads int
	noiseSD []float64 // see WithNoiseSD
}

// Predict returns the predictive distribution at each row of x. Rows do not
// affect each other, and go through in blocks, so memory beyond the result does
// not grow with their number.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*Prediction, error) {
	return m.predict(ctx, x, nil)
}

// Evaluate is like Predict, and also compares the result with the targets y: it
// sets LogDensity and Scores.
func (m *Model) Evaluate(ctx context.Context, x, y mat.Matrix) (*Prediction, error) {
	if y == nil {
		return nil, model.ErrNoTargets
	}
	return m.predict(ctx, x, y)
}

// WithNoiseSD returns the model whose Predict and Evaluate add known noise to each row
// that they are given, with these standard deviations. Without it they add none. It needs
// the Gaussian likelihood. The model itself does not change.
func (m *Model) WithNoiseSD(sd []float64) *Model {
	if m == nil {
		return nil
	}
	noisy := *m
	noisy.noiseSD = slices.Clone(sd)
	return &noisy
}

// check reports a model that comes from neither Fit nor Load.
func (m *Model) check() error {
	if m == nil || m.header == nil {
		return model.ErrNotFitted
	}
	return nil
}

func (m *Model) predict(ctx context.Context, x, y mat.Matrix) (*Prediction, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if m.noiseSD != nil && !m.likelihood.Conjugate {
		return nil, fmt.Errorf("known noise needs the gaussian likelihood, not %s", m.likelihood)
	}
	p := m.predictor()
	p.NoiseSD = m.noiseSD
	r, err := p.Predict(ctx, x, y)
	if err != nil {
		return nil, err
	}
	return &Prediction{
		Mean: r.Mean, Variance: r.Variance, LatentVariance: r.LatentVariance, Lower95: r.Lower95, Upper95: r.Upper95,
		SD: r.SD, LatentSD: r.LatentSD,
		Probabilities: r.Probabilities, LogDensity: r.LogDensity, Outside: r.Outside, Scores: model.Scores[Score](r, y),
		Distribution: (*Distribution)(r.Predictive()),
	}, nil
}

func (m *Model) predictor() *model.Predictor {
	p := &model.Predictor{X: m.x, Y: m.y, Logs: m.logs, Classes: m.classes, Threads: m.threads}
	for _, part := range m.parts {
		p.Outputs = append(p.Outputs, model.Output{Posterior: part.posterior, Likelihood: part.likelihood})
	}
	return p
}

func (m *Model) checkTarget(target int) error {
	if err := m.check(); err != nil {
		return err
	}
	if target < 0 || target >= len(m.parts) {
		return fmt.Errorf("there is no target %d: the model has %d, counted from 0", target, len(m.parts))
	}
	return nil
}

// Report says what the model is and how its fit went.
func (m *Model) Report() Report {
	if m == nil {
		return Report{}
	}
	r := m.report
	r.Settings = maps.Clone(r.Settings)
	r.Relevance = slices.Clone(r.Relevance)
	r.Parameters = slices.Clone(r.Parameters)
	r.Notices = slices.Clone(r.Notices)
	return r
}
