// Package api holds the record of what arcgp has released, and tests what its
// packages import.
package api

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/arcgp/arcgp/"

// layers lists the public packages from the bottom up.
var layers = []string{"asm", "blas", "blas/vecmath", "blas/gonumblas", "features", "svi", "gp", "dgp", "tabular", "tabular/parquet", "tabular/xlsx", "cmd/arcgp"}

// list returns the packages, outside the standard library, that go list gives
// for any of the platforms that CI builds for.
func list(t *testing.T, args ...string) (paths []string) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the go command")
	}
	for _, platform := range []string{"linux/amd64", "linux/arm64", "linux/386", "darwin/arm64", "windows/amd64"} {
		system, arch, _ := strings.Cut(platform, "/")
		cmd := exec.Command("go", append([]string{"list", "-f", "{{if and (not .Standard) .GoFiles}}{{.ImportPath}}{{end}}"}, args...)...)
		cmd.Dir, cmd.Env = "..", append(os.Environ(), "GOOS="+system, "GOARCH="+arch)
		out, err := cmd.Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("%v printed %q for %s: %v", cmd, out, platform, err)
		}
		paths = append(paths, strings.Fields(string(out))...)
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func TestImportsRunOneWay(t *testing.T) {
	for _, path := range list(t, "./...") {
		name := strings.TrimPrefix(path, module)
		internal := slices.Contains(strings.Split(name, "/"), "internal")
		if !internal && !slices.Contains(layers, name) {
			t.Errorf("the public package %s has no place among the layers", name)
		}
	}
	for level, name := range layers {
		for _, dep := range list(t, "-deps", module+name) {
			if slices.Index(layers, strings.TrimPrefix(dep, module)) > level {
				t.Errorf("%s depends on %s, which is above it", name, dep)
			}
		}
	}
}

func TestNumericsNeedOnlyCPUDetection(t *testing.T) {
	for _, dep := range list(t, "-deps", "./blas", "./blas/vecmath", "./features") {
		allowed := func(prefix string) bool { return strings.HasPrefix(dep, prefix) }
		if !slices.ContainsFunc([]string{module, "github.com/klauspost/cpuid/", "golang.org/x/sys/"}, allowed) {
			t.Errorf("blas, vecmath or features depends on %s", dep)
		}
	}
}

func TestTabularLinksNoParquetSpreadsheetPlotOrCommandLibrary(t *testing.T) {
	for _, dep := range list(t, "-deps", "./tabular") {
		if slices.ContainsFunc([]string{"parquet", "xuri", "flatbuffers", "/plot", "spf13", "x/term"}, func(s string) bool { return strings.Contains(dep, s) }) {
			t.Errorf("tabular depends on %s", dep)
		}
	}
}
