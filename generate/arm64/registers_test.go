package arm64

import "testing"

func TestARegisterLastsThroughALoop(t *testing.T) {
	var f Func
	sum, step, count := f.Constant(0), f.Constant(3), f.Constant(9)
	f.Repeat("again", count, 1, func() {
		f.Add(sum, step)
		f.Add(sum, f.Constant(5)) // must not take the place of step
	})
	f.AddConstant(f.Clone(sum), 1) // takes the place of sum, with no move
	const want = `	MOVD $0, R0
	MOVD $3, R1
	MOVD $9, R2
again1:
	ADD R1, R0
	MOVD $5, R3
	ADD R3, R0
	SUBS $1, R2
	BGT again1
	ADD $1, R0
`
	if got, err := f.Text(); got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

// TestReservedRegistersStayFree asks for R0 to R17 and R19 to R26, and for one more.
func TestReservedRegistersStayFree(t *testing.T) {
	for n, fits := range map[int]bool{26: true, 27: false} {
		var f Func
		regs := make([]R, n)
		for i := range regs {
			regs[i] = f.Constant(i)
		}
		for _, r := range regs {
			f.AddConstant(r, 1)
		}
		if _, err := f.Text(); (err == nil) != fits {
			t.Errorf("%d registers: error %v", n, err)
		}
		for _, r := range regs {
			if r.number == 18 || r.number > 26 {
				t.Errorf("%d registers: %s is among them", n, r)
			}
		}
	}
}
