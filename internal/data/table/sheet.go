package table

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"time"
)

// People put titles, units and totals on a sheet just as in a text file. So a sheet
// is written out as text, a line for each row, and then read as such.

// A Workbook yields every row of the named sheet, or of the first, empty ones included.
// Cells are valid until the next row.
type Workbook func(file *io.SectionReader, sheet string, notice func(string)) iter.Seq2[[]Cell, error]

var readWorkbook Workbook

// RegisterWorkbooks is [Register] for the workbooks that are zip archives.
func RegisterWorkbooks(read Workbook) { readWorkbook = read }

const zipMagic = "PK\x03\x04"

func (r *Reader) openWorkbook(ctx context.Context, in *input, c *content) error {
	file, err := c.seekable(ctx, r)
	if err != nil {
		return err
	}
	rows := readWorkbook(file, r.options.Sheet, func(text string) { r.notice("%s", text) })
	text, w := io.Pipe()
	written := make(chan error)
	go func() {
		err := writeSheet(ctx, w, rows, cmp.Or(decimalMarks[r.options.Decimal], '.'))
		w.Close()
		written <- err
	}()
	sheet, err := newSpool(ctx, text)
	text.Close()
	writeErr := <-written
	if err != nil {
		return err
	}
	if writeErr != nil {
		return errors.Join(writeErr, sheet.Close())
	}
	in.sheet = sheet
	return r.openSheet(sheet)
}

func (r *Reader) openSheet(sheet *spool) error {
	o := *r.options
	o.Delimiter = ","
	o.Encoding = ""
	o.Decimal = cmp.Or(o.Decimal, "point")
	r.options = &o
	r.sheet = true
	c := &content{}
	if err := c.reset(sheet.section()); err != nil {
		return err
	}
	lines, sample, err := r.startText(c)
	if err != nil {
		return err
	}
	return r.openText(lines, sample)
}

// writeSheet writes rows as CSV. A sheet leaves out the empty cells at the end of a
// row, so each is padded to the widest among the first.
func writeSheet(ctx context.Context, w io.Writer, rows iter.Seq2[[]Cell, error], mark byte) error {
	type line struct {
		text   []byte
		fields int
	}
	out := bufio.NewWriter(w)
	var held []line
	width := 1
	flush := func() error {
		for _, l := range held {
			padding := bytes.Repeat([]byte(","), max(width-l.fields, 0))
			_, _ = fmt.Fprintf(out, "%s%s\n", l.text, padding) // Flush has the error
		}
		held = held[:0]
		return cmp.Or(out.Flush(), ctx.Err())
	}
	for cells, err := range rows {
		if err != nil {
			return err
		}
		held = append(held, line{appendRow(nil, cells, mark), max(len(cells), 1)})
		width = max(width, len(cells))
		if len(held) < sampleRecords {
			continue
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return flush()
}

func appendRow(b []byte, cells []Cell, mark byte) []byte {
	for j, c := range cells {
		if j > 0 {
			b = append(b, ',')
		}
		text := c.Text
		switch c.Kind {
		case Number:
			text = bytes.Replace(AppendNumber(nil, c.Value), []byte("."), []byte{mark}, 1)
		case Date:
			text = appendDate(nil, c.Value)
		case Clock:
			text = appendClock(nil, c.Value)
		}
		if len(text) == 0 {
			continue
		}
		b = append(b, '"')
		for _, char := range text {
			switch char {
			case '"':
				b = append(b, `""`...)
			case '\r', '\n':
				b = append(b, ' ')
			default:
				b = append(b, char)
			}
		}
		b = append(b, '"')
	}
	return b
}

func appendDate(b []byte, seconds float64) []byte {
	t := time.UnixMilli(int64(math.Round(seconds * 1e3))).UTC()
	return bytes.TrimSuffix(t.AppendFormat(b, "2006-01-02 15:04:05.999"), []byte(" 00:00:00"))
}

// appendClock writes a time of day or a duration, which may have any number of hours.
func appendClock(b []byte, seconds float64) []byte {
	hours := int64(seconds / 3600)
	t := time.UnixMicro(int64(seconds*1e6 + 0.5)).UTC()
	return fmt.Appendf(b, "%02d:%s", hours, t.Format("04:05.999"))
}
