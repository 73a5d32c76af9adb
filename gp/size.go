package gp

import (
	"cmp"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/model/inducing"
)

// A sizing says how large the model of SGPR, SVGP or VFF may be, and at what cost.
type sizing struct {
	usual, least inducing.Size
	costOf       func(inducing.Size) rows.Cost
	allowance    rows.Allowance
}

// newSizing returns one whose count is the given one unless that is 0, and otherwise from
// fewest to usual.
func (s shape) newSizing(given, usual, fewest int, cost func(inducing.Size) rows.Cost) sizing {
	return sizing{
		usual:  inducing.Size{Count: cmp.Or(given, usual), Batch: cmp.Or(s.batch, 512)},
		least:  inducing.Size{Count: cmp.Or(given, fewest), Batch: cmp.Or(s.batch, inducing.FewestRows)},
		costOf: cost, allowance: s.allowance,
	}
}

func (z sizing) size() inducing.Size { return z.usual.Within(z.allowance, z.least, z.costOf) }

func (z sizing) cost() rows.Cost { return z.costOf(z.size()) }

// decideSize returns the size to fit with, which a checkpoint may have fixed.
func (p *problem) decideSize(z sizing) (inducing.Size, error) {
	size, err := z.size().Decide(p.plan, p.name+" size", z.usual, p.data, p.allowance)
	for _, text := range size.Notices(z.usual) {
		p.notice("%s", text)
	}
	return size, err
}

// inducingCost estimates that of m inducing variables, with n rows at a time. Each latent
// function holds so many m×m matrices, and each input so many values for each variable.
func (s shape) inducingCost(m, n, squares, perInput float64) rows.Cost {
	functions, inputs := float64(max(s.functions, 1)), float64(s.inputs)
	targets := float64(s.others + 1)
	working := functions*(squares*m*m+(m+8)*n) + 4*m*(m+n) + inputs*(perInput*m+5*n)
	kept := (targets - 1) * m * ((functions+1)*m + inputs)
	// Factorisations reach a third or so of the speed of a product.
	factorising := 2 * (functions + 1) * m * m * m
	return rows.Cost{
		Bytes: 8 * (working + kept),
		Step:  targets * (factorising + n*(3*m*(functions*m+inputs)+500*functions) + 100*m*inputs),
		Least: 3 * targets * factorising,
	}
}

// minibatchCost is inducingCost for batches of the given size. A stream holds two of those.
func (s shape) minibatchCost(m, batch int, perInput float64) rows.Cost {
	const squares = 7
	batch = min(batch, s.rows)
	part := min(batch, inducing.PartRows(m, max(s.functions, 1), s.inputs))
	cost := s.inducingCost(float64(m), float64(batch), squares, perInput)
	cost.Bytes = s.inducingCost(float64(m), float64(part), squares, perInput).Bytes + 16*float64(batch)*float64(s.inputs+2)
	return cost
}
