package schema

import (
	"fmt"
	"hash/fnv"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/table"
)

// places are the columns of a file that hold annotations; -1 where none is read.
type places struct {
	weight, order, noiseSD int
	group                  []int
}

// WeighBy makes an encoder for scoring read weights from the column that spec names,
// if it is not empty.
func (e *Encoder) WeighBy(spec string) { e.weightSpec = spec }

// bindAnnotations finds the annotations in r, given where each of the schema's columns
// is. It returns the names of those that must be there and are not.
func (e *Encoder) bindAnnotations(r *table.Reader, at []int) (absent []string, err error) {
	s := e.schema
	place := func(c *Column, wanted bool) int {
		if c == nil || !wanted {
			return -1
		}
		if at[c.Index] < 0 && e.purpose == Training {
			absent = append(absent, s.Name(c))
		}
		return at[c.Index]
	}
	training := e.purpose == Training
	e.places = places{weight: place(s.Weight, training), order: place(s.Order, training), noiseSD: place(s.NoiseSD, true)}
	for i := 0; training && i < len(s.Group); i++ {
		e.places.group = append(e.places.group, place(&s.Group[i], true))
	}
	if e.weightSpec == "" {
		return absent, nil
	}
	e.places.weight, err = findOne(table.SetWeight, e.weightSpec, r.Names)
	if err != nil {
		return nil, table.InFile(r.File, err)
	}
	return absent, nil
}

// weight returns the weight of the current row.
func (e *Encoder) weight() (float64, error) {
	if e.places.weight < 0 {
		return 1, nil
	}
	j := e.places.weight
	cell := e.reader.Cells[j]
	if cell.Kind == table.Number && cell.Value >= 0 {
		return cell.Value, nil
	}
	return 0, e.unfit(j, "a weight", ", which is a number of 0 or more")
}

// unfit returns the error for a cell that does not hold what is needed.
func (e *Encoder) unfit(j int, need, advice string) error {
	if e.reader.Cells[j].Kind == table.Missing {
		return e.reader.Errorf(j, "every row needs %s, and this one has none", need)
	}
	return e.reader.Explain(j, need, advice)
}

// annotate reads the current row's group, order and known noise.
func (e *Encoder) annotate() (err error) {
	r := e.reader
	if e.places.group != nil {
		e.row.Group = e.group()
	}
	if j := e.places.order; j >= 0 {
		switch r.Cells[j].Kind {
		case table.Number, table.Quantity, table.Date, table.Clock:
			e.row.Order = r.Cells[j].Value
		default:
			return e.unfit(j, "an order", ", which is a number, a date or a time")
		}
	}
	if e.schema.NoiseSD != nil {
		e.row.NoiseSD, err = e.noiseSD()
	}
	return err
}

// group returns a hash of the cells that make the current row's group. Spellings that
// a category takes for one word are one.
func (e *Encoder) group() uint64 {
	hash := fnv.New64a()
	for _, j := range e.places.group {
		word, _ := e.word(j)
		key, _ := table.Canonical(string(word))
		if cell := e.reader.Cells[j]; cell.Kind == table.Date {
			key = fmt.Sprint(cell.Value)
		}
		fmt.Fprint(hash, len(key), ":", key)
	}
	return rows.GroupOf(hash.Sum64())
}

// noiseSD returns the current row's known noise. Only training cannot do without it.
func (e *Encoder) noiseSD() (float64, error) {
	j := e.places.noiseSD
	if j < 0 || e.purpose != Training && e.reader.Cells[j].Kind == table.Missing {
		e.noiseless++
		return 0, nil
	}
	v, present, err := e.number(e.schema.NoiseSD, j)
	if err != nil || !present || v < 0 {
		return 0, e.unfit(j, "a noise sd", ", which is a number of 0 or more in the target's units")
	}
	return v, nil
}
