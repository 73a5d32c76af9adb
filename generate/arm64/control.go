package arm64

import "fmt"

// Constant returns a new register that holds n.
func (f *Func) Constant(n int) R {
	r := NewR()
	f.Emit("MOVD $%d, %s", n, r)
	return r
}

// Clone returns a new register that holds what src does.
func (f *Func) Clone(src R) R {
	r := NewR()
	f.Emit("MOVD %s, %s", src, r)
	f.code[len(f.code)-1].move = true
	return r
}

// Sum returns a new register that holds a + b.
func (f *Func) Sum(a, b R) R {
	r := NewR()
	f.Emit("ADD %s, %s, %s", b, a, r)
	return r
}

// Add adds src to dst.
func (f *Func) Add(dst, src R) { f.Emit("ADD %s, %s", src, dst) }

// AddConstant adds n to dst.
func (f *Func) AddConstant(dst R, n int) { f.Emit("ADD $%d, %s", n, dst) }

// Advance adds n strides to p.
func (f *Func) Advance(p, stride R, n int) {
	if n == 1 {
		f.Add(p, stride)
		return
	}
	f.Emit("MADD %s, %s, %s, %s", stride, p, f.Constant(n), p)
}

// Rows returns pointers to n rows. The first is first itself.
func (f *Func) Rows(first, stride R, n int) []R {
	rows := []R{first}
	for i := 1; i < n; i++ {
		rows = append(rows, f.Sum(rows[i-1], stride))
	}
	return rows
}

func (f *Func) newLabel(name string) string {
	f.labels++
	return fmt.Sprint(name, f.labels)
}

func (f *Func) label(name string) {
	f.code = append(f.code, instruction{text: func() string { return name + ":" }})
}

// Unless emits body, and a conditional branch over it.
func (f *Func) Unless(branch string, body func()) {
	end := f.newLabel("skip")
	f.Emit("%s %s", branch, end)
	body()
	f.label(end)
}

// Loop emits body, and a conditional branch back to its start.
func (f *Func) Loop(name, branch string, body func()) {
	top, first := f.newLabel(name), len(f.code)
	f.label(top)
	body()
	f.loops = append(f.loops, span{first, len(f.code)})
	f.Emit("%s %s", branch, top)
}

// Repeat emits a loop that takes step from count after each pass, and ends when
// nothing is left. It runs at least once.
func (f *Func) Repeat(name string, count R, step int, body func()) {
	f.Loop(name, "BGT", func() {
		body()
		f.Emit("SUBS $%d, %s", step, count)
	})
}

// Whole emits a loop that runs while count is at least step, and leaves the
// remainder in count.
func (f *Func) Whole(name string, count R, step int, body func()) {
	f.Emit("SUBS $%d, %s", step, count)
	f.Unless("BLT", func() {
		f.Loop(name, "BGE", func() {
			body()
			f.Emit("SUBS $%d, %s", step, count)
		})
	})
	f.AddConstant(count, step)
}

// Group runs body for a group of least to most items, and takes it from left. It
// emits body once for every size. The last two groups share their items evenly:
// a thin tile has too few independent sums to hide the latency of a multiply-add.
func (f *Func) Group(left R, least, most int, body func(size int)) {
	size := f.Clone(left)
	f.Emit("CMP $%d, %s", most, size)
	f.Unless("BLE", func() { f.Emit("SUB %s>>1, %s, %s", left, left, size) })
	end := f.newLabel("done")
	for h := most; h > least; h-- {
		f.Emit("CMP $%d, %s", h, size)
		f.Unless("BLT", func() {
			body(h)
			f.Emit("SUB $%d, %s", h, left)
			f.Emit("B %s", end)
		})
	}
	body(least)
	f.Emit("SUB $%d, %s", least, left)
	f.label(end)
}

// Groups runs Group until nothing is left, which may be the case at the start.
func (f *Func) Groups(left R, least, most int, body func(size int)) {
	f.Emit("CMP $0, %s", left)
	f.Unless("BLE", func() {
		f.Loop("group", "BGT", func() {
			f.Group(left, least, most, body)
			f.Emit("CMP $0, %s", left)
		})
	})
}
