package rows

// A margin is a sparse table that holds the annotations and the gaps of another, row
// by row, so that they can lie in memory or on disk as any rows do. These are its
// columns.
const (
	marginWeight = iota
	marginGroup
	marginOrder
	marginNoiseSD
	marginGaps // and one more for each further input
)

// MarginWidth returns the number of columns in the margin of so many inputs.
func MarginWidth(inputs int) int { return marginGaps + inputs }

// Margin sets m to the row of a margin for r, in the memory that it has.
func (r *Row) Margin(m *Row) {
	m.Index = m.Index[:0]
	m.Value = m.Value[:0]
	weight := r.Weight
	if weight == 1 { // the usual value takes no room
		weight = 0
	}
	for j, v := range [...]float64{marginWeight: weight, marginGroup: float64(r.Group), marginOrder: r.Order, marginNoiseSD: r.NoiseSD} {
		if v != 0 {
			m.Index = append(m.Index, int32(j))
			m.Value = append(m.Value, v)
		}
	}
	for _, j := range r.Gaps {
		m.Index = append(m.Index, marginGaps+j)
		m.Value = append(m.Value, 1)
	}
}

// WithMargin returns s with those annotations of margin that has names. s must be
// neither a view nor shared.
func (s *Source) WithMargin(has Annotated, margin *Source) *Source {
	return s.annotated(has, func(dst Block[float64], first int) error {
		stored := blocks.Get().(*Block[float64])
		defer blocks.Put(stored)
		if err := margin.fill(stored, first, dst.Len()); err != nil {
			return err
		}
		var gaps []int32
		for i := range dst.Len() {
			values := [marginGaps]float64{marginWeight: 1}
			gaps = gaps[:0]
			index, value := stored.sparse.entries(i)
			for k, j := range index {
				if j < marginGaps {
					values[j] = value[k]
				} else {
					gaps = append(gaps, j-marginGaps)
				}
			}
			setIfThere(dst.Weight, i, values[marginWeight])
			setIfThere(dst.Group, i, uint64(values[marginGroup]))
			setIfThere(dst.Order, i, values[marginOrder])
			setIfThere(dst.NoiseSD, i, values[marginNoiseSD])
			if dst.gaps != nil {
				dst.gaps.AppendOnes(gaps)
			}
		}
		return nil
	})
}

func setIfThere[E any](values []E, i int, v E) {
	if values != nil {
		values[i] = v
	}
}
