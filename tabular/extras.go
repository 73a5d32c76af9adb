package tabular

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/num/rng"
)

// extra is a group of output columns that Predict adds on request.
type extra struct {
	names   []string
	compute func(ctx context.Context, x mat.Matrix, p *gp.Prediction) (*mat.Dense, error) // a column for each name
}

// maxDraws bounds the memory that drawn functions and their values take.
const maxDraws = 1000

// extras returns the columns that c asks for.
func (m *Model) extras(c *PredictConfig) ([]extra, error) {
	extras, err := m.drawsAndGradients(c)
	if c.Outside {
		extras = append(extras, extra{[]string{"outside"}, outside})
	}
	return extras, err
}

func outside(_ context.Context, _ mat.Matrix, p *gp.Prediction) (*mat.Dense, error) {
	marks := mat.NewDense(len(p.Outside), 1, nil)
	for i, far := range p.Outside {
		if far {
			marks.Set(i, 0, 1)
		}
	}
	return marks, nil
}

func (m *Model) drawsAndGradients(c *PredictConfig) ([]extra, error) {
	if c.Draws == 0 && !c.Gradient {
		return nil, nil
	}
	deep, err := m.deep("a draw or a gradient")
	switch {
	case err != nil:
		return nil, err
	case m.schema.Classes() != nil:
		return nil, errors.New("a draw or a gradient needs a numeric target, and this model has classes")
	case c.Draws < 0 || c.Draws > maxDraws:
		return nil, fmt.Errorf("the number of draws must be from 0 to %d", maxDraws)
	}
	var extras []extra
	for k := range c.Draws {
		f := deep.Draw(rng.Key(c.Seed, uint64(k)))
		e := extra{compute: func(ctx context.Context, x mat.Matrix, _ *gp.Prediction) (*mat.Dense, error) { return f.At(ctx, x) }}
		for t := range m.schema.Targets {
			e.names = append(e.names, fmt.Sprint(targetPrefix(m.schema, t), "draw_", k+1))
		}
		extras = append(extras, e)
	}
	if !c.Gradient {
		return extras, nil
	}
	for t := range m.schema.Targets {
		e := gradients(deep, m.schema, t)
		if e.names == nil {
			return nil, errors.New("a gradient needs an input that is not a category")
		}
		extras = append(extras, e)
	}
	return extras, nil
}

// gradients returns the derivatives of target t's mean and latent sd.
func gradients(deep *dgp.Model, s *schema.Schema, t int) (e extra) {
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
		mean, variance, err := deep.Gradient(ctx, x, t)
		if err != nil {
			return nil, err
		}
		rows, _ := x.Dims()
		out := mat.NewDense(rows, 2*len(inputs), nil)
		for i := range rows {
			sd := math.Sqrt(p.LatentVariance.At(i, t))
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
