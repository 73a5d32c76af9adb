package table

import (
	"errors"
	"fmt"
	"io"

	"github.com/arcgp/arcgp/internal/words/fault"
)

// Position is a row's place in a file.
type Position struct {
	File string
	Unit string // "line", or "row" in binary formats
	N    int
}

func (p Position) String() string { return fmt.Sprintf("%s: %s %d", p.File, p.Unit, p.N) }

// Position returns the place of the current row.
func (r *Reader) Position() Position {
	if r.lines != nil {
		return Position{r.File, r.lineUnit(), r.lines.line}
	}
	return Position{r.File, "row", r.row}
}

func (r *Reader) lineUnit() string {
	if r.sheet {
		return "row"
	}
	return "line"
}

// OfValues reports whether r belongs to a [ValueReader], which has no file and no [Format].
func (r *Reader) OfValues() bool { return r.File == "" }

// Errorf returns an error about column j of the current row.
func (r *Reader) Errorf(j int, format string, args ...any) error {
	name := r.Names[j]
	message := fault.Errorf(format, args...)
	if r.OfValues() {
		return Position{}.Blame(name, fault.Errorf("%s: %w", Quote(name), message))
	}
	r, j = r.owner(j)
	column := PositionalName(j)
	if name != column {
		column += " (" + Quote(name) + ")"
	}
	return r.Position().Blame(name, fault.Errorf("%s, %s: %w", r.Position(), column, message))
}

// Explain returns the error for a cell in column j that does not hold what its
// column needs, such as "a number". advice, a format for args, follows unless there is better.
func (r *Reader) Explain(j int, need, advice string, args ...any) error {
	owner, i := r.owner(j)
	cell := r.Cells[j]
	text := string(r.Label(j))
	style := owner.parser.columns[i].Style
	n, isNumber := readNumber(cell.Text)
	d, isDate := readDate(cell.Text)
	misread := cell.Kind == Ambiguous || cell.Kind == Text
	switch {
	case r.OfValues() && misread && isNumber && !isInfinite(cell.Text):
		return r.Errorf(j, "%s is ambiguous, or spelt unlike the training numbers; pass it as a number", Quote(text))
	case r.OfValues() && misread && isDate && d.twoWays:
		return r.Errorf(j, "%s is ambiguous, or spelt unlike the training dates; pass it as a time.Time", Quote(text))
	case cell.Kind == Ambiguous && isNumber:
		return r.Errorf(j, "%s is ambiguous: it is %v with %s point and %v with %s comma", Quote(text), n.point, SetDecimal, n.comma, SetDecimal)
	case cell.Kind == Ambiguous:
		return r.Errorf(j, "the date %s is ambiguous: use %s dmy if the day comes first, or %s mdy", Quote(text), SetDates, SetDates)
	case cell.Kind != Text:
	case UnknownZone(text) != "":
		return r.Errorf(j, "%s", UnknownZone(text))
	case isInfinite(cell.Text):
		return r.Errorf(j, "%s is not a finite number", Quote(text))
	case isNumber:
		return r.Errorf(j, "%s does not fit this column, whose decimal mark is %q (%s sets it)", Quote(text), style.Decimal, SetDecimal)
	case isDate && d.twoWays:
		return r.Errorf(j, "%s does not have day and month in the same order as the rest of this column (%s sets it)", Quote(text), SetDates)
	}
	return r.Errorf(j, "%s is not %s"+advice, append([]any{Quote(text), need}, args...)...)
}

// locate adds the current position to an error of the format's reader.
func (r *Reader) locate(err error) error {
	if !needsPlace(err) {
		return err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutOff
	}
	at := r.Position()
	if line, ok := errors.AsType[*lineError](err); ok {
		at = Position{r.File, r.lineUnit(), line.line}
	}
	field, ok := errors.AsType[*fieldError](err)
	switch {
	case ok && r.row > 0 && r.leading()+field.index < len(r.Names)-r.Labels:
		return r.Errorf(r.leading()+field.index, "%s", field.message)
	case ok:
		column := PositionalName(field.index)
		return at.Blame(column, fmt.Errorf("%s, %s: %w", at, column, err))
	case at.N == 0 || errors.Is(err, errNoTable):
		return FileErrorf(r.File, "%s: %w", r.File, err)
	}
	return at.Blame("", fmt.Errorf("%s: %w", at, err))
}

var errCutOff = errors.New("the file ends too soon; it may have been cut off")

// lineError is a fault on a line of the sample.
type lineError struct {
	line int
	error
}

func (e *lineError) Unwrap() error { return e.error }

// fieldError is a fault in one field of the current row.
type fieldError struct {
	index   int
	message string
}

func (e *fieldError) Error() string { return e.message }
