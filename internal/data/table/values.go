package table

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// oneRow is a table of one row.
type oneRow struct{ cells []Cell }

func (o *oneRow) Next() ([]Cell, error) {
	cells := o.cells
	o.cells = nil
	if cells == nil {
		return nil, io.EOF
	}
	return cells, nil
}

// FromValues returns a reader that is on a row of named Go values. A string is
// read as a cell of a file would be. Only o.Columns must be of a type that it knows.
func FromValues(values map[string]any, o Options) (*Reader, error) {
	names := slices.Sorted(maps.Keys(values))
	cells := make([]Cell, len(names))
	for j, name := range names {
		var err error
		cells[j], err = cellOf(values[name])
		if err != nil && slices.Contains(Match(o.Columns, names), j) {
			return nil, fmt.Errorf("%s: %w", Quote(name), err)
		}
	}
	r := &Reader{options: &o}
	r.start(&oneRow{cells}, names, true)
	r.parser.learn([]record{{cells: cells}}, delimiter{})
	return r, r.Next()
}

func cellOf(value any) (c Cell, err error) {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if !v.IsValid() {
		return Cell{Kind: Missing}, nil
	}
	if valuer, ok := value.(driver.Valuer); ok {
		value, err = valuer.Value()
		if err != nil || !driver.IsValue(value) {
			return c, cmp.Or(err, fmt.Errorf("a %T is not a database value", value))
		}
		return cellOf(value)
	}
	switch value := v.Interface().(type) {
	case time.Time:
		return Cell{Value: float64(value.Unix()) + float64(value.Nanosecond())/1e9, Kind: Date}, nil
	case time.Duration:
		return Cell{Value: value.Seconds(), Kind: Clock}, nil
	case []byte:
		c.Text = value
	case float64:
		c.SetFloat(value)
	case float32:
		c.SetFloat(float64(value))
	case string:
		c.Text = []byte(strings.ToValidUTF8(value, "\ufffd"))
	default:
		if !v.CanInt() && !v.CanUint() && !v.CanFloat() && v.Kind() != reflect.Bool && v.Kind() != reflect.String {
			return c, fmt.Errorf("a %T is not a number, a bool, a time or a string", value)
		}
		c.Text = fmt.Append(nil, value)
	}
	return c, nil
}
