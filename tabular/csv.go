package tabular

import (
	"context"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/schema"
	"github.com/arcgp/arcgp/internal/data/table"
)

// csvWriter writes predictions, with one call to w for each block.
type csvWriter struct {
	w       io.Writer
	schema  *schema.Schema
	extras  []extra
	started bool
	buf     []byte
}

func (c *csvWriter) write(ctx context.Context, rows *batch, b *Block) (err error) {
	added := make([]*mat.Dense, len(c.extras))
	for k, e := range c.extras {
		added[k], err = e.compute(ctx, rows.x.matrix(), b.Prediction)
		if err != nil {
			return err
		}
	}
	if i := firstNotFinite(added...); i >= 0 {
		return rows.tooFar(i)
	}

	c.buf = c.buf[:0]
	if !c.started {
		c.started = true
		c.text(c.header(rows.keptNames)...)
		c.endRow()
	}
	for i := range rows.places {
		if len(b.Kept) > 0 {
			c.text(b.Kept[i]...)
		}
		if b.Probabilities != nil {
			p := b.Probabilities.RawRowView(i)
			c.text(c.schema.Targets[0].Levels[floats.MaxIdx(p)].Name)
			c.numbers(p...)
		} else {
			for t := range c.schema.Targets {
				e := estimate(b.Prediction, i, t)
				c.numbers(e.Mean, e.SD, e.Lower95, e.Upper95, e.LatentSD)
			}
		}
		for _, m := range added {
			c.numbers(m.RawRowView(i)...)
		}
		c.endRow()
	}
	_, err = c.w.Write(c.buf)
	return err
}

// header returns the names of the columns. The predictions' names are fixed, so
// a kept column that has one of them gives way.
func (c *csvWriter) header(kept []string) []string {
	var names []string
	if classes := c.schema.Classes(); classes != nil {
		names = append(names, "label")
		for _, class := range classes {
			names = append(names, "p_"+class)
		}
	} else {
		for t := range c.schema.Targets {
			for _, name := range []string{"mean", "sd", "lower95", "upper95", "latent_sd"} {
				names = append(names, targetPrefix(c.schema, t)+name)
			}
		}
	}
	for _, e := range c.extras {
		names = append(names, e.names...)
	}
	for i, name := range kept {
		for slices.Contains(names, name) {
			name = "input_" + name
		}
		names = slices.Insert(names, i, name)
	}
	return names
}

// targetPrefix starts the names of the columns about target t.
func targetPrefix(s *schema.Schema, t int) string {
	if len(s.Targets) == 1 {
		return ""
	}
	return s.Name(&s.Targets[t]) + "_"
}

func (c *csvWriter) text(cells ...string) {
	for _, s := range cells {
		c.buf = append(table.AppendText(c.buf, s), ',')
	}
}

func (c *csvWriter) numbers(values ...float64) {
	for _, v := range values {
		c.buf = append(table.AppendNumber(c.buf, v), ',')
	}
}

func (c *csvWriter) endRow() { c.buf[len(c.buf)-1] = '\n' }
