package arm64

import (
	"errors"
	"fmt"
	"slices"
)

// A virtual is a register whose number is chosen once the function is complete.
// The first instruction to name it must set all of it, on every path to the others.
type virtual struct {
	vector bool
	live   span
	number int
}

func (v *virtual) self() *virtual { return v }

type (
	// R is an integer register.
	R struct{ *virtual }
	// V is a vector register.
	V struct{ *virtual }
	// scalarName is a vector register, as loads and stores name it.
	scalarName struct{ *virtual }
)

// NewR returns a new integer register.
func NewR() R { return R{&virtual{}} }

// NewV returns a new vector register.
func NewV() V { return V{&virtual{vector: true}} }

func (r R) String() string          { return fmt.Sprint("R", r.number) }
func (v V) String() string          { return v.Asm() }
func (v scalarName) String() string { return fmt.Sprint("F", v.number) }

// Asm returns the register's name.
func (v V) Asm() string { return fmt.Sprint("V", v.number) }

// usable reports whether a function may have the register of a given number.
// R18 is the platform's, R27 the assembler's, R28 the goroutine, R29 the frame
// pointer and R30 the return address.
func (v *virtual) usable(number int) bool { return v.vector || number != 18 && number < 27 }

// lifetimes returns the registers in order of their first use. Each lives until
// its last use, or to the end of any loop that it enters.
func (f *Func) lifetimes() (all []*virtual) {
	seen := map[*virtual]bool{}
	for i, in := range f.code {
		for _, v := range in.registers {
			if !seen[v] {
				seen[v] = true
				v.live.first = i
				all = append(all, v)
			}
			v.live.last = i
		}
	}
	for _, loop := range f.loops {
		for _, v := range all {
			if v.live.first < loop.first && v.live.last >= loop.first {
				v.live.last = max(v.live.last, loop.last)
			}
		}
	}
	return all
}

// allocate numbers the registers in one scan. Nothing is spilled: a routine that
// needs too many is an error.
func (f *Func) allocate() error {
	holders := map[bool]*[32]*virtual{false: {}, true: {}} // by whether they are vectors
	for _, v := range f.lifetimes() {
		file := holders[v.vector]
		free := func(number int) bool {
			old := file[number]
			return v.usable(number) && (old == nil || old.live.last <= v.live.first && old.live.first < v.live.first)
		}
		var choices []int
		if in := f.code[v.live.first]; in.move {
			choices = append(choices, in.registers[0].number) // which makes the move idle
		}
		for number := range file {
			choices = append(choices, number)
		}
		i := slices.IndexFunc(choices, free)
		if i < 0 {
			return errors.New("out of registers")
		}
		v.number = choices[i]
		file[v.number] = v
	}
	return nil
}
