package asm

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/num/microkernel"
)

// errChoice is what is wrong with ARCGP_ISA.
var errChoice error

// init fills in microkernel.Build.
func init() {
	slices.SortFunc(registered, func(a, b instructionSet) int { return a.rank - b.rank })
	build := &microkernel.Build
	for _, isa := range registered {
		build.Float32 = append(build.Float32, table(isa, isa.override32))
		build.Float64 = append(build.Float64, table(isa, isa.override64))
	}
	build.Chosen, errChoice = choose(build.Float32, os.Getenv("ARCGP_ISA"))
}

// ISA returns the name of the instruction set in use: "go", "avx2", "avx512" or "neon".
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
		if s.Supported {
			fastest = i
			usable = append(usable, s.Name)
		}
	}
	if name == "" {
		return fastest, nil
	}
	advice := strings.Join(usable, " or ")
	named := slices.IndexFunc(sets, func(s *microkernel.Set[float32]) bool { return s.Name == name })
	if named < 0 {
		return fastest, fmt.Errorf("ARCGP_ISA=%q is not an instruction set of this build; use %s", want, advice)
	}
	if !sets[named].Supported {
		return fastest, fmt.Errorf("ARCGP_ISA=%s: this CPU cannot run it; use %s", name, advice)
	}
	return named, nil
}
