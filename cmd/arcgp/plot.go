package main

import (
	"context"
	"io"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/cmd/arcgp/internal/chart"
	"github.com/arcgp/arcgp/internal/sys/atomicfile"
	"github.com/arcgp/arcgp/tabular"
)

// draw writes the picture, if one was asked for. rows says which rows were scored.
func (e *evaluation) draw(ctx context.Context, rows string, curve *chart.Curve) error {
	if e.plot == "" {
		return nil
	}
	format, err := chart.FormatOf(e.plot)
	if err != nil {
		return err
	}
	figure := chart.Figure{Title: modelName(e.model.Report()), Curve: curve, Outcomes: e.outcomes}
	if e.outcomes != nil {
		figure.Title += ", on " + rows
		figure.Band, err = e.band(ctx)
		if err != nil {
			return err
		}
	}
	return atomicfile.Write(e.plot, func(w io.Writer) error { return figure.Write(w, format) })
}

// band predicts along the input, and a little beyond the rows, of a regression
// on one number or time. For any other model it returns nil.
func (e *evaluation) band(ctx context.Context) (*chart.Band, error) {
	const points, margin = 300, 0.05
	s := e.model.Schema()
	low, high := e.outcomes.InputRange()
	if len(s.Inputs) != 1 || s.Inputs[0].Kind == tabular.Category || s.Classes != nil || low == high {
		return nil, nil
	}
	band := &chart.Band{Input: s.Inputs[0].Name, Time: s.Inputs[0].Kind == tabular.Time}
	from := low - margin*(high-low)
	if low > 0 && from <= 0 { // the input may be on a log scale
		from = low
	}
	for _, x := range floats.Span(make([]float64, points), from, high+margin*(high-low)) {
		var input any = x
		if band.Time {
			input = time.UnixMicro(int64(x * 1e6))
		}
		row, err := e.model.PredictRow(ctx, map[string]any{band.Input: input})
		if err != nil {
			return nil, err
		}
		for j, at := range row.Estimates {
			band.Add(j, x, at.Mean, at.Lower95, at.Upper95)
		}
	}
	return band, nil
}
