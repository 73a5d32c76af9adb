// Package reference gives tests the values that other libraries compute for
// small problems at fixed hyperparameters. Only tests import it.
//
// Each file of testdata holds a list of cases, with inputs, parameters,
// expected results and a tolerance; testdata/README.md defines the fields.
// Tests take every size and value from the file, so that it can be regenerated
// with other seeds and sizes.
package reference

import (
	"embed"
	"encoding/json"
	"math"
	"strings"
	"testing"
)

//go:embed testdata/*.json
var files embed.FS

// A Case is one problem and its results.
type Case struct {
	Name      string  `json:"name"`
	Tolerance float64 `json:"tolerance"`
	Inputs    Fields  `json:"inputs"`
	Params    Fields  `json:"params"`
	Expected  Fields  `json:"expected"`
}

// Load returns the cases of a file such as "kernels.json".
func Load(t testing.TB, file string) []Case {
	t.Helper()
	text, err := files.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	var content struct {
		Cases []Case `json:"cases"`
	}
	if err := json.Unmarshal(text, &content); err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return content.Cases
}

// Run calls f in a subtest for each case of file whose name starts with
// prefix. It fails if there is none.
func Run(t *testing.T, file, prefix string, f func(t *testing.T, c Case)) {
	t.Helper()
	found := false
	for _, c := range Load(t, file) {
		if strings.HasPrefix(c.Name, prefix) {
			found = true
			t.Run(c.Name, func(t *testing.T) { f(t, c) })
		}
	}
	if !found {
		t.Fatalf("%s has no case whose name starts with %q", file, prefix)
	}
}

// Check compares got, in row-major order, with the expected value at key, such
// as "test_mean" or "gradient/log_noise".
func (c Case) Check(t testing.TB, key string, got ...float64) {
	t.Helper()
	Close(t, key, got, c.Expected.Floats(key), c.Tolerance)
}

// Close fails the test unless |got − want| ≤ tolerance·(1 + |want|) for every
// element. A NaN always fails.
func Close(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s has %d elements, want %d", what, len(got), len(want))
		return
	}
	for i, w := range want {
		if !(math.Abs(got[i]-w) <= tolerance*(1+math.Abs(w))) {
			t.Errorf("%s[%d] = %.15g, want %.15g within %g", what, i, got[i], w, tolerance)
			return
		}
	}
}

// Differences returns the gradient of f with respect to x by central
// differences. f reads x, which is moved in place and then restored.
func Differences(x []float64, f func() float64) []float64 {
	const step = 1e-5
	grad := make([]float64, len(x))
	for i, v := range x {
		x[i] = v + step
		above := f()
		x[i] = v - step
		below := f()
		x[i] = v
		grad[i] = (above - below) / (2 * step)
	}
	return grad
}
