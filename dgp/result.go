package dgp

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/model"
)

// prediction returns r as callers see it, with its scores on y unless that is nil.
func prediction(r *model.Prediction, y mat.Matrix) *gp.Prediction {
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
