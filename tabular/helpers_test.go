package tabular

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/svi"
)

const header = "id,site,x,noise,z,sign,y\n"

// sites returns n rows in which y is 100 + sin x + an offset for each site, z is
// 2x, and sign is "=up" where x is positive and "-1" elsewhere.
func sites(n int, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	for i := range n {
		x, sign := 4*random.Float64()-2, "-1"
		if x > 0 {
			sign = "=up"
		}
		fmt.Fprintf(&b, "r%d,%s,%.3f,%.3f,%.3f,%s,%.3f\n", i, []string{"east", "north", "west"}[i%3], x, random.Float64(),
			2*x+0.01*random.NormFloat64(), sign, 100+math.Sin(x)+float64(i%3)+0.05*random.NormFloat64())
	}
	return b.String()
}

var (
	forY    = ReadConfig{Ignore: []string{"z,sign"}}
	forSign = ReadConfig{Targets: []string{"sign"}, Ignore: []string{"z,y"}}
	forBoth = ReadConfig{Targets: []string{"y", "z"}, Ignore: []string{"sign"}}
)

// tiny returns settings for each kind of model that train in no time.
func tiny() map[string]Config {
	training := svi.Config{Steps: 3, Batch: 10}
	return map[string]Config{
		"dgp":    {DGP: &dgp.Config{Preset: dgp.Paper, Features: 4, Training: training}},
		"dgp-ep": {DGPEP: &dgp.EPConfig{Inducing: 3, Training: training}},
		"gp":     {GP: &gp.Config{Training: svi.Config{Steps: 1}}},
	}
}

func text(table string) Source { return Source{Reader: strings.NewReader(table), Name: "t.csv"} }

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustRead(t *testing.T, src Source, c ReadConfig) *Data {
	t.Helper()
	d, err := Read(t.Context(), src, c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

func mustFit(t *testing.T, n int, r ReadConfig, c Config) *Model {
	t.Helper()
	m, err := Fit(t.Context(), mustRead(t, text(header+sites(n, 1)), r), c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// encoded returns all of d's inputs and targets.
func encoded(t *testing.T, d *Data) (x, y *mat.Dense) {
	t.Helper()
	x, y, err := svidata.Source(d.rows).Sample(t.Context(), d.Rows(), 0)
	if err != nil {
		t.Fatal(err)
	}
	return x, y
}

// predictions returns the records that Predict writes, the header first.
func predictions(t *testing.T, m *Model, table string, c PredictConfig) [][]string {
	t.Helper()
	var out strings.Builder
	if err := m.Predict(t.Context(), &out, text(table), c); err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func number(t *testing.T, s string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(s, 64)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}
