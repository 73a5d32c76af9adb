package scale

import (
	"fmt"
	"slices"

	"github.com/arcgp/arcgp/internal/modelfile"
)

// Put stores c as the 4×columns array name, whose rows are the centres, units,
// minima and maxima.
func (c *Columns) Put(a *modelfile.Archive, name string) {
	modelfile.Put(a, name, slices.Concat(c.centre, c.unit, c.lo, c.hi), 4, c.Len())
}

// Get reads and validates what Put stored for the given number of columns.
func Get(a *modelfile.Archive, name string, columns int) (*Columns, error) {
	table, err := modelfile.Get[float64](a, name, 4, columns)
	if err != nil {
		return nil, err
	}
	c := fromTable(table)
	for j := range c.Len() {
		if !usable(c.unit[j]) || c.lo[j] > c.hi[j] {
			return nil, fmt.Errorf("%s: column %d has unit %g and range [%g, %g]", name, j+1, c.unit[j], c.lo[j], c.hi[j])
		}
	}
	return c, nil
}

// Put stores the columns as the array name, with name_curves and name_ramps.
func (in *Inputs) Put(a *modelfile.Archive, name string) {
	in.Columns.Put(a, name)
	var table []float64
	for _, c := range in.curves {
		table = append(table, c.centre, c.unit, c.bent, c.limit, c.shift, c.gain)
	}
	modelfile.Put(a, name+"_curves", table, in.Len(), curveFields)
	table = nil
	for _, r := range in.ramps {
		table = append(table, float64(r.column), r.lo, r.hi, r.offset)
	}
	modelfile.Put(a, name+"_ramps", table, len(in.ramps), rampFields)
}

// GetInputs reads and validates what Inputs.Put stored.
func GetInputs(a *modelfile.Archive, name string, columns int) (*Inputs, error) {
	c, err := Get(a, name, columns)
	if err != nil {
		return nil, err
	}
	table, err := modelfile.Get[float64](a, name+"_curves", columns, curveFields)
	if err != nil {
		return nil, err
	}
	in := &Inputs{Columns: c}
	for f := range slices.Chunk(table, curveFields) {
		c := curve{f[0], f[1], f[2], f[3], f[4], f[5]}
		if !usable(c.unit) || !usable(c.limit) || c.bent != 0 && c.bent != 1 {
			return nil, fmt.Errorf("%s_curves: column %d has the curve %v", name, len(in.curves)+1, f)
		}
		in.curves = append(in.curves, c)
	}
	table, err = modelfile.Get[float64](a, name+"_ramps", modelfile.Any, rampFields)
	if err != nil {
		return nil, err
	}
	for f := range slices.Chunk(table, rampFields) {
		if f[0] < 0 || f[0] >= float64(columns) || !usable(f[2]-f[1]) {
			return nil, fmt.Errorf("%s_ramps: %v is not a ramp", name, f)
		}
		in.ramps = append(in.ramps, ramp{int(f[0]), f[1], f[2], f[3]})
	}
	return in, nil
}
