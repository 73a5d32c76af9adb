package rows

import (
	"context"
	"maps"
	"math"
)

// A census counts the rows of each group in bounded memory. Of many groups it keeps a
// fair sample, those below a limit, whatever the order of the rows.
type census struct {
	rows  map[uint64]int
	limit uint64
}

const (
	allGroups    = 1 << 52 // no group reaches this
	censusGroups = 1 << 13
)

// complete reports whether every group was counted.
func (c *census) complete() bool { return c.limit == allGroups }

func (c *census) add(group uint64, rows int) {
	if group >= c.limit {
		return
	}
	c.rows[group] += rows
	for len(c.rows) > censusGroups {
		c.lower(c.limit / 2)
	}
}

func (c *census) lower(limit uint64) {
	c.limit = min(c.limit, limit)
	maps.DeleteFunc(c.rows, func(group uint64, _ int) bool { return group >= c.limit })
}

// groupOf returns the group of row i. Without groups, that stands for its inputs.
func groupOf(b *Block[float64], i int) uint64 {
	if b.Group != nil {
		return b.Group[i]
	}
	row := RowAt(b, i)
	var hash uint64
	for j, v := range row.Value {
		if row.Index != nil {
			j = int(row.Index[j])
		}
		if v != 0 {
			hash = mix(mix(hash, uint64(j)+1), math.Float64bits(v))
		}
	}
	return GroupOf(hash)
}

// takeCensus counts the groups of all ranks. It is collective.
func (s *Source) takeCensus(ctx context.Context) (*census, error) {
	c := &census{rows: map[uint64]int{}, limit: allGroups}
	err := s.ScanRows(ctx, func(b Block[float64], _ int) error {
		for i := range b.Len() {
			c.add(groupOf(&b, i), 1)
		}
		return nil
	})
	if err := s.Agree(err); err != nil || s.Ranks() == 1 {
		return c, err
	}
	message := append(make([]float64, 0, 1+2*censusGroups), float64(c.limit))
	for group, rows := range c.rows {
		message = append(message, float64(group), float64(rows))
	}
	all, err := s.Gather(message[:cap(message)])
	clear(c.rows)
	for _, theirs := range all {
		c.lower(uint64(theirs[0]))
		for k := 1; k < len(theirs) && theirs[k+1] > 0; k += 2 {
			c.add(uint64(theirs[k]), int(theirs[k+1]))
		}
	}
	return c, err
}

// copies reports whether some rows repeat the inputs of others although new rows would not.
func (c *census) copies() bool {
	repeats, covered := c.repeats()
	return repeats && !covered
}

// repeats reports whether some rows repeat the inputs of others, and whether new rows
// would too. They would if hardly a row is alone with its inputs, and the patterns are
// few: at most twice the root of the rows, or with 30 rows each.
func (c *census) repeats() (repeats, covered bool) {
	var rows, alone float64
	for _, n := range c.rows {
		rows += float64(n)
		if n == 1 {
			alone++
		}
	}
	patterns := float64(len(c.rows))
	few := c.complete() && patterns <= 2*math.Sqrt(rows)
	frequent := rows >= 30*patterns
	repeats = rows > patterns
	covered = (few || frequent) && alone <= rows/20
	return repeats, covered
}
