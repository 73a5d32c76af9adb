package svi

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/num/pool"
	"github.com/arcgp/arcgp/internal/num/simd"
)

const (
	beta1, beta2 = 0.9, 0.999
	epsilon      = 1e-8

	deltaDecay, deltaEpsilon = 0.95, 1e-6

	// pieceSize is the most parameters in one task, some 10 µs of Adam. Fewer
	// than parallelPieces of them do not repay waking a second thread.
	pieceSize      = 1 << 14
	parallelPieces = 4
)

// An updater applies the optimizers to the parameters.
type updater[T blas.Float] struct {
	params, grad []T
	m, v         []T // the optimizers' two running averages

	pieces  []Group // cover params, with no zero fields left to default
	threads int
	kernels *microkernel.Set[T]
	task    func(i, worker int)

	step           int
	rate, adamRate float64
}

func newUpdater[T blas.Float](p Problem[T], c Config) (*updater[T], error) {
	n := len(p.Params)
	u := &updater[T]{
		params: p.Params, grad: make([]T, n), m: make([]T, n), v: make([]T, n),
		threads: c.Threads, kernels: simd.Kernels[T](),
	}
	u.task = func(i, _ int) { u.updatePiece(&u.pieces[i]) }

	groups := slices.SortedFunc(slices.Values(p.Groups), func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
	end := 0
	for _, g := range groups {
		switch {
		case g.Start < end || g.End < g.Start || g.End > n:
			return nil, fmt.Errorf("the group [%d:%d] overlaps another or lies outside the %d parameters", g.Start, g.End, n)
		case !validRate(g.RateFactor) || !g.Optimizer.valid():
			return nil, fmt.Errorf("the group [%d:%d] has rate factor %v and optimizer %v", g.Start, g.End, g.RateFactor, g.Optimizer)
		}
		u.addPieces(Group{Start: end, End: g.Start}, c.Optimizer)
		u.addPieces(g, c.Optimizer)
		end = g.End
	}
	u.addPieces(Group{Start: end, End: n}, c.Optimizer)
	return u, nil
}

// addPieces cuts g into pieces, the first joined to its neighbour if they are alike.
func (u *updater[T]) addPieces(g Group, o Optimizer) {
	g.FrozenSteps = max(0, g.FrozenSteps)
	g.RateFactor = cmp.Or(g.RateFactor, 1)
	g.Optimizer = cmp.Or(g.Optimizer, o)
	if i := len(u.pieces) - 1; i >= 0 {
		last := u.pieces[i]
		if last.FrozenSteps == g.FrozenSteps && last.RateFactor == g.RateFactor && last.Optimizer == g.Optimizer {
			g.Start = last.Start
			u.pieces = u.pieces[:i]
		}
	}
	for end := g.End; g.Start < end; g.Start = g.End {
		g.End = min(end, g.Start+pieceSize)
		u.pieces = append(u.pieces, g)
	}
}

// update takes the given step, counted from 0, along u.grad.
func (u *updater[T]) update(step int, rate float64) {
	t := float64(step + 1)
	u.step = step
	u.rate = rate
	u.adamRate = rate * math.Sqrt(1-power(logBeta2, t)) / (1 - power(logBeta1, t))
	if len(u.params) >= parallelPieces*pieceSize {
		pool.For(u.threads, len(u.pieces), u.task)
		return
	}
	for i := range u.pieces {
		u.updatePiece(&u.pieces[i])
	}
}

var logBeta1, logBeta2 = math.Log(beta1), math.Log(beta2)

// power returns βᵗ from log β, but stays clear of subnormal numbers, which are slow.
func power(logBeta, t float64) float64 { return math.Exp(max(t*logBeta, -100)) }

func (u *updater[T]) updatePiece(g *Group) {
	// The averages of a frozen group are still zero, so a zero gradient would change nothing.
	if u.step < g.FrozenSteps {
		return
	}
	params := u.params[g.Start:g.End]
	grad := u.grad[g.Start:g.End]
	m := u.m[g.Start:g.End]
	v := u.v[g.Start:g.End]
	rate := T(g.RateFactor * u.rate)
	switch g.Optimizer {
	case Adam:
		u.kernels.Adam(params, m, v, grad, T(g.RateFactor*u.adamRate), beta1, beta2, epsilon)
	case SGD:
		u.kernels.Axpy(params, grad, -rate)
	case AdaGrad:
		for i, d := range grad {
			v[i] += d * d
			params[i] -= rate * d / (sqrt(v[i]) + epsilon)
		}
	case AdaDelta:
		const floor = 1e-30 // keeps idle averages from decaying to subnormals
		for i, d := range grad {
			v[i] = deltaDecay*v[i] + (1-deltaDecay)*d*d + floor
			move := d * sqrt((m[i]+deltaEpsilon)/(v[i]+deltaEpsilon))
			m[i] = deltaDecay*m[i] + (1-deltaDecay)*move*move + floor
			params[i] -= rate * move
		}
	}
}

func sqrt[T blas.Float](x T) T { return T(math.Sqrt(float64(x))) }

// state returns all that a resumed run needs, parameters first.
func (u *updater[T]) state() [][]T { return [][]T{u.params, u.m, u.v} }

// finite reports whether the parameters and their averages are all finite.
func (u *updater[T]) finite() bool {
	for _, values := range u.state() {
		if slices.ContainsFunc(values, notFinite) {
			return false
		}
	}
	return true
}

func notFinite[T blas.Float](x T) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }
