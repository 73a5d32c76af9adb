package gp

import "github.com/arcgp/arcgp/internal/words/fault"

// These errors, and [BudgetError], serve the models of package dgp and the checkpoints
// of package svi too. Match them with [errors.Is].
var (
	// ErrDamaged is in the error for a file that is not a sound model: it is cut off,
	// altered or inconsistent, or something else altogether.
	ErrDamaged = fault.ErrDamaged

	// ErrNewer is in the error for a file that only a later version can read.
	ErrNewer = fault.ErrNewer
)

// A BudgetError says that work was refused because it does not fit in the memory or the
// time that it was given. Match a pointer to it with [errors.As]. Only the fields of
// that budget are set:
//
//	Memory, NeedMemory int64         // the cap in bytes, and an estimate of the need
//	Time, NeedTime     time.Duration // the budget, and an estimate of the need or 0
type BudgetError = fault.BudgetError
