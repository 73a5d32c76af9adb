package cov

import (
	"context"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// maxLanes is the most shares into which the tiles of a sum are dealt. Each
// has an accumulator of its own, so the order of summation depends on the
// shapes alone.
const maxLanes = 16

// An Evaluator computes a Function's matrices and their gradients. It owns
// scratch memory, so it serves one call at a time, and allocates only to grow.
// Its results have the same bits for any number of threads.
//
// The Fold methods take the gradient of some L with respect to a covariance,
// and add that with respect to θ to dTheta, and those with respect to the
// inputs to dx and dz. The zero Matrix stands for a gradient that is not wanted.
type Evaluator struct {
	f       *Function
	threads int
	factors []float64   // by slot
	dSlots  []float64   // the gradient by their logs
	x, z    []embedding // by leaf
	workers []*worker
	runLane func(lane, worker int)
	done    <-chan struct{} // see Watch

	// The call in progress.
	visit    func(w *worker, e *Evaluator, t tile, lane int)
	lower    bool // visit only the tiles that touch the lower triangle
	lanes    int
	a, b     Matrix // visit's operands
	products [maxLanes]Matrix
}

// Evaluator returns an Evaluator that runs on the given number of threads,
// where 0 means GOMAXPROCS.
func (f *Function) Evaluator(threads int) *Evaluator {
	workers := pool.Workers(threads)
	e := &Evaluator{f: f, threads: workers, workers: make([]*worker, workers)}
	e.factors = make([]float64, len(f.slots))
	e.dSlots = make([]float64, len(f.slots))
	for _, l := range f.leaves {
		u, du := make([]float64, l.width()), make([]float64, l.width())
		e.x = append(e.x, embedding{u: u, du: du})
		e.z = append(e.z, embedding{u: u, du: du, right: true})
	}
	e.runLane = e.walk
	return e
}

// Watch makes later calls end early once ctx does. Their results are then of no use, so
// the caller must look at ctx after each.
func (e *Evaluator) Watch(ctx context.Context) { e.done = ctx.Done() }

// Cross sets k to K(x, z).
func (e *Evaluator) Cross(k Matrix, theta []float64, x, z Matrix) {
	e.prepare(theta, x, z, false)
	e.a = k
	e.run((*worker).store, e.strips())
}

// Gram sets the lower triangle of k to that of K(x, x). It may change the rest.
func (e *Evaluator) Gram(k Matrix, theta []float64, x Matrix) {
	e.prepare(theta, x, x, true)
	e.a = k
	e.run((*worker).store, e.strips())
}

func (w *worker) store(e *Evaluator, t tile, _ int) {
	linalg.Copy(t.of(e.a), w.evaluate(e, t, false))
}

// Diag sets dst to the diagonal of K(x, x).
func (e *Evaluator) Diag(dst, theta []float64, x Matrix) {
	e.prepare(theta, x, Matrix{}, false)
	copy(dst, e.worker(0).evaluateDiagonal(e, tile{rows: 1, cols: x.Rows}))
}

// Multiply sets dst to b·K(x, x), one tile at a time, without storing K.
func (e *Evaluator) Multiply(dst Matrix, theta []float64, x, b Matrix) {
	e.prepare(theta, x, x, true)
	e.a, e.b = dst, b
	lanes := e.lanesFor(b.Rows)
	linalg.Scale(dst, 0)
	for i := range lanes {
		linalg.Reset(&e.products[i], b.Rows, b.Cols)
	}
	e.run((*worker).multiply, lanes)
	for _, p := range e.products[:lanes] {
		for i := range p.Rows {
			simd.Kernels[float64]().Axpy(dst.Row(i), p.Row(i), 1)
		}
	}
}

// multiply uses the tile twice, once as its own mirror image.
func (w *worker) multiply(e *Evaluator, t tile, lane int) {
	k := w.evaluate(e, t, false)
	blas.Gemm(blas.NoTrans, blas.Trans, 1, linalg.Columns(e.b, t.j, t.cols), k, 1, linalg.Columns(e.a, t.i, t.rows), oneThread)
	if n := t.belowDiagonal(0); n > 0 { // the rest lies in a diagonal block, which is whole
		blas.Gemm(blas.NoTrans, blas.NoTrans, 1, linalg.Columns(e.b, t.i, t.rows), linalg.Columns(k, 0, n), 1, linalg.Columns(e.products[lane], t.j, n), oneThread)
	}
}

// FoldCross folds dK, the gradient with respect to K(x, z).
func (e *Evaluator) FoldCross(dTheta []float64, dx, dz, dK Matrix, theta []float64, x, z Matrix) {
	e.prepare(theta, x, z, false)
	e.a = dK
	e.fold((*worker).foldStored, dTheta, dx, dz, x, z)
}

// FoldGram folds the symmetric dK, the gradient with respect to all the
// elements of K(x, x). Only its lower triangle counts.
func (e *Evaluator) FoldGram(dTheta []float64, dx, dK Matrix, theta []float64, x Matrix) {
	e.prepare(theta, x, x, true)
	e.a = dK
	e.fold((*worker).foldStored, dTheta, dx, dx, x, x)
}

// FoldOuter is FoldGram for the symmetric part of dK = aᵀ·b, which it never stores.
func (e *Evaluator) FoldOuter(dTheta []float64, a, b Matrix, theta []float64, x Matrix) {
	e.prepare(theta, x, x, true)
	// (aᵀ·b + bᵀ·a)/2 is one product of twice the depth.
	t := a.Rows
	e.a = linalg.Resize(&e.products[0], x.Rows, 2*t)
	e.b = linalg.Resize(&e.products[1], x.Rows, 2*t)
	for side, m := range []Matrix{a, b} {
		linalg.Transpose(linalg.Columns(e.a, side*t, t), m)
		linalg.Transpose(linalg.Columns(e.b, (1-side)*t, t), m)
	}
	e.fold((*worker).foldOuter, dTheta, Matrix{}, Matrix{}, x, x)
}

func (w *worker) foldStored(e *Evaluator, t tile, lane int) {
	linalg.Copy(w.rootAdjoint(t), t.of(e.a))
	w.mirror(e, t)
	w.fold(e, t, lane)
}

func (w *worker) foldOuter(e *Evaluator, t tile, lane int) {
	blas.Gemm(blas.NoTrans, blas.Trans, 0.5, t.rowsOf(e.a), t.colsOf(e.b), 0, w.rootAdjoint(t), oneThread)
	w.mirror(e, t)
	w.fold(e, t, lane)
}

// mirror makes the lower triangle of a symmetric adjoint stand for both.
func (w *worker) mirror(e *Evaluator, t tile) {
	if !e.lower {
		return
	}
	for r := range t.rows {
		row := w.rootAdjoint(t).Row(r)
		below := row[:t.belowDiagonal(r)]
		simd.Kernels[float64]().Scale(below, below, 2)
		clear(row[t.belowDiagonal(r+1):])
	}
}

// FoldDiag folds dDiag, the gradient with respect to the diagonal of K(x, x).
func (e *Evaluator) FoldDiag(dTheta []float64, dx Matrix, dDiag, theta []float64, x Matrix) {
	e.prepare(theta, x, Matrix{}, false)
	w := e.worker(0)
	t := tile{rows: 1, cols: x.Rows}
	w.evaluateDiagonal(e, t)
	copy(w.rootAdjoint(t).Data, dDiag)
	w.distribute()
	e.lend(dTheta)
	for n, l := range e.f.leaves {
		e.x[n].clearSums(1)
		for i, v := range w.value[l.node].Data {
			e.x[n].sums[0].logWeight.Data[i] = 2 * v * w.adjoint[l.node].Data[i]
		}
		e.x[n].fold(l, e.dSlots, dx, x, e.factors)
	}
	e.collect(dTheta)
}

func (e *Evaluator) fold(visit func(*worker, *Evaluator, tile, int), dTheta []float64, dx, dz, x, z Matrix) {
	lanes := e.lanesFor(e.f.width())
	for n := range e.f.leaves {
		e.x[n].clearSums(1)
		e.z[n].clearSums(lanes)
	}
	e.run(visit, lanes)
	e.lend(dTheta)
	for n, l := range e.f.leaves {
		e.x[n].fold(l, e.dSlots, dx, x, e.factors)
		e.z[n].fold(l, e.dSlots, dz, z, e.factors)
	}
	e.collect(dTheta)
}

// lend moves each element of dTheta to one of its slots, where the sum goes on.
func (e *Evaluator) lend(dTheta []float64) {
	for i, s := range e.f.slots {
		e.dSlots[i] = 0
		if s.index >= 0 {
			e.dSlots[i] = dTheta[s.index]
			dTheta[s.index] = 0
		}
	}
}

// collect adds the slots' gradients to dTheta.
func (e *Evaluator) collect(dTheta []float64) {
	for i, s := range e.f.slots {
		if s.index >= 0 {
			dTheta[s.index] += e.dSlots[i]
		}
	}
}

func (e *Evaluator) prepare(theta []float64, x, z Matrix, lower bool) {
	if x.Cols != e.f.inputs || z.Rows > 0 && z.Cols != e.f.inputs || len(theta) != e.f.NumParams() {
		panic("cov: the inputs or parameters do not match the function")
	}
	e.lower = lower
	e.f.factors(e.factors, theta)
	for n, l := range e.f.leaves {
		e.x[n].set(l, x, e.factors)
		e.z[n].set(l, z, e.factors)
	}
}

// strips returns the number of rows of tiles.
func (e *Evaluator) strips() int { return (e.x[0].rows.Rows + tileRows - 1) / tileRows }

// lanesFor returns a number of lanes, a power of two so that threads share
// them evenly, whose accumulators of the given width cost little beside the tiles.
func (e *Evaluator) lanesFor(width int) int {
	lanes := 1
	for lanes < maxLanes && 4*lanes <= e.strips() && lanes*width <= e.x[0].rows.Rows {
		lanes *= 2
	}
	return lanes
}

func (e *Evaluator) run(visit func(*worker, *Evaluator, tile, int), lanes int) {
	e.visit = visit
	e.lanes = lanes
	pool.For(e.threads, lanes, e.runLane)
	e.a, e.b = Matrix{}, Matrix{}
}

// walk visits the tiles of one lane: every e.lanes'th strip, from the bottom,
// where those of a triangle are longest.
func (e *Evaluator) walk(lane, worker int) {
	w := e.worker(worker)
	rows, cols := e.x[0].rows.Rows, e.z[0].rows.Rows
	for i := (e.strips() - 1 - lane) * tileRows; i >= 0; i -= e.lanes * tileRows {
		t := tile{i: i, rows: min(tileRows, rows-i)}
		if e.lower {
			cols = i + t.rows
		}
		for ; t.j < cols; t.j += tileCols {
			select {
			case <-e.done:
				return
			default:
			}
			t.cols = min(tileCols, cols-t.j)
			e.visit(w, e, t, lane)
		}
	}
}

func (e *Evaluator) worker(i int) *worker {
	if e.workers[i] == nil {
		e.workers[i] = newWorker(e.f.nodes)
	}
	return e.workers[i]
}
