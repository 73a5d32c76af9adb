package table

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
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

// NewValues returns the source of a table of Go values, with a name for each column. A
// string is read as a cell of a file would be. Messages call the table name.
func NewValues(name string, columns []string, rows [][]any) *Source {
	return &Source{files: []*input{{name: Printable(name, ""), values: &valueTable{columns, rows}}}}
}

type valueTable struct {
	columns []string
	rows    [][]any
}

// valueRows reads a valueTable.
type valueRows struct {
	left [][]any
	row  valueRow
}

func (r *Reader) openValues(t *valueTable) error {
	if len(t.columns) > MaxColumns {
		return errTooWide
	}
	width := len(t.columns)
	r.start(&valueRows{left: t.rows, row: valueRow{cells: make([]Cell, width)}}, slices.Clone(t.columns), true)
	var sample []record
	for _, values := range t.rows[:min(len(t.rows), sampleRecords, sampleCells/max(width, 1))] {
		row := valueRow{cells: make([]Cell, width)}
		if row.setAll(values) == nil { // a fault comes up again in Next
			sample = append(sample, record{cells: row.cells})
		}
	}
	r.parser.learn(sample, delimiter{})
	return nil
}

func (v *valueRows) Next() ([]Cell, error) {
	if len(v.left) == 0 {
		return nil, io.EOF
	}
	if err := v.row.setAll(v.left[0]); err != nil {
		return nil, err
	}
	v.left = v.left[1:]
	return v.row.cells, nil
}

// A ValueReader reads unrelated rows of Go values, in memory that it reuses.
type ValueReader struct {
	*Reader
	values valueRow
	fresh  []columnState // as they are before any row
}

// NewValueReader returns a reader of the named columns, which is not on a row yet.
func NewValueReader(names []string, o Options) *ValueReader {
	r := &Reader{options: &o}
	r.start(nil, slices.Clone(names), true)
	r.Cells = make([]Cell, len(names))
	return &ValueReader{Reader: r, values: valueRow{cells: r.Cells}, fresh: slices.Clone(r.parser.columns)}
}

// Set puts the reader on a row with a value for each column.
func (r *ValueReader) Set(values []any) error {
	if err := r.values.setAll(values); err != nil {
		return r.Errorf(err.index, "%s", err.message)
	}
	r.told = r.told[:0]
	if len(r.values.text) > 0 {
		copy(r.parser.columns, r.fresh)
		r.parser.learn([]record{{cells: r.Cells}}, delimiter{})
	}
	r.parser.parse(r.Cells)
	return nil
}

// A valueRow holds Go values as cells.
type valueRow struct {
	cells []Cell
	text  []byte // of all the cells
}

func (r *valueRow) setAll(values []any) *fieldError {
	if len(values) != len(r.cells) {
		return &fieldError{min(len(values), len(r.cells)), fmt.Sprintf("%s for %s", Count(len(values), "value"), Count(len(r.cells), "column"))}
	}
	r.text = r.text[:0]
	for j, value := range values {
		if err := r.set(&r.cells[j], value); err != nil {
			return &fieldError{j, err.Error()}
		}
	}
	return nil
}

func (r *valueRow) set(c *Cell, value any) error {
	switch value := value.(type) {
	case float64:
		c.SetFloat(value)
	case float32:
		c.SetFloat(float64(value))
	case int:
		r.setInt(c, int64(value))
	case int64:
		r.setInt(c, value)
	case bool:
		r.setText(c, strconv.FormatBool(value))
	case string:
		r.setText(c, value)
	case []byte:
		r.setText(c, string(value))
	case time.Time:
		*c = Cell{Value: float64(value.Unix()) + float64(value.Nanosecond())/1e9, Kind: Date}
	case time.Duration:
		*c = Cell{Value: value.Seconds(), Kind: Clock}
	default:
		return r.setIndirect(c, value)
	}
	return nil
}

func (r *valueRow) setIndirect(c *Cell, value any) error {
	v := reflect.ValueOf(value)
	valuer, isValuer := value.(driver.Valuer)
	switch {
	case !reflect.Indirect(v).IsValid():
		*c = Cell{Kind: Missing}
	case isValuer:
		stored, err := valuer.Value()
		if err != nil || !driver.IsValue(stored) {
			return cmp.Or(err, fmt.Errorf("a %T is not a database value", stored))
		}
		return r.set(c, stored)
	case v.Kind() == reflect.Pointer && v.Elem().Kind() != reflect.Pointer && v.Elem().Kind() != reflect.Interface:
		return r.set(c, v.Elem().Interface())
	case v.CanFloat():
		r.setPrinted(c, fmt.Sprint(value))
	case v.CanInt() || v.CanUint() || v.Kind() == reflect.Bool || v.Kind() == reflect.String:
		r.setText(c, fmt.Sprint(value))
	default:
		return fmt.Errorf("a %T is not a number, a bool, a time or a string", value)
	}
	return nil
}

// setPrinted sets c to a float of a named type, as fmt prints it. A plain number does
// not stay text, whose point a table with decimal commas would take for thousands.
func (r *valueRow) setPrinted(c *Cell, text string) {
	if v, err := strconv.ParseFloat(text, 64); err == nil {
		c.SetFloat(v)
	} else {
		r.setText(c, text)
	}
}

func (r *valueRow) setInt(c *Cell, n int64) {
	c.SetFloat(float64(n))
	if math.Abs(c.Value) >= 1<<53 { // an ID keeps all its digits
		r.setText(c, strconv.FormatInt(n, 10))
	}
}

func (r *valueRow) setText(c *Cell, s string) {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\ufffd")
	}
	start := len(r.text)
	r.text = append(r.text, s...)
	*c = Cell{Text: r.text[start:]}
}
