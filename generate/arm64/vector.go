package arm64

import (
	"fmt"
	"strings"
)

// Lanes is the way in which an instruction divides its registers.
type Lanes string

// The arrangements, in Go's spelling.
const (
	B16 Lanes = "B16"
	S4  Lanes = "S4"
	D2  Lanes = "D2"
)

// element returns the letter of one lane, and gnu the arrangement as Arm's manual has it.
func (l Lanes) element() string { return string(l[:1]) }
func (l Lanes) gnu() string     { return strings.ToLower(string(l[1:] + l[:1])) }

// An Op is an instruction on whole vector registers. If it has an encoding, it
// is one that Go's assembler lacks, and its name is that of Arm's manual.
type Op struct {
	name     string
	encoding uint32 // with register 0 throughout, and S4 unless it is bitwise
	bitwise  bool
}

// These set d from n and m. FMLA, FMLS and BSL read d too.
var (
	FADD  = Op{name: "fadd", encoding: 0x4e20d400}
	FSUB  = Op{name: "fsub", encoding: 0x4ea0d400}
	FMUL  = Op{name: "fmul", encoding: 0x6e20dc00}
	FDIV  = Op{name: "fdiv", encoding: 0x6e20fc00}
	FMAX  = Op{name: "fmax", encoding: 0x4e20f400} // keeps NaN, as FMAXNM does not
	FMIN  = Op{name: "fmin", encoding: 0x4ea0f400} // likewise
	FADDP = Op{name: "faddp", encoding: 0x6e20d400}
	FCMEQ = Op{name: "fcmeq", encoding: 0x4e20e400}
	FCMGT = Op{name: "fcmgt", encoding: 0x6ea0e400}
	MUL   = Op{name: "mul", encoding: 0x4ea09c00}
	BIC   = Op{name: "bic", encoding: 0x4e601c00, bitwise: true}
	FMLA  = Op{name: "VFMLA"}
	FMLS  = Op{name: "VFMLS"}
	ADD   = Op{name: "VADD"}
	ZIP1  = Op{name: "VZIP1"}
	ZIP2  = Op{name: "VZIP2"}
	AND   = Op{name: "VAND", bitwise: true}
	ORR   = Op{name: "VORR", bitwise: true}
	EOR   = Op{name: "VEOR", bitwise: true}
	BSL   = Op{name: "VBSL", bitwise: true}
)

// These set d from n.
var (
	FSQRT = Op{name: "fsqrt", encoding: 0x6ea1f800}
	SCVTF = Op{name: "scvtf", encoding: 0x4e21d800}
)

// These are for [Func.ByElement].
var (
	FMLAElement = Op{name: "fmla", encoding: 0x4f801000}
	FMULElement = Op{name: "fmul", encoding: 0x4f809000}
)

// word adds an instruction by its encoding. The registers go into the fields d, n
// and m in turn, and their numbers into the mnemonic.
func (f *Func) word(encoding uint32, mnemonic string, registers ...*virtual) {
	text := func() string {
		bits := encoding
		var numbers []any
		for i, r := range registers {
			bits |= uint32(r.number) << []int{0, 5, 16}[i]
			numbers = append(numbers, r.number)
		}
		return fmt.Sprintf("\tWORD $0x%08x // ", bits) + fmt.Sprintf(mnemonic, numbers...)
	}
	f.code = append(f.code, instruction{text: text, registers: registers})
}

// sized returns the encoding of op for an arrangement.
func (op Op) sized(l Lanes) uint32 {
	if l == D2 {
		return op.encoding | 1<<22
	}
	return op.encoding
}

// Binary sets d to op of n and m.
func (f *Func) Binary(op Op, l Lanes, d, n, m V) {
	if op.bitwise {
		l = B16
	}
	if op.encoding == 0 {
		f.Emit("%s %s.%s, %s.%s, %s.%s", op.name, m, l, n, l, d, l)
		return
	}
	v := "v%d." + l.gnu()
	f.word(op.sized(l), op.name+" "+v+", "+v+", "+v, d.virtual, n.virtual, m.virtual)
}

// Unary sets d to op of n.
func (f *Func) Unary(op Op, l Lanes, d, n V) {
	v := "v%d." + l.gnu()
	f.word(op.sized(l), op.name+" "+v+", "+v, d.virtual, n.virtual)
}

// ByElement is Binary with one lane of m standing for all of them.
func (f *Func) ByElement(op Op, l Lanes, d, n, m V, lane int) {
	index := lane>>1<<11 | lane&1<<21
	if l == D2 {
		index = lane << 11
	}
	v := "v%d." + l.gnu()
	one := fmt.Sprintf("v%%d.%s[%d]", strings.ToLower(l.element()), lane)
	f.word(op.sized(l)|uint32(index), op.name+" "+v+", "+v+", "+one, d.virtual, n.virtual, m.virtual)
}

// Positive sets the lanes of d to ones where those of n are above zero, and clears the others.
func (f *Func) Positive(l Lanes, d, n V) {
	v := "v%d." + l.gnu()
	f.word(Op{encoding: 0x4ea0c800}.sized(l), "fcmgt "+v+", "+v+", #0", d.virtual, n.virtual)
}

// Widen sets d to the two lower int32 of n, as int64.
func (f *Func) Widen(d, n V) { f.word(0x0f20a400, "sxtl v%d.2d, v%d.2s", d.virtual, n.virtual) }

// Move copies n to d.
func (f *Func) Move(d, n V) {
	f.Emit("VMOV %s.B16, %s.B16", n, d)
	f.code[len(f.code)-1].move = true
}

// Zero returns a new register of zeros.
func (f *Func) Zero() V {
	d := NewV()
	f.Emit("VMOVI $0, %s.B16", d)
	return d
}

// Spread returns a new register with the first lane of n in every lane.
func (f *Func) Spread(l Lanes, n V) V {
	d := NewV()
	f.Emit("VDUP %s.%s[0], %s.%s", n, l.element(), d, l)
	return d
}

// Low returns a new register with the first 4 or 8 bytes of n, and zero above.
func (f *Func) Low(n V, bytes int) V {
	d := NewV()
	f.Emit("%s %s, %s", moves[bytes], scalarName(n), scalarName(d))
	return d
}
