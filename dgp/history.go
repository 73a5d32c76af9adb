package dgp

import (
	"context"
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/dgp/internal/ensemble"
	"github.com/arcgp/arcgp/internal/data/rows"
)

// A history is what a trend is fitted to: a sample of some rows, and the range of
// their times.
type history struct {
	input       int
	first, last float64
	sample      rows.Block[float64]
}

// timeInput returns the input along which a trend carries on: the rows' order, or
// else the first date. It returns −1 if there is none.
func (f *fitter) timeInput(e *encoder.Encoder) int {
	inputs := f.data.Inputs()
	input := slices.IndexFunc(inputs, func(in rows.Input) bool { return in.Order && in.Kind != rows.Level })
	if input < 0 {
		input = slices.IndexFunc(inputs, func(in rows.Input) bool { return in.Kind == rows.Date })
	}
	if input < 0 || e.NumberOf(input) < 0 || inputs[input].Log {
		return -1
	}
	return input
}

// addHistories gives each fold the history of its training rows.
func (f *fitter) addHistories(ctx context.Context, e *encoder.Encoder, folds []*fold) error {
	const trendRows = 4000
	input := f.timeInput(e)
	if input < 0 {
		return nil
	}
	for _, fold := range folds {
		sample, err := f.sample(ctx, fold.train, trendRows)
		if err != nil {
			return err
		}
		summary := f.summary
		if f.data.Ordered() {
			if summary, err = fold.train.Summary(ctx); err != nil {
				return err
			}
		}
		fold.history = &history{input, summary.X.Min[input], summary.X.Max[input], sample}
	}
	return nil
}

// extend returns v with the trend of the history, which may be nil.
func (h *history) extend(v *ensemble.View) *ensemble.View {
	if h == nil {
		return v
	}
	return v.Until(h.sample, h.input, h.first, h.last)
}
