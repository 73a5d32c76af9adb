package cov

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/num/simd"
)

// A tile's values, slopes and adjoints take 96 KiB each, and stay in L2 together.
const tileRows, tileCols = 48, 256

var oneThread = &blas.Options{Threads: 1}

// A tile is a part of a covariance matrix.
type tile struct{ i, j, rows, cols int }

func (t tile) of(a Matrix) Matrix      { return linalg.View(a, t.i, t.j, t.rows, t.cols) }
func (t tile) rowsOf(a Matrix) Matrix  { return linalg.Rows(a, t.i, t.rows) }
func (t tile) colsOf(a Matrix) Matrix  { return linalg.Rows(a, t.j, t.cols) }
func (t tile) belowDiagonal(r int) int { return max(0, min(t.i+r-t.j, t.cols)) }

// A worker holds one tile of every node of the expression.
type worker struct {
	nodes   []node
	value   []Matrix
	slope   []Matrix // a leaf's derivative by the squared distance
	byShape []Matrix // and that by the log of its shape
	adjoint []Matrix
	scratch [2 * tileCols]float64
}

func newWorker(nodes []node) *worker {
	n := len(nodes)
	return &worker{
		nodes:   nodes,
		value:   make([]Matrix, n),
		slope:   make([]Matrix, n),
		byShape: make([]Matrix, n),
		adjoint: make([]Matrix, n),
	}
}

// evaluate returns the tile t of the covariance of e.x and e.z.
func (w *worker) evaluate(e *Evaluator, t tile, derivatives bool) Matrix {
	for n, l := range e.f.leaves {
		w.evaluateLeaf(l, &e.x[n], &e.z[n], t, derivatives)
	}
	return w.combine()
}

func (w *worker) evaluateLeaf(l *leaf, x, z *embedding, t tile, derivatives bool) {
	left, right := t.rowsOf(x.rows), t.colsOf(z.rows)
	value := linalg.Resize(&w.value[l.node], t.rows, t.cols)
	blas.Gemm(blas.NoTrans, blas.Trans, 1, left, right, 0, value, oneThread)

	width := l.width()
	rightWeights := z.weights()[t.j:][:t.cols]
	pairs := family.Pairs{Shape: x.shape, Others: right, Scratch: w.scratch[:]}
	for r, weight := range x.weights()[t.i:][:t.rows] {
		row := left.Row(r)
		pairs.U = row[:width]
		pairs.G = value.Row(r)
		if derivatives {
			pairs.Slope = linalg.Resize(&w.slope[l.node], t.rows, t.cols).Row(r)
		}
		if derivatives && l.Shape != nil {
			pairs.ByShape = linalg.Resize(&w.byShape[l.node], t.rows, t.cols).Row(r)
		}
		l.Evaluate(pairs, row[width])
		l.weigh(pairs.G, weight, rightWeights)
		l.weigh(pairs.Slope, weight, rightWeights)
		l.weigh(pairs.ByShape, weight, rightWeights)
	}
}

// weigh multiplies a row of a tile, unless it is nil, by the weights of both sides.
func (l *leaf) weigh(row []float64, left float64, right []float64) {
	if row == nil {
		return
	}
	vec := simd.Kernels[float64]()
	if l.Geometry == family.Spherical {
		vec.Mul(row, row, right)
		vec.Scale(row, row, left)
	} else { // all the weights are equal
		vec.Scale(row, row, left*left)
	}
}

// evaluateDiagonal returns the variances of the rows of e.x that are t's columns.
func (w *worker) evaluateDiagonal(e *Evaluator, t tile) []float64 {
	for n, l := range e.f.leaves {
		value := linalg.Resize(&w.value[l.node], 1, t.cols).Data
		for j, weight := range e.x[n].weights()[t.j:][:t.cols] {
			value[j] = weight * weight * l.AtZero
		}
	}
	return w.combine().Data
}

// combine computes the sums and products of the leaves, and returns the root.
func (w *worker) combine() Matrix {
	vec := simd.Kernels[float64]()
	for i, n := range w.nodes {
		if n.operator.isLeaf() {
			continue
		}
		a, b := w.value[n.left], w.value[n.right]
		value := linalg.Resize(&w.value[i], a.Rows, a.Cols).Data
		if n.operator == Product {
			vec.Mul(value, a.Data, b.Data)
		} else {
			copy(value, a.Data)
			vec.Axpy(value, b.Data, 1)
		}
	}
	return w.value[len(w.nodes)-1]
}

// rootAdjoint returns the place for the gradient with respect to tile t.
func (w *worker) rootAdjoint(t tile) Matrix {
	return linalg.Resize(&w.adjoint[len(w.nodes)-1], t.rows, t.cols)
}

// distribute is the reverse of combine: it takes the root's adjoint to the leaves.
func (w *worker) distribute() {
	for i := len(w.nodes) - 1; i >= 0; i-- {
		n := w.nodes[i]
		if n.operator.isLeaf() {
			continue
		}
		from := w.adjoint[i]
		for _, pair := range [][2]int{{n.left, n.right}, {n.right, n.left}} {
			to := linalg.Resize(&w.adjoint[pair[0]], from.Rows, from.Cols).Data
			if n.operator == Product {
				simd.Kernels[float64]().Mul(to, from.Data, w.value[pair[1]].Data)
			} else {
				copy(to, from.Data)
			}
		}
	}
}

// fold adds the effect of the root's adjoint on tile t to the sums for the
// rows of e.x, and to the lane's sums for those of e.z.
func (w *worker) fold(e *Evaluator, t tile, lane int) {
	vec := simd.Kernels[float64]()
	w.evaluate(e, t, true)
	w.distribute()
	for n, l := range e.f.leaves {
		x, z := &e.x[n], &e.z[n]
		dx, dz := &x.sums[0], &z.sums[lane]
		adjoint, value, slope := w.adjoint[l.node], w.value[l.node], w.slope[l.node]
		vec.Mul(slope.Data, slope.Data, adjoint.Data)
		blas.Gemm(blas.NoTrans, blas.NoTrans, 1, slope, t.colsOf(z.rows), 1, t.rowsOf(dx.pull), oneThread)
		blas.Gemm(blas.Trans, blas.NoTrans, 1, slope, t.rowsOf(x.rows), 1, t.colsOf(dz.pull), oneThread)
		if l.Shape != nil {
			for r := range t.rows {
				x.logShape.Data[t.i+r] += vec.Dot(adjoint.Row(r), w.byShape[l.node].Row(r))
			}
		}
		vec.Mul(adjoint.Data, adjoint.Data, value.Data)
		for r := range t.rows {
			dx.logWeight.Data[t.i+r] += vec.Sum(adjoint.Row(r))
			vec.Axpy(dz.logWeight.Data[t.j:][:t.cols], adjoint.Row(r), 1)
		}
	}
}
