package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
	"github.com/arcgp/arcgp/internal/num/rng"
	"github.com/arcgp/arcgp/internal/words"
	"github.com/arcgp/arcgp/internal/words/fault"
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
	statistics, statisticsErr := m.statistics(c)
	functions, functionsErr := m.drawsAndGradients(c)
	extras := slices.Concat(statistics, functions)
	if c.Outside {
		extras = append(extras, extra{[]string{"outside"}, outside})
	}
	return extras, cmp.Or(statisticsErr, functionsErr)
}

// namesByTarget returns the names of the columns that each target has.
func (m *Model) namesByTarget(names ...string) (all []string) {
	for t := range m.schema.Targets {
		for _, name := range names {
			all = append(all, targetPrefix(m.schema, t)+name)
		}
	}
	return all
}

// statistics returns the columns of quantiles and of the chance to exceed a threshold.
func (m *Model) statistics(c *PredictConfig) (extras []extra, err error) {
	if m.schema.Classes() != nil && (len(c.Quantiles) > 0 || c.Above != nil) {
		return nil, fault.Errorf("%s and %s need a numeric target, and this model has classes", table.SetQuantiles, table.SetAbove)
	}
	var names []string
	for k, p := range c.Quantiles {
		if !(p > 0 && p < 1) || slices.Contains(c.Quantiles[:k], p) {
			return nil, fmt.Errorf("quantile number %d is %v; each must lie between 0 and 1, and be given once", k+1, p)
		}
		names = append(names, "q"+strconv.FormatFloat(p, 'f', -1, 64))
	}
	if names != nil {
		extras = append(extras, extra{m.namesByTarget(names...), func(ctx context.Context, _ mat.Matrix, p *gp.Prediction) (*mat.Dense, error) {
			quantiles, err := p.Distribution.Quantiles(ctx, c.Quantiles...)
			if err != nil {
				return nil, err
			}
			return interleaved(quantiles), nil
		}})
	}
	if c.Above != nil {
		extras = append(extras, extra{m.namesByTarget("p_above"), func(ctx context.Context, _ mat.Matrix, p *gp.Prediction) (*mat.Dense, error) {
			return p.Distribution.Above(ctx, *c.Above)
		}})
	}
	return extras, nil
}

// interleaved returns the first column of every matrix, then the second of each, and so on.
func interleaved(matrices []*mat.Dense) *mat.Dense {
	rows, cols := matrices[0].Dims()
	out := mat.NewDense(rows, cols*len(matrices), nil)
	for k, m := range matrices {
		for j := range cols {
			out.SetCol(j*len(matrices)+k, mat.Col(nil, j, m))
		}
	}
	return out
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
	values := priorFeatures * (r.Inputs + 2)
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
	switch method := m.Report().Method; {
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
