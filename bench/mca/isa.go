package main

import "regexp"

// An isa says how to find an instruction set's loops, and what to simulate them on.
type isa struct {
	suffix         string // of its routines' names
	goarch, triple string
	objdump        string
	jump           *regexp.Regexp // the mnemonic and the address
	multiplication *regexp.Regexp
	cores          []core
}

// A core is one of llvm-mca's models.
type core struct {
	name     string
	fmaUnits float64
}

var isas = map[string]isa{
	"avx512": {
		suffix: "AVX512", goarch: "amd64", triple: "x86_64", objdump: "objdump",
		jump:           regexp.MustCompile(`^(j[a-z]+) +([0-9a-f]+) <`),
		multiplication: regexp.MustCompile(`^v(fn?m(add|sub)\d+|mul)p[sd] .*%zmm`),
		cores:          []core{{"skylake-avx512", 2}},
	},
	"neon": {
		suffix: "NEON", goarch: "arm64", triple: "aarch64", objdump: "llvm-objdump",
		jump:           regexp.MustCompile(`^(b|b\.[a-z]+)\s+0x([0-9a-f]+) <`),
		multiplication: regexp.MustCompile(`^f(mla|mls|mul)\s+v`),
		cores:          []core{{"neoverse-n1", 2}, {"neoverse-v1", 4}, {"neoverse-v2", 4}},
	},
}
