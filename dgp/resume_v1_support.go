package dgp

import (
	"cmp"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
)

// Only the frozen resume_v1.go uses these.

// ascending returns the indices of the losses, the least first.
func ascending(losses []float64) []int {
	order := make([]int, len(losses))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(losses[i], losses[j]) })
	return order
}

func broadcastBytes(data *rows.Source, b []byte) ([]byte, error) { return data.BroadcastBytes(b) }
