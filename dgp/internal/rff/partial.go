package rff

import (
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/model/lik"
)

// A partialHead serves tiles in which some targets are missing, and so NaN. It
// hands each target's own rows to a head of that target alone.
type partialHead[T Float] struct {
	heads   []lik.Head[T] // by target
	params  [][]T
	latents int // of a target

	rows    []int // that have the target in hand
	q       lik.Marginals[T]
	y       []T
	dParams []float64
}

func newPartialHead[T Float](family *lik.Family, c lik.HeadConfig[T]) *partialHead[T] {
	p := &partialHead[T]{latents: family.Latents(0), y: make([]T, c.Rows), dParams: make([]float64, family.NumParams())}
	planes := func() []T { return make([]T, p.latents*c.Rows) }
	p.q = lik.Marginals[T]{Mean: planes(), Variance: planes(), GMean: planes(), GVar: planes()}
	p.rows = make([]int, 0, c.Rows)
	for j := range c.Targets {
		own := c
		own.Targets = 1
		if c.Offsets != nil {
			own.Offsets = c.Offsets[j:][:1]
		}
		p.heads = append(p.heads, lik.NewHead(family, own))
		p.params = append(p.params, make([]T, family.NumParams()))
	}
	return p
}

func (p *partialHead[T]) begin(params []T, weight float64) {
	for j, h := range p.heads {
		for i := range p.params[j] {
			p.params[j][i] = params[i*len(p.heads)+j]
		}
		h.Begin(p.params[j], weight)
	}
}

func missing[T Float](y T) bool { return math.IsNaN(float64(y)) }

func (p *partialHead[T]) needed(t lik.Tile[T]) bool {
	return slices.ContainsFunc(t.Y[:len(p.heads)*t.Rows], missing)
}

func (p *partialHead[T]) evaluate(q lik.Marginals[T], t lik.Tile[T]) (loss float64) {
	own := p.q
	if q.Variance == nil {
		own.Variance = nil
	}
	for j, h := range p.heads {
		p.rows = p.rows[:0]
		for i, y := range t.Y[j*t.Rows:][:t.Live] {
			if !missing(y) {
				p.y[len(p.rows)] = y
				p.rows = append(p.rows, i)
			}
		}
		p.gather(own.Mean, q.Mean, j, t.Rows)
		p.gather(own.Variance, q.Variance, j, t.Rows)
		clear(p.dParams)
		loss += evaluate(h, own, lik.Tile[T]{Y: p.y, Rows: t.Rows, Live: len(p.rows), DParams: p.dParams})
		p.scatter(q.GMean, own.GMean, j, t.Rows)
		p.scatter(q.GVar, own.GVar, j, t.Rows)
		for i, d := range p.dParams {
			t.DParams[i*len(p.heads)+j] += d
		}
	}
	return loss
}

// gather copies target j's rows from planes of the given height, if there are any.
func (p *partialHead[T]) gather(own, all []T, j, height int) {
	for l := 0; l < p.latents && all != nil; l++ {
		plane := all[(l*len(p.heads)+j)*height:]
		for k, i := range p.rows {
			own[l*height+k] = plane[i]
		}
	}
}

// scatter is the reverse of gather, with zeros for the other rows.
func (p *partialHead[T]) scatter(all, own []T, j, height int) {
	for l := 0; l < p.latents && all != nil; l++ {
		plane := all[(l*len(p.heads)+j)*height:][:height]
		clear(plane)
		for k, i := range p.rows {
			plane[i] = own[l*height+k]
		}
	}
}
