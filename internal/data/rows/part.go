package rows

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/arcgp/arcgp/blas"
)

// A part is one rank's contribution to a Summary.
type part struct {
	columns      []moments // of the inputs, and then of the targets
	nonZeros     []float64
	mostNonZeros int
	digest       uint64
}

func mix(digest, word uint64) uint64 {
	return (bits.RotateLeft64(digest, 29) ^ word) * 0x9e3779b97f4a7c15
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func notFinite(what string, v float64, row, column int) error {
	return fmt.Errorf("the %s hold %v at row %d, column %d (counting from 0)", what, v, row, column)
}

// scanDense takes in a dense table. Checkpoints hold its digest, so that must keep
// its bits.
func (p *part) scanDense(ctx context.Context, s *Source) error {
	return s.ScanRows(ctx, func(b Block[float64], first int) error {
		if err := p.addDense("inputs", b.X, first, p.columns[:s.inputs]); err != nil {
			return err
		}
		for i := range b.Len() {
			p.countNonZeros(b.X.Row(i))
		}
		return p.addDense("targets", b.Y, first, p.columns[s.inputs:])
	})
}

func (p *part) addDense(what string, block blas.Matrix[float64], first int, columns []moments) error {
	width := len(columns)
	digest := p.digest
	for i, v := range block.Data {
		if !finite(v) {
			return notFinite(what, v, first+i/width, i%width)
		}
		digest = mix(digest, math.Float64bits(v))
	}
	p.digest = digest
	for j := range columns {
		columns[j].merge(columnMoments(block.Data[j:], width))
	}
	return nil
}

func (p *part) countNonZeros(row []float64) {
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

// scanSparse takes in a sparse table. The result does not depend on its blocks.
func (p *part) scanSparse(ctx context.Context, s *Source) error {
	columns := make([]running, len(p.columns))
	targets := Row{Index: make([]int32, s.targets)}
	for j := range targets.Index {
		targets.Index[j] = int32(j)
	}
	err := s.ScanRows(ctx, func(b Block[float64], first int) error {
		for i := range b.Len() {
			row := RowAt(&b, i)
			p.mostNonZeros = max(p.mostNonZeros, len(row.Index))
			if err := p.addSparse("inputs", row, first+i, columns[:s.inputs]); err != nil {
				return err
			}
			targets.Value = b.Y.Row(i)
			if err := p.addSparse("targets", targets, first+i, columns[s.inputs:]); err != nil {
				return err
			}
		}
		return nil
	})
	for j := range columns {
		p.columns[j] = columns[j].moments()
		p.columns[j].merge(moments{n: float64(s.LocalRows()) - columns[j].n})
	}
	for j := range p.nonZeros {
		p.nonZeros[j] = columns[j].n
	}
	return err
}

// addSparse adds the non-zeros of row i to their columns.
func (p *part) addSparse(what string, row Row, i int, columns []running) error {
	digest := mix(p.digest, uint64(len(row.Index))+1)
	values := row.Value[:len(row.Index)]
	for k, j := range row.Index {
		v := values[k]
		if v == 0 {
			continue
		}
		c := &columns[j]
		if !c.covers(v) {
			if !finite(v) {
				return notFinite(what, v, i, int(j))
			}
			c.widen(v)
		}
		c.add(v)
		digest = mix(digest, math.Float64bits(v)) + uint64(j)
	}
	p.digest = digest
	return nil
}
