package encoder

import (
	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/num/pool"
)

// An indicator that is set moves its input by indicatorStep, and a ramp by rampStep.
const indicatorStep, rampStep = 2, 2.0

// Write encodes r into dst, which has the encoder's Width.
func Write[T rff.Float](e *Encoder, dst []T, r *Row) {
	for i := range e.Numbers {
		dst[i] = T(r.Cells[i].Scaled)
	}
	for i, sum := range e.sumEffects(r) {
		dst[len(e.Numbers)+i] = T(sum * e.Gain)
	}
	if len(e.Direct)+e.ramps == 0 {
		if e.denseRamps() > 0 {
			scale.EncodeRamps(e.Inputs, dst)
		}
		return
	}
	entries := dst[e.Shared()+1:][:0]
	for _, c := range r.Cells[len(e.Numbers):] {
		direct := e.roles[c.Input].direct
		if direct >= 0 {
			entries = append(entries, T(direct), T(c.Scaled))
		}
	}

	// An entry raises its ramp and all those before it.
	first := len(e.Direct)
	for i := range e.Numbers {
		n := &e.Numbers[i]
		if n.Ramps == nil {
			continue
		}
		at := locate(n.Ramps, r.Cells[i].Scaled)
		if at.knot > 0 {
			entries = append(entries, T(first+at.knot-1), T(rampStep*(1-at.share)))
		}
		entries = append(entries, T(first+at.knot), T(rampStep*at.share))
		first += len(n.Ramps) - 1
	}
	dst[e.Shared()] = T(len(entries) / 2)
}

// Writer returns a function that reads a row and writes it into dst. It is safe for
// concurrent use.
func (e *Encoder) Writer() func(dst []float32, raw rows.Row) {
	var scratch pool.Free[Row]
	plain := e.plain()
	return func(dst []float32, raw rows.Row) {
		// Cells would take longer than a small model's step does, and a streamed table
		// is encoded in every epoch.
		if plain && raw.Index == nil {
			for j, v := range raw.Value {
				dst[j] = float32(e.View(j, v))
			}
			scale.EncodeRamps(e.Inputs, dst)
			return
		}
		r := scratch.Get()
		defer scratch.Put(r)
		e.Read(r, raw)
		Write(e, dst, r)
	}
}

// sumEffects returns the row's effects, group after group.
func (e *Encoder) sumEffects(r *Row) []float32 {
	if e.model == nil {
		return nil
	}
	means := e.model.Means
	if e.crossed != nil {
		means = e.crossed[r.fold()]
	}
	size := e.Shared() - len(e.Numbers)
	r.sums = append(r.sums[:0], make([]float32, size)...)
	total := r.sums[size-e.Outputs:]
	for p, column := range r.columns {
		group := e.Groups[e.termOf[column]]
		for o, mean := range means[int(column)*e.Outputs:][:e.Outputs] {
			total[o] += r.values[p] * mean
			if group >= 0 {
				r.sums[group*e.Outputs+o] += r.values[p] * mean
			}
		}
	}
	return r.sums
}
