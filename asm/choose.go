package asm

import (
	"fmt"
	"os"
	"strings"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

var errChoice = install()

// install fills in microkernel.Build, and returns what is wrong with ARCGP_ISA.
func install() (err error) {
	b := &microkernel.Build
	b.Float32 = append([]*microkernel.Set[float32]{twins[float32]()}, assembly32()...)
	b.Float64 = append([]*microkernel.Set[float64]{twins[float64]()}, assembly64()...)
	b.Chosen, err = choose(b.Float32, os.Getenv("ARCGP_ISA"))
	return err
}

// ISA returns the name of the instruction set in use: "go", "avx2" or "avx512".
//
// If ARCGP_ISA names a set that is unknown or cannot run here, ISA returns an
// error that says so, and the fastest set that can run is in use.
func ISA() (name string, err error) {
	return microkernel.Build.Float32[microkernel.Build.Chosen].Name, errChoice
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
