// Package arm64 writes functions for Go's arm64 assembler. It allocates their
// registers, and encodes the vector instructions which that assembler lacks.
package arm64

import (
	"fmt"
	"strings"
)

// A Func is the body of a leaf function without a frame. The zero value is empty.
type Func struct {
	code   []instruction
	loops  []span // inner ones first
	labels int
}

// An instruction is a line of assembly, whose text is known once its registers are.
type instruction struct {
	text      func() string
	registers []*virtual
	optional  bool // it only sets its last register, and goes if nothing reads that
	move      bool // it copies its first register to its second
}

// A span is the instructions from first to last.
type span struct{ first, last int }

// Emit adds an instruction in Go's syntax. Registers among args go with %s.
func (f *Func) Emit(format string, args ...any) {
	in := instruction{text: func() string { return "\t" + fmt.Sprintf(format, args...) }}
	for _, arg := range args {
		if r, ok := arg.(interface{ self() *virtual }); ok {
			in.registers = append(in.registers, r.self())
		}
	}
	f.code = append(f.code, in)
}

// Optional lets the last instruction go if no other names its last register.
func (f *Func) Optional() { f.code[len(f.code)-1].optional = true }

// Comment adds a line of comment.
func (f *Func) Comment(text string) { f.Emit("// %s", text) }

// Text allocates the registers and returns the assembly.
func (f *Func) Text() (string, error) {
	if err := f.allocate(); err != nil {
		return "", err
	}
	var text strings.Builder
	for _, in := range f.code {
		if !in.idle() {
			text.WriteString(in.text() + "\n")
		}
	}
	return text.String(), nil
}

// idle reports whether an instruction has turned out to do nothing.
func (in instruction) idle() bool {
	if in.move {
		return in.registers[0].number == in.registers[1].number
	}
	if in.optional {
		live := in.registers[len(in.registers)-1].live
		return live.first == live.last
	}
	return false
}
