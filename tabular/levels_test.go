package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
	"github.com/arcgp/arcgp/svi"
)

// shops returns a table with an ID; a shop, of 300, which is sometimes missing or in
// capitals; a buyer, of whom none is common and there are more than a tally holds; a
// small category; and a number that may be −0.
func shops(n int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var b strings.Builder
	b.WriteString("id,shop,buyer,size,x,y\n")
	for i := range n {
		shop := fmt.Sprint("shop", random.IntN(1+random.IntN(300)))
		switch random.IntN(50) {
		case 0:
			shop = ""
		case 1:
			shop = strings.ToUpper(shop)
		}
		size := []string{"small", "large", "huge"}[i%3]
		if i%97 == 0 {
			size = ""
		}
		fmt.Fprintf(&b, "r%d,%s,b%d,%s,%.1f,%.2f\n", i, shop, random.IntN(n/2), size, random.Float64()-0.5, random.Float64())
	}
	return b.String()
}

// bag returns LIBSVM text with features out of order, rows without any, and gaps.
func bag(n int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var b strings.Builder
	for i := range n {
		fmt.Fprint(&b, i%3)
		for _, k := range random.Perm(600)[:(i+3)%7] {
			fmt.Fprintf(&b, " %d:%d", k+3, random.IntN(5))
		}
		switch {
		case i%10 == 9:
			b.WriteString(" 1:NA")
		case i%7 != 4:
			fmt.Fprintf(&b, " 2:%d 1:%.2f", i, 5+random.Float64())
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func mustEncoding(t *testing.T, d *Data, c Config) *rows.Source {
	t.Helper()
	e, err := d.encodingFor(c)
	if err != nil {
		t.Fatal(err)
	}
	return svidata.Source(e.rows)
}

// The digests are those in the checkpoints that commit 79af926 wrote for these tables.
func TestNarrowEncodingIsThatOfFormat1(t *testing.T) {
	if testing.Short() {
		t.Skip("reads wide tables")
	}
	for _, c := range []struct {
		name, table string
		config      ReadConfig
		streamed    bool
		digest      uint64
	}{
		{"shops", shops(20_000), ReadConfig{}, false, 688607823224713666},
		{"shops, dense rows on disk", shops(20_000), ReadConfig{Memory: 32 << 20}, true, 2326793494694977750},
		{"shops, all rows on disk", shops(20_000), ReadConfig{Memory: 1 << 20}, true, 2326793494694977750},
		{"few shops, forced", shops(600), ReadConfig{Categories: []string{"id,buyer"}}, false, 17208931053165963675},
		{"bag", bag(5000), ReadConfig{}, false, 16864012505198949038},
		{"bag, forced", bag(5000), ReadConfig{Categories: []string{"2,7"}}, false, 10825028751867499078},
	} {
		narrow := mustEncoding(t, mustRead(t, text(c.table), c.config), tiny()["gp"]).Densified()
		digest, err := narrow.Digest(t.Context())
		if err != nil || digest != c.digest || narrow.Streamed() != c.streamed {
			t.Errorf("%s: digest %d, streamed %v, error %v", c.name, digest, narrow.Streamed(), err)
		}
	}
}

func TestNoticesAndLevelsFollowTheMethod(t *testing.T) {
	table := shops(20_000)
	counts := map[string]int{}
	for line := range strings.Lines(table) {
		counts[strings.Split(line, ",")[2]]++
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 1 })

	var notices string
	d := mustRead(t, text(table), ReadConfig{Notice: func(s string) { notices += s + "\n" }})
	if !strings.Contains(notices, `left out "id"`) || strings.Contains(notices, "many values") {
		t.Errorf("reading gave the notices %q", notices)
	}
	if got := d.Schema().Inputs[1].Levels; !slices.Equal(got, slices.Sorted(maps.Keys(counts))) {
		t.Errorf("%d buyers are told apart, and %d repeat", len(got), len(counts))
	}

	notices = ""
	full := mustEncoding(t, d, Config{})
	if want := fmt.Sprintf(`"buyer" has many values: the %d that repeat`, len(counts)); !full.Sparse() || !strings.Contains(notices, want) {
		t.Errorf("by default: sparse %v, notices %q", full.Sparse(), notices)
	}
	for name, c := range tiny() {
		notices = ""
		_, inputs, _ := mustEncoding(t, d, c).Dims()
		if inputs != 104 || !strings.Contains(notices, `"shop" has many values: the 100 commonest`) || !strings.Contains(notices, `left out "buyer"`) {
			t.Errorf("%s: %d inputs, notices %q", name, inputs, notices)
		}
	}
}

func TestOnlyTheDefaultLearnsFromRareLevels(t *testing.T) {
	var table strings.Builder
	table.WriteString("who,y\n")
	for i := range 12_000 {
		fmt.Fprintf(&table, "w%d,%d.5\n", i%6000, i%7)
	}
	d := mustRead(t, text(table.String()), ReadConfig{})
	if n := len(d.Schema().Inputs[0].Levels); n != 6000 {
		t.Errorf("there are %d levels", n)
	}
	_, err := Fit(t.Context(), d, tiny()["gp"])
	wantError(t, err, "no column is left as an input")
}

func TestEveryStoreHoldsTheSameRows(t *testing.T) {
	table := shops(1500)
	collect := func(c ReadConfig) (all []mat.Matrix, err error) {
		d, err := Read(t.Context(), text(table), c)
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, d.Close()) }()
		for _, data := range []*svi.Data{d.rows, d.narrow.rows} {
			b, err := svidata.Source(data).CollectRows(t.Context())
			if err != nil {
				return nil, err
			}
			all = append(all, rows.Inputs(b), mat.NewVecDense(b.Len(), b.Y.Data))
		}
		return all, nil
	}
	want, err := collect(ReadConfig{})
	if err != nil {
		t.Fatal(err)
	}
	for _, memory := range []int64{0, 1 << 10} {
		for _, ranks := range []int{1, 3} {
			mpitest.Run(ranks, func(rank int, sum func([]float64) error) {
				got, err := collect(ReadConfig{Memory: memory, Cluster: svi.Cluster{Rank: rank, Ranks: ranks, Sum: sum}})
				if err != nil || !slices.EqualFunc(got, want, mat.Equal) {
					t.Errorf("rank %d of %d, in %d bytes, has other rows, or %v", rank, ranks, memory, err)
				}
			})
		}
	}
}

