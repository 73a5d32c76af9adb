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
