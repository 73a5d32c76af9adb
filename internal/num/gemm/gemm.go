// Package gemm drives the matrix-product micro-kernels: it routes a product by
// its shape, blocks it for the caches and spreads the blocks over goroutines.
// Every size and threshold comes from the instruction set's [microkernel.Tuning].
//
// The sum for one element is cut along k at places that depend on the shapes
// alone. Rows and columns can then be shared out freely without changing a bit.
package gemm

import (
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// An Operand is a matrix with element (i, j) at Data[i*RowStride+j*ColStride].
// At least one of the strides is 1.
type Operand[T microkernel.Float] struct {
	Data                 []T
	RowStride, ColStride int
}

func (o Operand[T]) from(i, j int) []T { return o.Data[i*o.RowStride+j*o.ColStride:] }

// A Product is C = Alpha·A·B + Beta·C, where A is M×K and B is K×N.
type Product[T microkernel.Float] struct {
	M, N, K     int
	Alpha, Beta T
	A, B        Operand[T]
	C           []T
	LDC         int
}

// Run computes p with the routines k on up to threads goroutines.
func Run[T microkernel.Float](k *microkernel.Set[T], p *Product[T], threads int) {
	if p.M == 0 || p.N == 0 {
		return
	}
	if p.K == 0 || p.Alpha == 0 {
		scaleOnly(p)
		return
	}
	work := float64(p.M) * float64(p.N) * float64(p.K)
	workers := 1
	if work >= 2*k.Tuning.MinShare {
		shares := int(min(work/k.Tuning.MinShare, 1<<16))
		workers = min(shares, pool.Workers(threads))
	}
	if workers == 1 {
		p.block(k, 0, 0, p.M, p.N)
		return
	}
	free := &storeOf[T]().grids
	g := free.Get()
	if g.task == nil {
		g.task = g.run
	}
	g.kernels = k
	g.product = *p
	pool.For(workers, g.cut(workers), g.task)
	g.product = Product[T]{}
	free.Put(g)
}

// scaleOnly computes a product to which A and B contribute nothing.
func scaleOnly[T microkernel.Float](p *Product[T]) {
	for i := range p.M {
		row := p.C[i*p.LDC:][:p.N]
		if p.Beta == 0 {
			clear(row)
			continue
		}
		for j := range row {
			row[j] *= p.Beta
		}
	}
}

// block computes the given part of C, by the route that suits the whole product.
func (p *Product[T]) block(k *microkernel.Set[T], row, col, rows, cols int) {
	if p.narrow(k) {
		p.byDots(k, row, col, rows, cols, microkernel.Even(p.K, k.Tuning.Dots.Depth, k.Lanes))
	} else {
		p.byTiles(k, row, col, rows, cols)
	}
}

// A grid is a product cut into blocks of C, one for each task.
type grid[T microkernel.Float] struct {
	kernels       *microkernel.Set[T]
	product       Product[T]
	height, width int
	task          func(i, worker int) // run, bound once so that no call allocates
}

// cut chooses the blocks and returns their number. Each block packs its own
// part of B, so columns are split first and rows only as far as needed.
func (g *grid[T]) cut(workers int) int {
	k := g.kernels
	p := &g.product
	across := microkernel.CeilDiv(p.N, k.Tuning.Tiles.Cols)
	for across < workers {
		tooNarrow := p.N/(2*across) < 2*k.NR
		tallEnough := p.M*across*across >= 2*p.N*workers
		if tooNarrow || tallEnough {
			break
		}
		across *= 2
	}
	g.width = microkernel.RoundUp(microkernel.CeilDiv(p.N, across), k.NR)
	across = microkernel.CeilDiv(p.N, g.width)
	g.height = TaskRows(k, p.M, across, workers)
	return across * microkernel.CeilDiv(p.M, g.height)
}

// TaskRows returns the height of the tasks for a result that is cut into across columns
// of them. Rows are split until the workers get equal numbers of tasks, or four each.
func TaskRows[T microkernel.Float](k *microkernel.Set[T], rows, across, workers int) int {
	down := 1
	for down < workers && across*down%workers != 0 && across*down < 4*workers {
		down++
	}
	return microkernel.RoundUp(microkernel.CeilDiv(rows, down), k.Tuning.Tiles.RowUnit)
}

func (g *grid[T]) run(i, _ int) {
	p := &g.product
	across := microkernel.CeilDiv(p.N, g.width)
	row, col := i/across*g.height, i%across*g.width
	p.block(g.kernels, row, col, min(g.height, p.M-row), min(g.width, p.N-col))
}

// A store holds what products of one element type reuse from call to call.
type store[T microkernel.Float] struct {
	grids   pool.Free[grid[T]]
	scratch pool.Free[scratch[T]]
}

var (
	store32 store[float32]
	store64 store[float64]
)

func storeOf[T microkernel.Float]() *store[T] {
	if s, ok := any(&store32).(*store[T]); ok {
		return s
	}
	return any(&store64).(*store[T])
}
