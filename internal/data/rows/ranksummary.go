package rows

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/arcgp/arcgp/blas"
)

// A rankSummary is one rank's contribution to a Summary.
type rankSummary struct {
	columns      []moments // of the inputs, and then of the targets
	nonZeros     []float64
	mostNonZeros int
	digest       uint64

	weight      float64
	missing     []float64 // rows that lack each target
	present     []float64 // the weight of the others
	annotations [4]uint64 // a digest of each
}

func mix(digest, word uint64) uint64 {
	return (bits.RotateLeft64(digest, 29) ^ word) * 0x9e3779b97f4a7c15
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func notFinite(what string, v float64, row, column int) error {
	return fmt.Errorf("the %s hold %v at row %d, column %d (counting from 0)", what, v, row, column)
}

// scanDense takes in a dense table without weights. Checkpoints hold its digest, so
// that must keep its bits.
func (p *rankSummary) scanDense(ctx context.Context, s *Source) error {
	return s.ScanRows(ctx, func(b Block[float64], first int) error {
		if err := cmp.Or(p.addInputs(b.X, first), p.addRest(&b, first)); err != nil {
			return err
		}
		for i := range b.Len() {
			p.countNonZeros(b.X.Row(i))
		}
		p.addTargets(b.Y, p.columns[s.inputs:])
		return nil
	})
}

// addRest checks the targets of a block and counts the missing ones, and takes in its
// annotations.
func (p *rankSummary) addRest(b *Block[float64], first int) error {
	for i := range b.Len() {
		y := b.Y.Row(i)
		weight := b.WeightAt(i)
		p.weight += weight
		for j, v := range y {
			switch {
			case finite(v):
				p.present[j] += weight
			case math.IsNaN(v) && slices.ContainsFunc(y, finite):
				p.missing[j]++
			default:
				return notFinite("targets", v, first+i, j)
			}
		}
	}
	for k, values := range [...][]float64{b.Weight, b.Order, b.NoiseSD} {
		for _, v := range values {
			p.annotations[k] = mix(p.annotations[k], math.Float64bits(v+0)) // −0 counts as 0
		}
	}
	for _, group := range b.Group {
		p.annotations[3] = mix(p.annotations[3], group)
	}
	return nil
}

func (p *rankSummary) addInputs(x blas.Matrix[float64], first int) error {
	digest := p.digest
	for i, v := range x.Data {
		if !finite(v) {
			return notFinite("inputs", v, first+i/x.Cols, i%x.Cols)
		}
		digest = mix(digest, math.Float64bits(v))
	}
	p.digest = digest
	for j := range x.Cols {
		p.columns[j].merge(columnMoments(x.Data[j:], x.Cols))
	}
	return nil
}

func (p *rankSummary) addTargets(y blas.Matrix[float64], columns []moments) {
	for _, v := range y.Data {
		if math.IsNaN(v) {
			v = math.Inf(1) // which has only one form
		}
		p.digest = mix(p.digest, math.Float64bits(v))
	}
	present := make([]float64, 0, y.Rows)
	for j := range columns {
		present = present[:0]
		for i := range y.Rows {
			if v := y.Row(i)[j]; finite(v) {
				present = append(present, v)
			}
		}
		if len(present) > 0 {
			columns[j].merge(columnMoments(present, 1))
		}
	}
}

func (p *rankSummary) countNonZeros(row []float64) {
	total := 0
	for j, v := range row {
		n := 0
		if math.Float64bits(v)<<1 != 0 { // unlike v != 0, this needs no branch
			n = 1
		}
		p.nonZeros[j] += float64(n)
		total += n
	}
	p.mostNonZeros = max(p.mostNonZeros, total)
}

// scanRows takes in a sparse or a weighted table. The result does not depend on its blocks.
func (p *rankSummary) scanRows(ctx context.Context, s *Source) error {
	columns := make([]running, len(p.columns))
	every := make([]int32, max(s.inputs, s.targets))
	for j := range every {
		every[j] = int32(j)
	}
	err := s.ScanRows(ctx, func(b Block[float64], first int) error {
		for i := range b.Len() {
			row := RowAt(&b, i)
			if !s.sparse {
				p.countNonZeros(row.Value)
				row.Index = every[:s.inputs]
			} else {
				p.mostNonZeros = max(p.mostNonZeros, len(row.Index))
			}
			if k := p.addSparse(row.Index, row.Value, row.Weight, columns[:s.inputs]); k >= 0 {
				return notFinite("inputs", row.Value[k], first+i, int(row.Index[k]))
			}
			p.addSparse(every[:s.targets], b.Y.Row(i), row.Weight, columns[s.inputs:])
		}
		return p.addRest(&b, first)
	})
	for j := range s.inputs {
		p.columns[j] = columns[j].withZeros(s.LocalRows(), p.weight)
		p.nonZeros[j] = float64(columns[j].count)
	}
	for j := range s.targets {
		p.columns[s.inputs+j] = columns[s.inputs+j].withZeros(s.LocalRows()-int(p.missing[j]), p.present[j])
	}
	return err
}

// addSparse adds the non-zeros of a row to their columns. It skips values that are not
// finite, and returns the position of one, or -1.
func (p *rankSummary) addSparse(index []int32, values []float64, weight float64, columns []running) (skipped int) {
	skipped = -1
	digest := mix(p.digest, uint64(len(index))+1)
	values = values[:len(index)]
	for k, j := range index {
		v := values[k]
		if v == 0 {
			continue
		}
		c := &columns[j]
		if !c.covers(v) {
			if !finite(v) {
				skipped = k
				continue
			}
			c.widen(v)
		}
		c.add(v, weight)
		digest = mix(digest, math.Float64bits(v)) + uint64(j)
	}
	p.digest = digest
	return skipped
}
