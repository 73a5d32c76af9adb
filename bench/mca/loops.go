package main

import (
	"regexp"
	"slices"
	"strings"
)

// An instruction is one line of objdump's listing.
type instruction struct {
	address, text string
	target        string // the address that a jump goes to
	multiplies    bool
}

type routine struct {
	name string
	code []instruction
}

var (
	routineLine     = regexp.MustCompile(`^[0-9a-f]+ <(?:.*/asm\.)?(.*?)(?:\.abi0)?>:$`)
	instructionLine = regexp.MustCompile(`^ *([0-9a-f]+):\s+(.*?)(?:# .*|//.*)?$`)
)

func (set isa) parse(listing string) (routines []routine) {
	for _, line := range strings.Split(listing, "\n") {
		if m := routineLine.FindStringSubmatch(line); m != nil {
			routines = append(routines, routine{name: m[1]})
		} else if m := instructionLine.FindStringSubmatch(line); m != nil && len(routines) > 0 {
			in := instruction{address: m[1], text: m[2]}
			in.multiplies = set.multiplication.MatchString(in.text)
			if j := set.jump.FindStringSubmatch(in.text); j != nil {
				in.text, in.target = j[1]+" top", j[2]
			}
			r := &routines[len(routines)-1]
			r.code = append(r.code, in)
		}
	}
	return routines
}

// A loop ends with the jump back to its start.
type loop []instruction

// innerLoops returns the loops that hold no other loop, with the most
// multiplications first.
func (r routine) innerLoops() (loops []loop) {
	previousEnd := -1
	for end, in := range r.code {
		if in.target == "" {
			continue
		}
		start := slices.IndexFunc(r.code[:end], func(at instruction) bool { return at.address == in.target })
		if start < 0 {
			continue
		}
		if start > previousEnd {
			loops = append(loops, r.code[start:end+1])
		}
		previousEnd = end
	}
	slices.SortStableFunc(loops, func(a, b loop) int { return b.multiplications() - a.multiplications() })
	return loops
}

func (l loop) multiplications() (n int) {
	for _, in := range l {
		if in.multiplies {
			n++
		}
	}
	return n
}

func (l loop) source() string {
	lines := []string{"top:"}
	for _, in := range l {
		lines = append(lines, in.text)
	}
	return strings.Join(lines, "\n") + "\n"
}
