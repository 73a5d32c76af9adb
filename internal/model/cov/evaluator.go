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
	b := linalg.Columns(e.b, t.j, t.cols)
	dst := linalg.Columns(e.a, t.i, t.rows)
	blas.Gemm(blas.NoTrans, blas.Trans, 1, b, k, 1, dst, oneThread)

	n := t.belowDiagonal(0) // the rest lies in a diagonal block, which is whole
	if n > 0 {
		b = linalg.Columns(e.b, t.i, t.rows)
		dst = linalg.Columns(e.products[lane], t.j, n)
		blas.Gemm(blas.NoTrans, blas.NoTrans, 1, b, linalg.Columns(k, 0, n), 1, dst, oneThread)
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
