package ensemble

import (
	"slices"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
)

// A View is how the members see a table. It never changes.
type View struct {
	Inputs  *encoder.Encoder
	Targets []scale.Target // nil for classes
	Shares  []float64      // of each class among the training rows; nil for numbers

	Offsets []float64 // for counts, as in lik.HeadConfig; their Targets change nothing
	Trend   *Trend    // nil if no input is a time
}

// Encoding returns the view for training, with rows of the given width.
func (v *View) Encoding(width, targets int) rows.Encoding[float32] {
	write := v.Inputs.Writer()
	encode := func(x, y []float32, raw rows.Row, rawY []float64) {
		write(x, raw)
		for j, value := range rawY {
			if v.Shares == nil && v.Offsets == nil { // classes and counts go in as they are
				value = v.Targets[j].View(value)
			}
			y[j] = float32(value)
		}
	}
	return rows.Encoding[float32]{Inputs: width, Targets: targets, EncodeRow: encode}
}

// Widened returns the view whose ranges also cover the rows of a summary. A target
// that is negative there loses its floor.
func (v *View) Widened(summary *rows.Summary) *View {
	wide := *v
	wide.Inputs = v.Inputs.Widened(summary.X.Min, summary.X.Max)
	wide.Targets = slices.Clone(v.Targets)
	for j := range wide.Targets {
		if summary.Y.Min[j] < 0 {
			wide.Targets[j].Floor = false
		}
	}
	if v.Trend != nil {
		trend := *v.Trend
		trend.From, trend.To = wide.Inputs.Bounds(trend.Input)
		wide.Trend = &trend
	}
	return &wide
}

// width returns the room that any encoded row fits in.
func (v *View) width() int { return v.Inputs.Width(v.Inputs.Len()) }
