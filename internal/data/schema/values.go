package schema

import (
	"maps"
	"slices"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/table"
)

// A ValueEncoder encodes unrelated rows of Go values for prediction, in memory that it
// reuses.
type ValueEncoder struct {
	encoder *Encoder
	reader  *table.ValueReader
	columns []int // of the schema: the inputs, and then any known noise
	values  []any
	notices []string
}

// NewValueEncoder returns an encoder for rows keyed by the names of s.
func (s *Schema) NewValueEncoder() (*ValueEncoder, error) {
	v := &ValueEncoder{}
	for i := range s.Inputs {
		v.columns = append(v.columns, s.Inputs[i].Index)
	}
	if s.NoiseSD != nil {
		v.columns = append(v.columns, s.NoiseSD.Index)
	}
	names := make([]string, len(v.columns))
	for k, j := range v.columns {
		names[k] = s.Names[j]
	}
	notice := func(text string) { v.notices = append(v.notices, text) }
	v.values = make([]any, len(names))
	v.reader = table.NewValueReader(names, s.Options(table.Format{}, notice))
	v.encoder = s.NewEncoder(Predicting, notice)
	return v, v.encoder.Bind(v.reader.Reader)
}

// Encode returns a row, which is valid until the next call, and what it had to make up.
func (v *ValueEncoder) Encode(values map[string]any) (x rows.Row, notices []string, err error) {
	defer clear(v.values)
	v.notices = nil
	v.encoder.rowCounts = rowCounts{}
	clear(v.encoder.byInput)
	if err := v.look(values); err != nil {
		return x, nil, err
	}
	if err := v.reader.Set(v.values); err != nil {
		return x, nil, err
	}
	x, _, err = v.encoder.Encode(nil)
	if err == nil {
		v.encoder.Report()
	}
	return x, v.notices, err
}

// look finds the value of each column.
func (v *ValueEncoder) look(values map[string]any) error {
	s := v.encoder.schema
	for k, j := range v.columns {
		value, found := values[s.Names[j]]
		if !found {
			return v.lookLoosely(values)
		}
		v.values[k] = value
	}
	return nil
}

// lookLoosely is look for keys that are spelt otherwise, or are lacking.
func (v *ValueEncoder) lookLoosely(values map[string]any) error {
	s := v.encoder.schema
	keys := slices.Sorted(maps.Keys(values))
	at := table.Match(s.Names, keys)
	var absent []string
	for k, j := range v.columns {
		switch {
		case at[j] >= 0:
			v.values[k] = values[keys[at[j]]]
		case k < len(s.Inputs):
			absent = append(absent, s.Names[j])
		}
	}
	if absent == nil {
		return nil
	}
	if others := unmatched(keys, at); others != nil {
		return table.MissingErrorf("", absent[0], "there is no value for %s, and the model does not know %s", table.List(absent), table.List(others))
	}
	return table.MissingErrorf("", absent[0], "there is no value for %s", table.List(absent))
}
