package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// data returns the address of one of the target's read-only tables.
func (t *target) data(table string) Mem {
	return NewDataAddr(NewStaticSymbol(t.symbol(table)), 0)
}

// constant returns the address of an element with the given bits.
func (t *target) constant(bits uint64) Mem {
	i, ok := t.constants[bits]
	if !ok {
		i = len(t.constants)
		t.constants[bits] = i
	}
	return t.data("constants").Offset(8 * i)
}

// writeData emits the tables that the routines have referred to.
func (t *target) writeData() {
	values := make([]uint64, len(t.constants))
	for bits, i := range t.constants {
		values[i] = bits
	}
	GLOBL(t.symbol("constants"), RODATA|NOPTR)
	for i, bits := range values {
		DATA(8*i, U64(bits))
	}

	// A vector of ones and a vector of zeros; a tail's mask is a window on them.
	GLOBL(t.symbol("ones"), RODATA|NOPTR)
	for i := 0; i < t.bytes; i += 8 {
		DATA(i, U64(math.MaxUint64))
	}
	for i := t.bytes; i < 2*t.bytes; i += 8 {
		DATA(i, U64(0))
	}

	// 0, 1, 2, ... as int32, for as many lanes as a loop has in flight.
	GLOBL(t.symbol("iota"), RODATA|NOPTR)
	for i := range t.interleave * t.bytes / 4 {
		DATA(4*i, U32(i))
	}
}
