package decomp

import (
	"math"

	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// givens returns the rotation that takes (f, g) to (r, 0).
func givens(f, g float64) (cos, sin, r float64) {
	squares := f*f + g*g
	if squares < 0x1p-900 { // normalise has ruled out overflow
		return smallGivens(f, g)
	}
	r = math.Sqrt(squares)
	return f / r, g / r, r
}

func smallGivens(f, g float64) (cos, sin, r float64) {
	if g == 0 {
		return 1, 0, f
	}
	const scale = 0x1p600
	f *= scale
	g *= scale
	r = math.Sqrt(f*f + g*g)
	return f / r, g / r, r / scale
}

// The blocks in which rotations are applied. A strip of the vectors stays in L2
// for all the waiting sweeps. Those of a wave pass over it close behind one
// another, so that the waveSweeps + waveLength rows between them stay in L1.
const (
	stripWidth    = 32
	waitingSweeps = 96
	waveSweeps    = 32
	waveLength    = 48
)

// A basis is n vectors of n elements, on which the QR iteration's rotations act.
// It collects them and applies many at once. A nil *basis ignores them.
type basis struct {
	n, width int
	strips   []float64 // each holds width elements of every vector, vector by vector
	sweeps   []sweep
	cos, sin []float64
}

// A sweep is a run of rotations. The first is of vectors first and first+step,
// the next of that one and its other neighbour, and so on.
type sweep struct {
	first, step int
	cos, sin    []float64
}

// newBasis returns the columns of the square matrix q.
func newBasis(q matrix) *basis {
	n := q.Rows
	b := &basis{n: n, width: min(stripWidth, microkernel.RoundUp(n, line))}
	b.strips = microkernel.Aligned[float64](n * microkernel.RoundUp(n, b.width))
	room := n * min(2*n, waitingSweeps)
	b.cos, b.sin = make([]float64, 0, room), make([]float64, 0, room)
	for i := 0; i < n; i += b.width {
		rows := linalg.Rows(q, i, min(b.width, n-i))
		linalg.Transpose(linalg.Columns(b.strip(i/b.width), 0, rows.Rows), rows)
	}
	return b
}

func (b *basis) strip(i int) matrix { return linalg.Shaped(b.strips[i*b.n*b.width:], b.n, b.width) }

// rotate adds a sweep, as RotateRows defines it. The step is 1 or −1.
func (b *basis) rotate(first, step int, cos, sin []float64) {
	if b == nil {
		return
	}
	if len(b.cos)+len(cos) > cap(b.cos) {
		b.flush()
	}
	used := len(b.cos)
	b.cos, b.sin = append(b.cos, cos...), append(b.sin, sin...)
	b.sweeps = append(b.sweeps, sweep{first, step, b.cos[used:], b.sin[used:]})
}

// flush applies the waiting sweeps.
func (b *basis) flush() {
	threads := 0
	if float64(len(b.cos)*b.n) < kernels().Tuning.MinShare {
		threads = 1
	}
	pool.For(threads, microkernel.CeilDiv(b.n, b.width), func(i, _ int) {
		for rest := b.sweeps; len(rest) > 0; {
			n := 1
			for n < min(waveSweeps, len(rest)) && rest[n].step == rest[0].step {
				n++
			}
			applyWave(b.strip(i), rest[:n])
			rest = rest[n:]
		}
	})
	b.sweeps, b.cos, b.sin = b.sweeps[:0], b.cos[:0], b.sin[:0]
}

// applyWave applies sweeps that go the same way. Each keeps one row behind the
// one before, and so finds its rows finished.
func applyWave(strip matrix, sweeps []sweep) {
	k := kernels()
	step := sweeps[0].step
	start, end := math.MaxInt, math.MinInt // of the leader's path, counted along step
	for lag, s := range sweeps {
		start = min(start, s.first*step+lag)
		end = max(end, s.first*step+lag+len(s.cos))
	}
	for front := start; front < end; front += waveLength {
		for lag := range sweeps {
			s := &sweeps[lag]
			next := front - lag - s.first*step
			lo, hi := max(next, 0), min(next+waveLength, len(s.cos))
			if lo < hi {
				row := s.first + lo*step
				k.RotateRows(hi-lo, strip.Cols, s.cos[lo:], s.sin[lo:], strip.Data, row*strip.Stride, step*strip.Stride)
			}
		}
	}
}

// store sets column j of the square matrix dst to vector order[j], which it
// negates if signs is not nil and has a negative element for that vector.
func (b *basis) store(dst matrix, order []int, signs []float64) {
	if b == nil {
		return
	}
	b.flush()
	k := kernels()
	sorted := newMatrix(b.n, b.width)
	for i := 0; i < b.n; i += b.width {
		strip := b.strip(i / b.width)
		for j, vector := range order {
			if signs != nil && signs[vector] < 0 {
				k.Scale(sorted.Row(j), strip.Row(vector), -1)
			} else {
				copy(sorted.Row(j), strip.Row(vector))
			}
		}
		rows := linalg.Rows(dst, i, min(b.width, b.n-i))
		linalg.Transpose(rows, linalg.Columns(sorted, 0, rows.Rows))
	}
}
