package encoder

import (
	"context"

	"github.com/arcgp/arcgp/dgp/internal/effects"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// Sweep improves a fit to a sample of so many rows of data. A category or words that
// the sample is too small for are fitted anew, to up to most rows. It is collective.
func (e *Encoder) Sweep(ctx context.Context, fit *effects.Fit, data *rows.Source, sampled, most int, t Targets) (*effects.Fit, error) {
	const rowsPerColumn = 100 // beyond which more rows say little
	total, _, _ := data.Dims()
	var terms []int
	wanted := 0
	for term := numberTerms * len(e.Numbers); term < len(e.terms)-1; term++ {
		columns := int(e.terms[term+1] - e.terms[term])
		enough := min(rowsPerColumn*columns, most)
		if sampled < min(enough, total) {
			terms = append(terms, term)
			wanted = max(wanted, enough)
		}
	}
	if terms == nil {
		return fit, nil
	}
	sweep := effects.NewDesign(e.terms, t.Outputs).NewSweep(fit, terms)
	stride := max(1, total/wanted)
	add := e.adder(t, sweep.Add)
	err := data.ScanRows(ctx, func(b rows.Block[float64], first int) error {
		for i := range b.Len() {
			if rng.Key(uint64(first+i))%uint64(stride) == 0 {
				add(&b, i)
			}
		}
		return nil
	})
	if err := data.Agree(err); err != nil {
		return nil, err
	}
	return sweep.Finish(data.Sum)
}
