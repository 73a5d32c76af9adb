package asm

import (
	"fmt"
	"os"
	"strings"

	"github.com/arcgp/arcgp/internal/microkernel"
)

// The instruction sets of this build, from the slowest to the fastest.
var (
	sets32 = append([]*microkernel.Set[float32]{twins[float32]()}, assembly32()...)
	sets64 = append([]*microkernel.Set[float64]{twins[float64]()}, assembly64()...)
)

var chosen, errChoice = choose(sets32, os.Getenv("ARCGP_ISA"))

// ISA returns the name of the instruction set in use: "go", "avx2" or "avx512".
//
// If ARCGP_ISA names a set that is unknown or cannot run here, ISA returns an
// error that says so, and the fastest set that can run is in use.
func ISA() (name string, err error) {
	return sets32[chosen].Name, errChoice
}

// Kernels returns the routines in use.
func Kernels[T microkernel.Float]() *microkernel.Set[T] {
	return All[T]()[chosen]
}

// All returns the routines of every instruction set in this build.
func All[T microkernel.Float]() []*microkernel.Set[T] {
	if sets, ok := any(&sets32).(*[]*microkernel.Set[T]); ok {
		return *sets
	}
	return *any(&sets64).(*[]*microkernel.Set[T])
}

// choose returns the index of the set called want, or of the fastest.
func choose(sets []*microkernel.Set[float32], want string) (int, error) {
	name := strings.ToLower(strings.TrimSpace(want))
	var fastest int
	var usable []string
	for i, s := range sets {
		if !s.Supported {
			continue
		}
		if s.Name == name {
			return i, nil
		}
		fastest, usable = i, append(usable, s.Name)
	}
	switch name {
	case "":
		return fastest, nil
	case "avx2", "avx512":
		return fastest, fmt.Errorf("ARCGP_ISA=%s: this CPU or this build cannot run it; use %s",
			name, strings.Join(usable, " or "))
	default:
		return fastest, fmt.Errorf("ARCGP_ISA=%q is not an instruction set; use %s", want, strings.Join(usable, " or "))
	}
}
