package asm

import "github.com/arcgp/arcgp/internal/num/microkernel"

// An instructionSet says how its tables differ from the Go twins'. Each is
// registered by a file of its own, under that file's build constraint.
type instructionSet struct {
	name      string // as in ARCGP_ISA
	rank      int    // of the sets that the CPU can run, the highest is chosen
	supported bool
	tuning    microkernel.Tuning

	// These replace the twins of the routines that the set has. They are
	// generated, and nil for a type in which it has none.
	override32 func(*microkernel.Set[float32])
	override64 func(*microkernel.Set[float64])
}

// registered is complete before init runs, since variables come first.
var registered []instructionSet

// register adds a set to this build. Its result lets a declaration call it.
func register(isa instructionSet) bool {
	registered = append(registered, isa)
	return true
}

// table returns the routines of a set for one element type.
func table[T float](isa instructionSet, override func(*microkernel.Set[T])) *microkernel.Set[T] {
	s := twins[T]()
	s.Name = isa.name
	s.Supported = isa.supported
	s.Tuning = isa.tuning
	if override != nil {
		override(s)
	}
	return s
}

// setTile states the register tile of a set's Gemm, and gives it the twin of
// Pack for strips of that width.
func setTile[T float](s *microkernel.Set[T], rows, cols int) {
	s.MR, s.NR = rows, cols
	s.Pack = func(k, n int, src []T, lds int, dst []T) { pack(cols, k, n, src, lds, dst) }
}
