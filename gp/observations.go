package gp

import (
	"context"
	"math"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/scale"
	"github.com/arcgp/arcgp/internal/model"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/linalg"
)

// observations are some rows of one target, in standardised units.
type observations struct {
	x    matrix
	y    []float64
	rows lik.Rows
}

// An encoder standardises the rows of one target, from a table that has its logarithms taken.
type encoder struct {
	*header
	y      *scale.Columns
	target int
}

// relative returns a row's known noise sd in standardised units, given its targets.
func (e encoder) relative(sd float64, y []float64) float64 {
	sd /= e.y.Unit(e.target)
	if e.logsTarget(e.target) && sd > 0 {
		sd /= math.Exp(y[e.target])
	}
	return sd
}

// known returns the variance of that noise.
func (e encoder) known(sd float64, y []float64) float64 {
	sd = min(e.relative(sd, y), scale.Limit)
	return sd * sd
}

// encode sets o to the rows of raw, in the memory that it has. It shares raw's weights.
func (e encoder) encode(o *observations, raw *rows.Block[float64]) {
	n := raw.Len()
	linalg.Resize(&o.x, n, e.inputs)
	o.y = slices.Grow(o.y[:0], n)[:n]
	o.rows = lik.Rows{Weight: raw.Weight, Known: o.rows.Known[:0]}
	encode := model.Encoding(e.x, e.y, e.likelihood, e.target, 1).Encode
	for i := range n {
		encode(o.x.Row(i), o.y[i:i+1], raw.X.Row(i), raw.Y.Row(i))
	}
	for i, sd := range raw.NoiseSD {
		o.rows.Known = append(o.rows.Known, e.known(sd, raw.Y.Row(i)))
	}
}

// collect returns all the rows of data, which have the target.
func (e encoder) collect(ctx context.Context, data *rows.Source) (o observations, err error) {
	raw, err := data.Collect(ctx)
	if err == nil {
		e.encode(&o, &raw)
	}
	return o, err
}

// encoding returns that for minibatches. Any known noise follows the target.
func (e encoder) encoding(noisy bool) rows.Encoding[float64] {
	plain := model.Encoding(e.x, e.y, e.likelihood, e.target, 1)
	if !noisy {
		return rows.Encoding[float64]{Inputs: e.inputs, Targets: 1, Encode: plain.Encode, Threads: 1}
	}
	return rows.Encoding[float64]{Inputs: e.inputs, Targets: 2, Threads: 1, EncodeRow: func(x, y []float64, raw rows.Row, rawY []float64) {
		plain.Encode(x, y, raw.Value, rawY)
		y[1] = e.known(raw.NoiseSD, rawY)
	}}
}

// visit is an [inducing.Rows] of one block.
func (o observations) visit(_ context.Context, f func(x matrix, y []float64, r lik.Rows) error) error {
	return f(o.x, o.y, o.rows)
}

// without returns all rows but the given ones, which are in order.
func (o observations) without(left []int) observations {
	if len(left) == 0 {
		return o
	}
	var kept []int
	for i := range o.y {
		if _, found := slices.BinarySearch(left, i); !found {
			kept = append(kept, i)
		}
	}
	keep := func(values []float64) (some []float64) {
		if values == nil {
			return nil
		}
		for _, i := range kept {
			some = append(some, values[i])
		}
		return some
	}
	rest := observations{y: keep(o.y), rows: lik.Rows{Weight: keep(o.rows.Weight), Known: keep(o.rows.Known)}}
	linalg.Gather(&rest.x, o.x, kept)
	return rest
}

// forLearning returns the rows as they count toward the hyperparameters, and whether that
// differs. As with copies, only rows of classes count in full.
func (p *problem) forLearning(o observations) (_ observations, differ bool) {
	if p.classes == 0 {
		o.rows, differ = o.rows.Discounted()
	}
	return o, differ
}

// joined returns the weights and known noise of m rows and of n more.
func joined(a lik.Rows, m int, b lik.Rows, n int) (both lik.Rows) {
	join := func(first, second []float64, usual float64) []float64 {
		if first == nil && second == nil {
			return nil
		}
		values := slices.Repeat([]float64{usual}, m+n)
		copy(values, first)
		copy(values[m:], second)
		return values
	}
	return lik.Rows{Weight: join(a.Weight, b.Weight, 1), Known: join(a.Known, b.Known, 0)}
}
