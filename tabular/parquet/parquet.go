// Package parquet lets package tabular read Apache Parquet files. Import it for
// that side effect alone:
//
//	import _ "github.com/arcgp/arcgp/tabular/parquet"
//
// It stands apart so that a program that only loads a model does not link a
// Parquet library.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/arcgp/arcgp/internal/data/table"
)

func init() { table.Register("PAR1", open) }

// rows reads all the columns side by side, holding one page of each.
type rows struct {
	columns []*column
	cells   []table.Cell
	left    int64
}

// column reads the values of one leaf of the schema.
type column struct {
	name   string
	index  int                // among the chunks of a row group
	groups []parquet.RowGroup // those still to come
	pages  parquet.Pages      // of the current group, or nil
	page   parquet.Page
	values parquet.ValueReader
	buf    []parquet.Value
	unread []parquet.Value
	decode func(*table.Cell, parquet.Value)
}

func open(file *io.SectionReader, o *table.Options, notice func(string)) (names []string, _ table.Rows, err error) {
	defer damaged(&err)
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, nil, err
	}
	r := &rows{left: f.NumRows()}
	var lists []string
	var index []*column
	indexNames := pandasIndex(f)
	var visit func(*parquet.Column, map[string]arrowField)
	visit = func(parent *parquet.Column, fields map[string]arrowField) {
		for _, c := range parent.Columns() {
			name := strings.Join(c.Path(), ".")
			field := fields[c.Name()]
			switch {
			case c.MaxRepetitionLevel() > 0:
				lists = append(lists, strings.Join(c.Path()[:max(1, len(c.Path())-1)], "."))
			case !c.Leaf():
				visit(c, field.children())
			case indexNames[name] || strings.HasPrefix(name, "__index_level_"):
				index = append(index, newColumn(name, f, c, field, o))
			default:
				r.columns = append(r.columns, newColumn(name, f, c, field, o))
			}
		}
	}
	visit(f.Root(), arrowFields(f))
	// pandas stores its index last, where it would be taken for the target.
	r.columns = append(index, r.columns...)
	if len(lists) > 0 {
		notice("left out " + table.List(lists) + ": lists and maps are not read")
	}
	if len(r.columns) == 0 || r.left < 0 {
		return nil, nil, errors.New("it has no column of single values")
	}
	for _, c := range r.columns {
		names = append(names, c.name)
	}
	r.cells = make([]table.Cell, len(names))
	return names, r, nil
}

func newColumn(name string, f *parquet.File, c *parquet.Column, field arrowField, o *table.Options) *column {
	decode := decoder(c.Type(), o.Rounded)
	if unit, ok := field.durationUnit(); ok {
		decode = durations(unit)
	}
	return &column{name: name, index: c.Index(), groups: f.RowGroups(), buf: make([]parquet.Value, 64), decode: decode}
}

// damaged turns the library's errors, and its panics on bad input, into ours.
func damaged(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("%v", p)
	}
	if *err != nil && *err != io.EOF { //nolint:errorlint // a wrapped EOF is a file that was cut off
		*err = errors.New("the Parquet data is damaged, cut off or not supported: " + table.Printable((*err).Error(), ""))
	}
}

func (r *rows) Next() (_ []table.Cell, err error) {
	if r.left == 0 {
		return nil, io.EOF
	}
	defer damaged(&err)
	r.left--
	for j, c := range r.columns {
		for len(c.unread) == 0 {
			if err := c.fill(); err != nil {
				return nil, fmt.Errorf("column %s: %w", table.Quote(c.name), err)
			}
		}
		if v := c.unread[0]; v.IsNull() {
			r.cells[j] = table.Cell{Kind: table.Missing}
		} else {
			c.decode(&r.cells[j], v)
		}
		c.unread = c.unread[1:]
	}
	return r.cells, nil
}

// fill reads more values, or moves to the next page.
func (c *column) fill() (err error) {
	if c.values == nil {
		// The page had to outlive its last values, which point into it.
		parquet.Release(c.page)
		c.page = nil // or Close would release it again if the library panics
		c.page, err = c.nextPage()
		if err != nil {
			return err
		}
		c.values = c.page.Values()
	}
	n, err := c.values.ReadValues(c.buf)
	c.unread = c.buf[:n]
	if errors.Is(err, io.EOF) {
		c.values = nil
		return nil
	}
	if n == 0 && err == nil {
		return io.ErrNoProgress
	}
	return err
}

// nextPage opens one row group at a time, since each holds a buffer and a dictionary.
func (c *column) nextPage() (parquet.Page, error) {
	for {
		if c.pages != nil {
			page, err := c.pages.ReadPage()
			if !errors.Is(err, io.EOF) {
				return page, err
			}
			err = c.pages.Close()
			c.pages = nil
			if err != nil {
				return nil, err
			}
		}
		if len(c.groups) == 0 {
			return nil, io.ErrUnexpectedEOF
		}
		c.pages = c.groups[0].ColumnChunks()[c.index].Pages()
		c.groups = c.groups[1:]
	}
}

func (r *rows) Close() (err error) {
	for _, c := range r.columns {
		parquet.Release(c.page)
		if c.pages != nil {
			err = errors.Join(err, c.pages.Close())
		}
	}
	return err
}
