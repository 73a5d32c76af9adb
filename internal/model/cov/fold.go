package cov

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/simd"
)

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
