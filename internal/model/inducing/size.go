package inducing

import (
	"fmt"

	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/data/rows"
)

// A Size is what the cost of a model with inducing variables can be traded against.
type Size struct {
	Count int `json:"count"` // of points, or of frequencies
	Batch int `json:"batch"`

	Sample int `json:"sample"` // rows from which the points are placed; Decide sets it
}

// A default count and batch shrink no further than these.
const (
	FewestPoints = 4
	FewestRows   = 32
)

// Within returns s, shrunk as far as it takes to suit the allowance, but not below least.
// It leaves alone whatever hardly bears on the excess.
func (s Size) Within(a rows.Allowance, least Size, cost func(Size) rows.Cost) Size {
	excess := func(count, batch int) float64 {
		return a.Excess(cost(Size{Count: count, Batch: batch, Sample: s.Sample}))
	}
	for {
		before := s
		s.Count = shrink(s.Count, least.Count, func(count int) float64 { return excess(count, s.Batch) })
		s.Batch = shrink(s.Batch, least.Batch, func(batch int) float64 { return excess(s.Count, batch) })
		if s == before {
			return s
		}
	}
}

// shrink takes an eighth off n, if there is an excess and going down to least would ease it.
func shrink(n, least int, excess func(n int) float64) int {
	const worthwhile = 0.9
	now := excess(n)
	if now > 1 && n > least && excess(least) < worthwhile*now {
		return max(n-n/8-1, least)
	}
	return n
}

// Decide returns the size that p holds under the name, or records s there for a fit of
// data. No size exceeds the usual one.
func (s Size) Decide(p *plan.Plan, name string, usual Size, data *rows.Source, a rows.Allowance) (Size, error) {
	s.Sample = sampleRows(data, s.Count, a)
	s, err := plan.Decide(p, name, s)
	if err == nil && (min(s.Count, s.Batch, s.Sample) < 1 || s.Count > usual.Count || s.Batch > usual.Batch) {
		err = plan.ErrDamaged
	}
	return s, err
}

// Notices tells of a count that is below the usual one.
func (s Size) Notices(usual Size) []string {
	if s.Count == usual.Count {
		return nil
	}
	return []string{fmt.Sprintf("to suit the memory or time budget, the inducing points or frequencies were cut from %d to %d", usual.Count, s.Count)}
}

// sampleRows returns how many rows of data to draw for placing count points.
func sampleRows(data *rows.Source, count int, a rows.Allowance) int {
	n, inputs, targets := data.Dims()
	wanted := max(16*float64(count), 2000)
	// A raw copy and an encoded one must fit in an eighth of the limit.
	room := float64(data.Budget().Portion(8)) / (16 * float64(inputs+targets))
	// With many points it is k-means that must be brief, as if the rows were wider.
	width := max(inputs, int(min(float64(count)*float64(inputs+10)/256, 1e9)))
	sized := a.SampleRows(int(min(wanted, room, float64(n))), width, 4)
	return min(max(sized, count), n)
}

// PartRows returns how many rows of a batch a [Stochastic] takes at once. That bounds its
// memory, and the time between two looks at its context.
func PartRows(size, functions, inputs int) int {
	const work, values = 2e9, 1 << 19
	m := float64(size)
	byWork := work / (3 * m * (m*float64(functions) + float64(inputs)))
	byMemory := values / max(float64(inputs), m)
	// Each part repeats a solve that costs as much as m rows of one function.
	return int(max(min(byWork, byMemory), m/float64(functions)/2, FewestRows))
}
