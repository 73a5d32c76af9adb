package asm

import (
	_ "embed"
	"regexp"
	"strings"
	"testing"
)

var (
	//go:embed avx2_amd64.s
	sourceAVX2 string
	//go:embed avx512_amd64.s
	sourceAVX512 string
)

// TestSource looks for faults that running the code here might not reveal.
func TestSource(t *testing.T) {
	if testing.Short() {
		t.Skip("the text is the same on every machine")
	}
	evex := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|K\d)\b|AVX512`)
	if found := evex.FindString(sourceAVX2); found != "" {
		t.Errorf("the AVX2 code names %s", found)
	}
	vector := regexp.MustCompile(`\b[XYZ]\d+\b`)
	for _, source := range []string{sourceAVX2, sourceAVX512} {
		var previous, text string
		for line := range strings.Lines(source) {
			if strings.HasPrefix(line, "TEXT") {
				text = line
			}
			op, operands, _ := strings.Cut(strings.TrimSpace(line), " ")
			if !strings.HasPrefix(line, "\t") || op == "//" {
				continue
			}
			switch {
			case op == "RET" && previous != "VZEROUPPER":
				t.Errorf("%s returns with dirty upper lanes", text)
			case vector.MatchString(operands) && op[0] != 'V':
				t.Errorf("%s has legacy SSE: %s", text, line)
			case strings.Contains(op, "MXCSR"), strings.Contains(op, "VRCP"), strings.Contains(op, "VRSQRT"):
				t.Errorf("%s has %s", text, op)
			case strings.HasSuffix(operands, "BP") && strings.Contains(text, "$0-"):
				t.Errorf("%s changes BP without a frame to save it", text)
			}
			previous = op
		}
	}
}
