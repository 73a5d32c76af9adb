package schema

import (
	"slices"

	"github.com/arcgp/arcgp/internal/data/table"
)

// visits chooses which of some numbered items to look at in a row of a file, where
// each reads one column. In a sparse file, most need no look if their cell is 0.
type visits struct {
	all, always []int
	byColumn    []int // the item that reads each column, unless it is in always; or -1
	chosen      []int
}

func newVisits(r *table.Reader) *visits {
	v := &visits{}
	if r.Sparse {
		v.byColumn = slices.Repeat([]int{-1}, len(r.Names))
	}
	return v
}

// add notes the next item, and whether it needs a look even at a 0.
func (v *visits) add(item, column int, always bool) {
	v.all = append(v.all, item)
	switch {
	case v.byColumn == nil:
	case always:
		v.always = append(v.always, item)
	default:
		v.byColumn[column] = item
	}
}

// of returns the items for r's current row, in increasing order. If r lists its
// stored columns, the result is valid only until the next call.
func (v *visits) of(r *table.Reader) []int {
	if r.Stored == nil {
		return v.all
	}
	v.chosen = append(v.chosen[:0], v.always...)
	for _, column := range r.Stored {
		if item := v.byColumn[column]; item >= 0 {
			v.chosen = append(v.chosen, item)
		}
	}
	slices.Sort(v.chosen)
	return v.chosen
}
