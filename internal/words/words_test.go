package words

import (
	"math"
	"testing"
)

func TestBytes(t *testing.T) {
	for n, want := range map[float64]string{512 << 20: "512 MiB", 3 << 29: "1.5 GiB", math.Inf(1): "8.0 EiB"} {
		if got := Bytes(n); got != want {
			t.Errorf("%g bytes are %q, want %q", n, got, want)
		}
	}
}
