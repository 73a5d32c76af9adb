package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/arcgp/arcgp/internal/data/rows"
)

// A copy of a row multiplies the evidence by 1/(noise sd), so a few would drive the
// noise to 0. They say nothing new, and are left out.

// sameTarget is the least noise sd, below which no model tells two targets apart.
const sameTarget = 1e-4

const copiesSetting = "copies of rows, left out"

// distinctSample is like sample, but without the copies of rows. For classes and counts
// those are likely by chance, and stay. So do rows with weights or known noise, which
// say for themselves what they are worth.
func (p *problem) distinctSample(ctx context.Context, n int) (observations, error) {
	o, err := p.sample(ctx, n)
	if err != nil || !p.measured() || !o.rows.Alike() {
		return o, err
	}
	sampled := len(o.y)
	dims := continuousInputs(o.x)
	sameInput := min(1e-3, 0.02*math.Pow(float64(sampled), -1/dims)) // far below the rows' spacing
	o = o.without(copies(o.x, o.y, sameInput, sameTarget))
	if sampled < p.rows {
		return o, nil
	}
	o = o.without(p.looseCopies(ctx, o, dims))
	if len(o.y) < p.rows {
		p.set(copiesSetting, "%d", p.rows-len(o.y))
	}
	return o, nil
}

// looseCopies returns the rows that lie close to another, and agree with it far better
// than the noise among the other rows allows. It takes a fit to know that noise, so
// this is only for small tables in which such rows are common and widespread. A few
// clusters, as an optimiser leaves, are not that.
func (p *problem) looseCopies(ctx context.Context, o observations, dims float64) []int {
	const (
		byChance, common = 0.1, 0.15 // shares of the rows
		fewestGroups     = 10
		suspect          = 0.05 // a difference of targets
		shareOfNoise     = 0.2
	)
	x, y := o.x, o.y
	n := float64(len(y))
	if !p.likelihood.Conjugate || len(y) > 2*p.pilotSize() {
		return nil
	}
	dx := min(0.1, math.Sqrt(3)*math.Pow(byChance/n, 1/dims)) // were the inputs uniform
	if float64(len(copies(x, y, dx, suspect))) < common*n {
		return nil
	}
	var followers []int
	var groups int
	for _, group := range neighbours(x, dx) {
		followers = append(followers, group[1:]...)
		groups += min(len(group)-1, 1)
	}
	if groups < fewestGroups || len(y)-len(followers) > p.pilotSize() {
		return nil
	}
	if p.copyNoise == 0 {
		slices.Sort(followers)
		values := p.bestStart(ctx, p.newPilot(o.without(followers)), true, nil)
		p.copyNoise = math.Exp(values[len(values)-1] / 2)
	}
	return copies(x, y, dx, min(shareOfNoise*p.copyNoise, suspect))
}

// continuousInputs counts the columns of x that have many values, as at least one.
func continuousInputs(x matrix) float64 {
	count := 0
	column := make([]float64, x.Rows)
	looked := min(x.Cols, max(rows.SampleValues/2/x.Rows, 64)) // these stand for the rest
	for j := range looked {
		for i := range column {
			column[i] = x.Row(i)[j]
		}
		slices.Sort(column)
		if float64(len(slices.Compact(column))) > math.Sqrt(float64(x.Rows)) {
			count++
		}
	}
	return max(float64(count)*float64(x.Cols)/float64(looked), 1)
}

// copies returns, in order, the rows that repeat another in inputs and target, to
// within dx and dy. It returns none if most repeated inputs have different targets,
// for then they are separate measurements, some of which happen to agree.
func copies(x matrix, y []float64, dx, dy float64) []int {
	var copied []int
	var repeated int
	for _, group := range neighbours(x, dx) {
		first, rest := group[0], group[1:]
		repeated += len(rest)
		if !slices.ContainsFunc(rest, func(i int) bool { return math.Abs(y[i]-y[first]) > dy }) {
			copied = append(copied, rest...)
		}
	}
	if 2*len(copied) <= repeated {
		return nil
	}
	slices.Sort(copied)
	return copied
}

// neighbours groups the rows whose inputs are all within dx of the group's first.
func neighbours(x matrix, dx float64) [][]int {
	// Such rows are close along any direction. An irregular one keeps a grid's rows apart.
	direction := make([]float64, x.Cols)
	for j := range direction {
		direction[j] = math.Sqrt(float64(j) + math.Pi)
	}
	reach := dx * floats.Sum(direction)
	order := make([]int, x.Rows)
	along := make([]float64, x.Rows)
	for i := range order {
		order[i] = i
		for j, v := range x.Row(i) {
			along[i] += v * direction[j]
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(along[i], along[j]) })

	var groups [][]int
	open := 0 // the first group within reach
	for _, i := range order {
		for open < len(groups) && along[i]-along[groups[open][0]] > reach {
			open++
		}
		near := func(group []int) bool {
			return slices.EqualFunc(x.Row(group[0]), x.Row(i), func(a, b float64) bool { return math.Abs(a-b) <= dx })
		}
		if g := slices.IndexFunc(groups[open:], near); g >= 0 {
			groups[open+g] = append(groups[open+g], i)
		} else {
			groups = append(groups, []int{i})
		}
	}
	return groups
}
