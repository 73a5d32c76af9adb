package tabular

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/words"
)

// This file holds the output columns that come from whole functions: draws and gradients.

// maxDraws bounds the memory that drawn functions and their values take.
const maxDraws = 1000

// drawingMethods are those whose models give draws and gradients.
var drawingMethods = []string{"dgp", "exact", "sgpr", "svgp"}

type differentiable interface {
	Gradient(ctx context.Context, x mat.Matrix, target int) (mean, variance *mat.Dense, err error)
}

// A function is a draw from a posterior.
type function interface {
	At(ctx context.Context, x mat.Matrix) (*mat.Dense, error)
}

// draw needs a model of one of drawingMethods.
func (m *Model) draw(seed uint64) (function, error) {
	if deep, ok := m.model.(*dgp.Model); ok {
		return deep.Draw(seed), nil
	}
	return m.model.(*gp.Model).Draw(seed)
}

// drawsKept returns how many draws may stay in memory from one batch to the next. Those
// of a deep GP are large, and quickly drawn again.
func (m *Model) drawsKept() int {
	const room, priorFeatures = 80 << 20, 1024
	r := m.Report()
	if r.Method == "dgp" {
		return 0
	}
	values := priorFeatures * (r.Inputs + 2) // in one target's draw
	if r.Method == (gp.Exact{}).String() {
		values += r.Rows
	}
	return room / 8 / r.Targets / values
}

// A drawing gives the values of the function that its seed fixes.
type drawing struct {
	model *Model
	seed  uint64
	keep  bool
	kept  function
}

func (d *drawing) at(ctx context.Context, x mat.Matrix, _ *gp.Prediction) (*mat.Dense, error) {
	if d.kept != nil {
		return d.kept.At(ctx, x)
	}
	f, err := d.model.draw(d.seed)
	if err != nil {
		return nil, err
	}
	if d.keep {
		d.kept = f
	}
	return f.At(ctx, x)
}

func (m *Model) drawsAndGradients(c *PredictConfig) ([]extra, error) {
	if c.Draws == 0 && !c.Gradient {
		return nil, nil
	}
	smooth, ok := m.model.(differentiable)
	method := m.Report().Method
	switch {
	case !ok || !slices.Contains(drawingMethods, method):
		return nil, fmt.Errorf("a draw or a gradient needs a model of method %s, and this one is %s", words.OneOf(drawingMethods), table.Quote(method))
	case m.schema.Classes() != nil:
		return nil, errors.New("a draw or a gradient needs a numeric target, and this model has classes")
	case c.Draws < 0 || c.Draws > maxDraws:
		return nil, fmt.Errorf("the number of draws must be from 0 to %d", maxDraws)
	}
	var extras []extra
	kept := m.drawsKept()
	for k := range c.Draws {
		d := &drawing{model: m, seed: rng.Key(c.Seed, uint64(k)), keep: k < kept}
		extras = append(extras, extra{m.namesByTarget(fmt.Sprint("draw_", k+1)), d.at})
	}
	if !c.Gradient {
		return extras, nil
	}
	for t := range m.schema.Targets {
		e := gradients(smooth, m.schema, t)
		if e.names == nil {
			return nil, errors.New("a gradient needs an input that is not a category")
		}
		extras = append(extras, e)
	}
	return extras, nil
}

// gradients returns the derivatives of target t's mean and latent sd.
func gradients(smooth differentiable, s *schema.Schema, t int) (e extra) {
	var inputs []int // among the encoded ones
	next := 0
	for _, c := range s.Inputs {
		if c.Kind != schema.Category {
			inputs = append(inputs, next)
			prefix := "d_" + targetPrefix(s, t)
			e.names = append(e.names, prefix+"mean/d_"+s.Name(&c), prefix+"latent_sd/d_"+s.Name(&c))
		}
		next += c.Width()
	}
	e.compute = func(ctx context.Context, x mat.Matrix, p *gp.Prediction) (*mat.Dense, error) {
		mean, variance, err := smooth.Gradient(ctx, x, t)
		if err != nil {
			return nil, err
		}
		rows, _ := x.Dims()
		out := mat.NewDense(rows, 2*len(inputs), nil)
		for i := range rows {
			sd := p.LatentSD.At(i, t)
			for k, j := range inputs {
				out.Set(i, 2*k, mean.At(i, j))
				if sd > 0 {
					out.Set(i, 2*k+1, variance.At(i, j)/(2*sd))
				}
			}
		}
		return out, nil
	}
	return e
}
