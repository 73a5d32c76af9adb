package rng

import (
	"slices"
	"testing"
)

func TestKeysDifferByPath(t *testing.T) {
	keys := []uint64{Key(0), Key(1), Key(0, 0), Key(0, 1), Key(1, 0), Key(0, 0, 1), Key(0, 1, 0)}
	if n := len(keys); len(slices.Compact(slices.Sorted(slices.Values(keys)))) != n {
		t.Errorf("keys repeat: %x", keys)
	}
}

func TestNormalFillsEveryLength(t *testing.T) {
	for _, n := range []int{0, 1, 2, 3, 17, 1<<14 + 3} {
		x, again := make([]float64, n), make([]float64, n)
		Normal(x, 7)
		Normal(again, 7)
		if slices.Contains(x, 0) || !slices.Equal(x, again) || len(slices.Compact(slices.Sorted(slices.Values(x)))) != n {
			t.Errorf("%d draws are not all filled, repeatable and distinct", n)
		}
	}
}
