package dense

import (
	"context"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// Package linalg finishes what it starts, which for a large matrix takes minutes. Here its
// routines work on panels, and the context is looked at in between. After an error the
// matrices are of no use.

// A matrix of order up to wholeOrder takes a fraction of a second, and is not cut.
// Tests lower these.
var wholeOrder, panelOrder = 2048, 512

// interruptible returns ctx if inference on the rows x takes long. Otherwise it returns a
// context that never ends, so that even a fit with no time left has a model.
func interruptible(ctx context.Context, x cov.Matrix) context.Context {
	const briefGram = 2e9
	if n := float64(x.Rows); x.Rows > wholeOrder || n*n*float64(x.Cols) > briefGram {
		return ctx
	}
	return context.WithoutCancel(ctx)
}

// inPanels calls visit on consecutive parts of [from, to) until ctx ends.
func inPanels(ctx context.Context, from, to int, visit func(first, size int)) error {
	for first := from; first < to && ctx.Err() == nil; first += panelOrder {
		visit(first, min(panelOrder, to-first))
	}
	return ctx.Err()
}

// cholesky is [linalg.Cholesky].
func cholesky(ctx context.Context, a cov.Matrix, o *blas.Options) error {
	n := a.Rows
	if n <= wholeOrder {
		return linalg.Cholesky(a, o)
	}
	for k := 0; k < n; k += panelOrder {
		size := min(panelOrder, n-k)
		next := k + size
		pivot := linalg.View(a, k, k, size, size)
		if err := linalg.Cholesky(pivot, o); err != nil || next == n {
			return err
		}
		linalg.Scale(linalg.View(a, k, next, size, n-next), 0)
		linalg.Trsm(linalg.Right, blas.Trans, 1, linalg.Lower(pivot), linalg.View(a, next, k, n-next, size), o)
		err := inPanels(ctx, next, n, func(j, width int) {
			left, right := linalg.View(a, j, k, n-j, size), linalg.View(a, j, k, width, size)
			blas.Gemm(blas.NoTrans, blas.Trans, -1, left, right, 1, linalg.View(a, j, j, n-j, width), o)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// choleskyJitter is [linalg.CholeskyJitter].
func choleskyJitter(ctx context.Context, l, a cov.Matrix, o *blas.Options) (jitter float64, err error) {
	n := a.Rows
	if n <= wholeOrder {
		return linalg.CholeskyJitter(l, a, o)
	}
	return linalg.SearchJitter(l, a, func(jitter float64) (bool, error) {
		err := inPanels(ctx, 0, n, func(i, size int) {
			linalg.Copy(linalg.View(l, i, 0, size, i+size), linalg.View(a, i, 0, size, i+size))
		})
		if err != nil {
			return false, err
		}
		linalg.AddDiagonal(l, jitter)
		if cholesky(ctx, l, o) != nil {
			return false, ctx.Err()
		}
		return true, nil
	})
}

// forwardSolve sets b to L⁻¹·b.
func forwardSolve(ctx context.Context, l, b cov.Matrix, o *blas.Options) error {
	if l.Rows <= wholeOrder || b.Cols <= panelOrder {
		linalg.Trsm(linalg.Left, blas.NoTrans, 1, linalg.Lower(l), b, o)
		return nil
	}
	return inPanels(ctx, 0, l.Rows, func(i, size int) {
		_ = inPanels(ctx, 0, b.Cols, func(j, width int) { // the outer call reports the error
			part := linalg.View(b, i, j, size, width)
			blas.Gemm(blas.NoTrans, blas.NoTrans, -1, linalg.View(l, i, 0, size, i), linalg.View(b, 0, j, i, width), 1, part, o)
			linalg.Trsm(linalg.Left, blas.NoTrans, 1, linalg.Lower(linalg.View(l, i, i, size, size)), part, o)
		})
	})
}

// cholInverse overwrites l, whose upper triangle is zero, with the lower triangle of (L·Lᵀ)⁻¹.
func cholInverse(ctx context.Context, l cov.Matrix, o *blas.Options) error {
	n := l.Rows
	if n <= wholeOrder {
		linalg.CholInverse(l, o)
		return nil
	}
	var block cov.Matrix
	// eachBlock visits the lower triangle's blocks, row by row, and replaces each by what
	// visit leaves in the given matrix.
	eachBlock := func(visit func(result cov.Matrix, i, j int)) error {
		return inPanels(ctx, 0, n, func(i, size int) {
			_ = inPanels(ctx, 0, i+size, func(j, width int) { // the outer call reports the error
				visit(linalg.Resize(&block, size, width), i, j)
				linalg.Copy(linalg.View(l, i, j, size, width), block)
			})
		})
	}
	// A block of M = L⁻¹ needs L to its right and M above it.
	err := eachBlock(func(m cov.Matrix, i, j int) {
		if i == j {
			linalg.Identity(m)
		} else {
			blas.Gemm(blas.NoTrans, blas.NoTrans, -1, linalg.View(l, i, j, m.Rows, i-j), linalg.View(l, j, j, i-j, m.Cols), 0, m, o)
		}
		linalg.Trsm(linalg.Left, blas.NoTrans, 1, linalg.Lower(linalg.View(l, i, i, m.Rows, m.Rows)), m, o)
	})
	if err != nil {
		return err
	}
	// A block of Mᵀ·M needs M in and below its own row of blocks.
	return eachBlock(func(g cov.Matrix, i, j int) {
		blas.Gemm(blas.Trans, blas.NoTrans, 1, linalg.View(l, i, i, n-i, g.Rows), linalg.View(l, i, j, n-i, g.Cols), 0, g, o)
	})
}
