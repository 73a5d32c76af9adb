package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/gotypes"

	"github.com/arcgp/arcgp/generate/arm64"
)

// A neon is the arm64 back end for one element type.
type neon struct {
	table
	shape       arm64.Lanes
	text, stubs io.Writer
	constants   [][2]uint64

	// The routine in hand.
	*arm64.Func
	frame        *gotypes.Signature
	constantBase arm64.R
}

// neonInFlight is the vectors in flight in an element-wise loop.
const neonInFlight = 4

// generateNEON returns the assembly, and prints its declarations and tables to src.
func generateNEON(src io.Writer) []byte {
	text := bytes.NewBufferString(generatedHeader + "\n#include \"textflag.h\"\n")
	for _, p := range []precision{single, double} {
		n := &neon{table: table{precision: p, suffix: "NEON"}, shape: pick(p, arm64.S4, arm64.D2), text: text, stubs: src}
		n.emit()
		n.writeOverride(src, n.lanes(), neonTileBytes/arm64.VectorBytes)
	}
	return text.Bytes()
}

// emit writes every routine.
func (n *neon) emit() {
	n.gemm()
	n.pack()
	n.transpose()
	n.gather()
	n.gemmCosSin()
	n.dots()
	n.gemmDots()
	n.moments()
	n.momentsBackward("MomentsBackward", false)
	n.momentsBackward("MomentsBackwardReLU", true)
	sparseProducts(n.machine())
	rotateRows(n.machine())
	looper{n, neonInFlight}.all()
	n.writeData()
}

func (n *neon) lanes() int { return arm64.VectorBytes / n.size() }

// routine emits a function whose signature has T for the element type.
func (n *neon) routine(field, signature string, body func()) {
	name := n.symbol(field)
	signature = n.typed(signature)
	frame, err := gotypes.ParseSignature("func" + signature) // amd64 and arm64 lay it out alike
	if err != nil {
		log.Fatal(err)
	}
	n.routines = append(n.routines, field)
	n.Func = new(arm64.Func)
	n.frame = frame
	n.constantBase = arm64.NewR()
	n.Emit("MOVD $%s<>(SB), %s", n.symbol("constants"), n.constantBase)
	n.Optional()
	body()
	n.Emit("RET")
	text, err := n.Text()
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	fmt.Fprintf(n.stubs, "\n//go:noescape\nfunc %s%s\n", name, signature)
	fmt.Fprintf(n.text, "\n// func %s%s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n%s", name, signature, name, frame.Bytes(), text)
}

func (n *neon) param(name string) gotypes.Component { return n.frame.Params().Lookup(name) }

// argument loads part of the frame into a new integer register.
func (n *neon) argument(move string, c gotypes.Component) arm64.R {
	r := arm64.NewR()
	n.Emit("%s %s, %s", move, address(c).Asm(), r)
	return r
}

// integer loads an int argument, and pointer the base of a slice.
func (n *neon) integer(name string) arm64.R { return n.argument("MOVD", n.param(name)) }
func (n *neon) pointer(name string) arm64.R { return n.argument("MOVD", n.param(name).Base()) }

// stride loads an int argument that counts elements, as bytes.
func (n *neon) stride(name string) arm64.R {
	r := n.integer(name)
	n.Emit("LSL $%d, %s", log2(n.size()), r)
	return r
}

func log2(power int) int { return bits.TrailingZeros(uint(power)) }

// element loads an argument of type T into the first lane of a new register.
func (n *neon) element(name string) arm64.V {
	return n.LoadFrame(n.size(), address(n.param(name)).Asm())
}

// result returns a new register that holds op of x and y.
func (n *neon) result(op arm64.Op, x, y arm64.V) arm64.V {
	d := arm64.NewV()
	n.Binary(op, n.shape, d, x, y)
	return d
}

// zeros returns a grid of cleared registers.
func (n *neon) zeros(rows, cols int) [][]arm64.V {
	grid := make([][]arm64.V, rows)
	for i := range grid {
		for range cols {
			grid[i] = append(grid[i], n.Zero())
		}
	}
	return grid
}

// constant loads a vector from the table of constants into a new register.
func (n *neon) constant(halves [2]uint64) arm64.V {
	if !slices.Contains(n.constants, halves) {
		n.constants = append(n.constants, halves)
	}
	d := arm64.NewV()
	n.Load(d, arm64.VectorBytes, n.constantBase, arm64.VectorBytes*slices.Index(n.constants, halves))
	n.Optional()
	return d
}

// writeData emits the constants that the routines have referred to.
func (n *neon) writeData() {
	name := n.symbol("constants")
	fmt.Fprintln(n.text)
	for i, halves := range n.constants {
		for j, half := range halves {
			fmt.Fprintf(n.text, "DATA %s<>+%d(SB)/8, $0x%016x\n", name, arm64.VectorBytes*i+8*j, half)
		}
	}
	fmt.Fprintf(n.text, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", name, arm64.VectorBytes*len(n.constants))
}
