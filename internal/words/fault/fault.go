// Package fault holds the errors that all models share, and lets a message name a
// setting in a way that the command can replace by its flag.
package fault

import (
	"errors"
	"time"
)

var (
	// ErrDamaged matches a file that is not, or no longer, a sound model or checkpoint.
	ErrDamaged = errors.New("the file is damaged")

	// ErrNewer matches a file that only a later version can read.
	ErrNewer = errors.New("the file needs a newer arcgp")
)

// Mark returns an error that says what err does, and also matches kind. It keeps nil.
func Mark(kind, err error) error {
	if err == nil {
		return nil
	}
	return marked{err, kind}
}

type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// A BudgetError says that work was refused because it does not fit in the memory or
// the time that it was given. Only the fields of that budget are set.
type BudgetError struct {
	_ [0]func()

	// Memory is the cap in bytes, and NeedMemory an estimate of what the work takes.
	Memory, NeedMemory int64

	// Time is the budget, and NeedTime an estimate of the least that the work
	// takes, or 0 if there is none.
	Time, NeedTime time.Duration

	message error
}

// OverMemory returns the error of work that needs more bytes than the limit. The message
// is made as by [Errorf].
func OverMemory(need float64, limit int64, format string, args ...any) error {
	return &BudgetError{Memory: limit, NeedMemory: int64(min(need, 1<<62)), message: Errorf(format, args...)}
}

// OverTime is like [OverMemory], for time.
func OverTime(need, limit time.Duration, format string, args ...any) error {
	return &BudgetError{Time: limit, NeedTime: need, message: Errorf(format, args...)}
}

func (e *BudgetError) Error() string {
	if e.message == nil {
		return "the work does not fit in its budget"
	}
	return e.message.Error()
}

// Unwrap returns the error that holds the message.
func (e *BudgetError) Unwrap() error { return e.message }
