package svi

import (
	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// An Objective is a loss of the form global(θ) + Σ local_i(θ), summed over the
// rows i of a table. A negative evidence lower bound is one.
type Objective[T blas.Float] interface {
	// Gradient returns b.Global·global(params) + b.Local·Σ local_i(params),
	// summed over the batch, and overwrites grad with its gradient. For a run
	// to be repeatable and to resume, both must follow from params and b alone.
	// It must not change params or b, nor keep them.
	Gradient(grad, params []T, b *Batch[T]) (loss float64, err error)
}

// A Batch is what an objective needs for one step.
type Batch[T blas.Float] struct {
	_ [0]func()

	// [Batch.Gather] gives the batch's rows. To spare its copy, read the rows
	// Indices of PoolX and PoolY. Their other rows must not be read: they may be
	// being written. A row may appear twice where one epoch meets the next.
	PoolX, PoolY blas.Matrix[T]
	Indices      []int32

	Step     int     // steps taken before this one
	Fraction float64 // of the run done before this step, from 0 to 1

	// Local and Global weigh the two parts of the loss. In a lone process they
	// are the table's rows over the batch's, and 1. Rows with weights are drawn in
	// proportion to them, and Local counts the table as its total weight.
	Local, Global float64

	// Seed is for the objective's random draws. It differs by step and by rank.
	Seed uint64

	x, y blas.Matrix[T] // what Gather returns
}

// Gather returns a copy of the batch's inputs and targets, as packages blas and
// features take them. Its next call reuses their memory.
func (b *Batch[T]) Gather() (x, y blas.Matrix[T]) {
	linalg.Gather(&b.x, b.PoolX, b.Indices)
	linalg.Gather(&b.y, b.PoolY, b.Indices)
	return b.x, b.y
}

// A Problem is an objective with the parameters that [Train] is to move.
type Problem[T blas.Float] struct {
	_ [0]func()

	Objective Objective[T]
	Params    []T

	// Groups give some parameters special treatment. They must not overlap.
	Groups []Group

	// Name is the run's stage in [Progress] and its key in a [Checkpoint].
	Name string

	// Settings describes whatever shapes the objective, in any form. A
	// checkpoint refuses to resume a run whose settings have changed.
	Settings string
}

// A Group is the range Params[Start:End] of a [Problem].
type Group struct {
	_ [0]func()

	Start, End int

	// FrozenSteps is the number of steps for which the gradient counts as zero.
	// math.MaxInt holds the group still for good.
	FrozenSteps int

	RateFactor float64   // multiplies the run's learning rate; 0 means 1
	Optimizer  Optimizer // the run's by default; SGD suits a natural gradient
}

// A Result tells how a run ended.
type Result struct {
	_ [0]func()

	Steps int     // taken in all, including those before a resume
	Loss  float64 // as in Progress
}
