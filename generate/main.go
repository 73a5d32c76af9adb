// Generate writes package asm's assembly for one instruction set, with its Go
// declarations and the functions that put them in a table. Run it by `go generate ./asm`.
//
// There are two back ends: a [target] emits x86 through Avo, and a [neon] emits
// arm64 through package arm64. The element-wise routines are described once for
// both, over a [loop], and so are those over a [machine]. Each back end has its
// own matrix tiles. The contracts are in internal/num/microkernel.
package main

import (
	"bytes"
	"flag"
	"log"
	"os"

	. "github.com/mmcloughlin/avo/build"
)

func main() {
	name := flag.String("isa", "", "instruction set: avx2, avx512 or neon")
	tables := flag.String("table", "", "output `file` for the functions that fill the tables")
	text := flag.String("text", "", "output `file` for neon's assembly; -out is Avo's")
	flag.Parse()
	var src bytes.Buffer
	set, isX86 := isas[*name]
	switch {
	case isX86:
		generateX86(set, &src)
	case *name == "neon":
		if err := os.WriteFile(*text, generateNEON(&src), 0o600); err != nil {
			log.Fatal(err)
		}
	default:
		log.Fatalf("unknown instruction set %q", *name)
	}
	if err := writeTables(*tables, src.Bytes()); err != nil {
		log.Fatal(err)
	}
}

// generateX86 has Avo write the assembly and the declarations, and prints the tables to src.
func generateX86(set isa, src *bytes.Buffer) {
	ConstraintExpr("!purego")
	for _, p := range []precision{single, double} {
		t := &target{isa: set, elem: pick(p, f32, f64), constants: map[uint64]int{}}
		t.table = table{precision: p, suffix: set.name}
		t.emit()
		t.writeOverride(src, t.lanes(), t.tileVectors)
	}
	Generate()
}

// emit writes every routine of the target.
func (t *target) emit() {
	t.gemm()
	t.pack()
	t.transpose()
	t.gather()
	t.gemmCosSin()
	t.dots()
	t.gemmDots()
	t.moments()
	t.momentsBackward("MomentsBackward", false)
	t.momentsBackward("MomentsBackwardReLU", true)
	sparseProducts(t.machine())
	rotateRows(t.machine())
	looper{t, t.interleave}.all()
	t.writeData()
}
