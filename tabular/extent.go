package tabular

import (
	"context"
	"slices"

	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/modelfile"
)

// An extent is the range of one column in training. That of a category is unused.
type extent struct{ least, most float64 }

// A domain is where a model was trained. It lies behind a pointer, so that a Model stays comparable.
type domain struct {
	extents []extent // of the input columns; nil for a file that has none
}

// extentsEntry is the array in which a Model keeps the extent of each input column.
const extentsEntry = "table_range"

// extents returns those of the columns of e. It is collective.
func (e *encoding) extents(ctx context.Context) ([]extent, error) {
	summary, err := svidata.Source(e.rows).Summary(ctx)
	if err != nil {
		return nil, err
	}
	extents := make([]extent, len(e.schema.Inputs))
	for i := range extents {
		j := e.schema.Inputs[i].First()
		extents[i] = extent{summary.X.Min[j], summary.X.Max[j]}
	}
	return extents, nil
}

// united returns extents that cover a and b, or nil if a is.
func united(a, b []extent) (both []extent) {
	for i := range a {
		both = append(both, extent{min(a[i].least, b[i].least), max(a[i].most, b[i].most)})
	}
	return both
}

func putExtents(a *modelfile.Archive, extents []extent) {
	var values []float64
	for _, e := range extents {
		values = append(values, e.least, e.most)
	}
	if values != nil {
		modelfile.Put(a, extentsEntry, values, len(extents), 2)
	}
}

// getExtents returns nil for a file that has none.
func getExtents(a *modelfile.Archive, columns int) (extents []extent, err error) {
	if !a.Has(extentsEntry) {
		return nil, nil
	}
	values, err := modelfile.Get[float64](a, extentsEntry, columns, 2)
	for pair := range slices.Chunk(values, 2) {
		extents = append(extents, extent{pair[0], pair[1]})
	}
	return extents, err
}
