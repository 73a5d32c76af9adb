package dgp

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/model"
)

// prediction returns r as callers see it, with its scores on y unless that is nil.
func prediction(r *model.Prediction, y mat.Matrix) *gp.Prediction {
	if r.Mean != nil && r.SD.At(0, 0) == 0 { // the ensemble gives only variances
		root := func(_, _ int, v float64) float64 { return math.Sqrt(v) }
		r.SD.Apply(root, r.Variance)
		r.LatentSD.Apply(root, r.LatentVariance)
	}
	return &gp.Prediction{
		Mean: r.Mean, Variance: r.Variance, LatentVariance: r.LatentVariance, Lower95: r.Lower95, Upper95: r.Upper95,
		SD: r.SD, LatentSD: r.LatentSD,
		Probabilities: r.Probabilities, LogDensity: r.LogDensity, Outside: r.Outside, Scores: model.Scores[gp.Score](r, y),
		Distribution: (*gp.Distribution)(r.Predictive()),
	}
}

// cloneReport returns a report that shares no memory with r.
func cloneReport(r gp.Report) gp.Report {
	r.Settings = maps.Clone(r.Settings)
	r.Relevance = slices.Clone(r.Relevance)
	r.Notices = slices.Clone(r.Notices)
	r.HeldOut, r.Baseline = slices.Clone(r.HeldOut), slices.Clone(r.Baseline)
	return r
}
