package arm64

// VectorBytes is the size of a vector register.
const VectorBytes = 16

// moves are the instructions that move so many bytes of a vector register.
// A load clears the rest of the register.
var moves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}

// Load fills the first bytes of d from base + offset.
func (f *Func) Load(d V, bytes int, base R, offset int) {
	f.Emit("%s %d(%s), %s", moves[bytes], offset, base, scalarName(d))
}

// Store writes the first bytes of v to base + offset.
func (f *Func) Store(v V, bytes int, base R, offset int) {
	f.Emit("%s %s, %d(%s)", moves[bytes], scalarName(v), offset, base)
}

// LoadBehind returns a new register with so many bytes from base − distance. That is
// an LDUR, the one load that takes a single slot of dispatch in llvm-mca's Neoverse N1.
// With indexed loads instead, Dots is estimated at 70% of the FMA bound, not 97%.
func (f *Func) LoadBehind(bytes int, base R, distance int) V {
	d := NewV()
	f.Load(d, bytes, base, -distance)
	return d
}

// LoadIndexed returns a new register with so many bytes from base + index.
func (f *Func) LoadIndexed(bytes int, base, index R) V {
	d := NewV()
	if bytes == VectorBytes {
		f.word(0x3ce06800, "ldr q%d, [x%d,x%d]", d.virtual, base.virtual, index.virtual)
	} else {
		f.Emit("%s (%s)(%s), %s", moves[bytes], base, index, scalarName(d))
	}
	return d
}

// LoadRow returns new registers with so many bytes from base + offset: whole
// vectors, or 4 or 8 bytes of one.
func (f *Func) LoadRow(bytes int, base R, offset int) []V {
	row := make([]V, Vectors(bytes))
	for i := range row {
		row[i] = NewV()
	}
	for i := 0; i < len(row); i += 2 {
		if i+1 < len(row) {
			f.Emit("FLDPQ %d(%s), (%s, %s)", offset+i*VectorBytes, base, scalarName(row[i]), scalarName(row[i+1]))
		} else {
			f.Load(row[i], min(bytes, VectorBytes), base, offset+i*VectorBytes)
		}
	}
	return row
}

// StoreRow is the reverse of LoadRow, with no offset.
func (f *Func) StoreRow(row []V, bytes int, base R) {
	for i := 0; i < len(row); i += 2 {
		if i+1 < len(row) {
			f.Emit("FSTPQ (%s, %s), %d(%s)", scalarName(row[i]), scalarName(row[i+1]), i*VectorBytes, base)
		} else {
			f.Store(row[i], min(bytes, VectorBytes), base, i*VectorBytes)
		}
	}
}

// Vectors returns the registers that a row of so many bytes takes.
func Vectors(bytes int) int { return (bytes + VectorBytes - 1) / VectorBytes }

// LoadLane sets one lane of d from p, and then adds step to p.
func (f *Func) LoadLane(l Lanes, d V, lane int, p, step R) {
	f.Emit("VLD1.P (%s)(%s), %s.%s[%d]", p, step, d, l.element(), lane)
}

// StoreLane is the reverse of LoadLane.
func (f *Func) StoreLane(l Lanes, v V, lane int, p, step R) {
	f.Emit("VST1.P %s.%s[%d], (%s)(%s)", v, l.element(), lane, p, step)
}

// LoadFrame returns a new register with an argument, such as alpha+24(FP), in its first lane.
func (f *Func) LoadFrame(bytes int, argument string) V {
	d := NewV()
	f.Emit("%s %s, %s", moves[bytes], argument, scalarName(d))
	return d
}

// StoreFrame writes the first lane of v to a result.
func (f *Func) StoreFrame(v V, bytes int, result string) {
	f.Emit("%s %s, %s", moves[bytes], scalarName(v), result)
}
