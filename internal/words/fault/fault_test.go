package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestRewordReplacesOnlySettings(t *testing.T) {
	inner := OverMemory(300, 200, "column %q outgrows %s; lower %s", "Memory", Memory, Batch)
	err := errors.Join(fmt.Errorf("Memory.csv: %w", Errorf("within %s: %w", Time, inner)), io.EOF)
	if want := "Memory.csv: within Training.Time: column \"Memory\" outgrows Memory; lower Training.Batch\nEOF"; err.Error() != want {
		t.Errorf("the message is %q, want %q", err, want)
	}
	got := Reword(err, map[Setting]string{Time: "--time", Memory: "--memory"})
	if want := "Memory.csv: within --time: column \"Memory\" outgrows --memory; lower Training.Batch\nEOF"; got != want {
		t.Errorf("reworded, it is %q, want %q", got, want)
	}
	var budget *BudgetError
	if !errors.As(err, &budget) || budget.NeedMemory != 300 || budget.Memory != 200 {
		t.Errorf("the budget is %#v", budget)
	}
}

func TestMarkKeepsTheMessageAndTheCause(t *testing.T) {
	err := Mark(ErrDamaged, io.EOF)
	if !errors.Is(err, ErrDamaged) || !errors.Is(err, io.EOF) || errors.Is(err, ErrNewer) || err.Error() != "EOF" {
		t.Errorf("the marked error is %#v", err)
	}
	if err := Mark(ErrDamaged, nil); err != nil {
		t.Errorf("nil became %v", err)
	}
}
