package table

import (
	"context"
	"errors"
	"fmt"

	"github.com/arcgp/arcgp/internal/words/fault"
)

// ErrMissingColumn is in the error for a column that is needed and not there.
var ErrMissingColumn = errors.New("a column is missing")

// An InputError is a fault of a table or of a row's values. Package tabular documents it.
type InputError struct {
	_ [0]func()

	File   string
	Row    int
	Column string

	message error
}

func (e *InputError) Error() string {
	if e.message == nil {
		return "the input cannot be read"
	}
	return e.message.Error()
}

// Unwrap returns the error that holds the message.
func (e *InputError) Unwrap() error { return e.message }

// Blame returns message as the fault of a column, which may be empty, at p. An error that
// is placed already keeps its place.
func (p Position) Blame(column string, message error) error {
	if message == nil || !needsPlace(message) {
		return message
	}
	return &InputError{File: p.File, Row: p.N, Column: column, message: message}
}

// needsPlace reports whether err is a fault of the input that has no position yet.
func needsPlace(err error) bool {
	_, placed := errors.AsType[*InputError](err)
	return !placed && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded)
}

// FileErrorf returns a fault of a whole file. The message is made as by [fault.Errorf].
func FileErrorf(file, format string, args ...any) error {
	return Position{File: file}.Blame("", fault.Errorf(format, args...))
}

// MissingErrorf is like [FileErrorf], for a column that the file lacks.
func MissingErrorf(file, column, format string, args ...any) error {
	return Position{File: file}.Blame(column, fault.Mark(ErrMissingColumn, fault.Errorf(format, args...)))
}

// InFile returns err, which is about the columns of a file, with the file's name.
func InFile(file string, err error) error {
	return &InputError{File: file, Column: columnOf(err), message: fmt.Errorf("%s: %w", file, err)}
}

// InRow returns err, which is about one row's values, as the fault of row n among several.
func InRow(n int, err error) error {
	return &InputError{Row: n, Column: columnOf(err), message: fmt.Errorf("row %d: %w", n, err)}
}

func columnOf(err error) string {
	if placed, ok := errors.AsType[*InputError](err); ok {
		return placed.Column
	}
	return ""
}