func TestRanksFollowTheUnplannedCheckpointOfRank0(t *testing.T) {
	table := shops(1500)
	old, err := svi.OpenCheckpoint(filepath.Join("..", "cmd", "arcgp", "testdata", "saved", "checkpoint.npz"), 0)
	if err != nil {
		t.Fatal(err)
	}
	mpitest.Run(2, func(rank int, sum func([]float64) error) {
		d, err := Read(t.Context(), text(table), ReadConfig{Cluster: svi.Cluster{Rank: rank, Ranks: 2, Sum: sum}})
		if err != nil {
			t.Error(err)
			return
		}
		settings := &dgp.Config{}
		if rank == 0 {
			settings.Training.Checkpoint = old
		}
		if e, err := d.encodingFor(Config{DGP: settings}); err != nil || e != d.narrow {
			t.Errorf("rank %d does not take the narrow encoding, or %v", rank, err)
		}
	})
}

func TestPredictionWithManyLevels(t *testing.T) {
	settings := &dgp.Config{Ensemble: 1, Features: 8, Training: svi.Config{Steps: 3}}
	trained, err := Fit(t.Context(), mustRead(t, text(shops(1500)), ReadConfig{Ignore: []string{"buyer"}}), Config{DGP: settings})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := trained.Save(&file); err != nil {
		t.Fatal(err)
	}
	m, err := Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	const table = "shop,size,x\nshop7,huge,0.25\nnowhere,huge,0.25\nNA,huge,0.25\n"
	levels := m.Schema().Inputs[0].Levels
	var notices string
	var x mat.Dense
	c := PredictConfig{Draws: 1, Gradient: true, Notice: func(s string) { notices += s }}
	plain := predictions(t, m, table, c)
	c.Each = func(b *Block) error {
		x.CloneFrom(b.X)
		return nil
	}
	if got := predictions(t, m, table, c); !slices.EqualFunc(got, plain, slices.Equal) {
		t.Errorf("Each changes the predictions from %v to %v", plain, got)
	}
	shop := x.Slice(0, 3, 0, len(levels))
	if len(levels) <= 100 || mat.Sum(shop) != 1 || shop.At(0, slices.Index(levels, "shop7")) != 1 {
		t.Errorf("among %d shops, a known, an unseen and a missing one add up to %v", len(levels), mat.Sum(shop))
	}
	if !strings.Contains(notices, `less certain: "nowhere"`) {
		t.Errorf("the notices are %q", notices)
	}
	row, err := m.PredictRow(t.Context(), map[string]any{"shop": "shop7", "size": "huge", "x": 0.25})
	if err != nil || row.Estimates[0].Mean != number(t, plain[1][0]) {
		t.Errorf("PredictRow gave %+v, %v; want the mean %s", row, err, plain[1][0])
	}
}

func TestLIBSVMIsReadAsItsDenseText(t *testing.T) {
	if testing.Short() {
		t.Skip("reads wide tables")
	}
	const features = 602
	sparse := bag(5000)
	var dense strings.Builder
	for k := range features {
		fmt.Fprintf(&dense, "feature %d,", k+1)
	}
	dense.WriteString("label\n")
	for line := range strings.Lines(sparse) {
		fields := strings.Fields(line)
		cells := slices.Repeat([]string{"0"}, features)
		for _, pair := range fields[1:] {
			k, value, _ := strings.Cut(pair, ":")
			cells[int(number(t, k))-1] = value
		}
		fmt.Fprintf(&dense, "%s,%s\n", strings.Join(cells, ","), fields[0])
	}
	for _, missing := range [][]string{nil, {"0"}} {
		read := func(table string) *Data {
			src := text(table)
			src.Format.Missing = missing
			return mustRead(t, src, ReadConfig{Categories: []string{"7"}})
		}
		got, want := read(sparse), read(dense.String())
		gotX, gotY := encoded(t, got)
		wantX, wantY := encoded(t, want)
		if !mat.Equal(gotX, wantX) || !mat.Equal(gotY, wantY) {
			t.Errorf("with %q missing, the rows differ", missing)
		}
		for i, c := range got.schema.Inputs {
			w := want.schema.Inputs[i]
			if c.Fill != w.Fill || !reflect.DeepEqual(c.Plausible, w.Plausible) {
				t.Fatalf("with %q missing, input %d is %+v, want %+v", missing, i, c, w)
			}
		}
	}
}
