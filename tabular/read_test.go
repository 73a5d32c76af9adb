package tabular

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/svi"
)

func TestSeveralFilesAreOneTable(t *testing.T) {
	wantX, wantY := encoded(t, mustRead(t, text("c,x,y\na,1.5,0.5\nb,2,1.5\na,3,2.5\nb,4.5,3.5\n"), ReadConfig{}))
	first := writeFile(t, "1.csv", "c,x,y\na,1.5,0.5\nb,2,1.5\n")
	x, y := encoded(t, mustRead(t, File(first, writeFile(t, "2.csv", "c,x,y\n"),
		writeFile(t, "3.csv", "Y;X;C\n2,5;3;a\n"), writeFile(t, "4.csv", "b\t4.5\t3.5\n")), ReadConfig{}))
	if !mat.Equal(x, wantX) || !mat.Equal(y, wantY) {
		t.Errorf("got %v and %v", mat.Formatted(x), mat.Formatted(y))
	}
	_, err := Read(t.Context(), File(first, writeFile(t, "2.csv", "c,x,z\na,1,2\n")), ReadConfig{})
	wantError(t, err, `2.csv lacks the column "y"`)
	_, err = Read(t.Context(), File(first, writeFile(t, "2.csv", "c,x,y\na,1,2\na,oops,2\n")), ReadConfig{})
	wantError(t, err, `2.csv: line 3, column 2 ("x")`)
}

func TestImagesWithLabels(t *testing.T) {
	images := File(writeFile(t, "images", "\x00\x00\x08\x02\x00\x00\x00\x03\x00\x00\x00\x02"+"\x00\xff\x01\x02\x03\x04"))
	_, err := Read(t.Context(), images, ReadConfig{})
	wantError(t, err, "Source.Labels")

	images.Labels = writeFile(t, "labels", "\x00\x00\x08\x01\x00\x00\x00\x03"+"\x07\x02\x0a")
	d := mustRead(t, images, ReadConfig{})
	x, y := encoded(t, d)
	if got := fmt.Sprint(d.Schema().Classes, x.RawMatrix().Data, y.RawMatrix().Data); got != "[2 7 10] [0 255 1 2 3 4] [1 0 2]" {
		t.Errorf("got %s", got)
	}
	if err := d.Check(t.Context(), images); err != nil {
		t.Error(err)
	}
	wantError(t, d.Check(t.Context(), File(images.Paths...)), "Source.Labels")
}

func TestRowsOnDisk(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	table := header + sites(300, 1)
	wantX, wantY := encoded(t, mustRead(t, text(table), forY))
	small := forY
	small.Memory = 32 << 10
	d := mustRead(t, text(table), small)
	if x, y := encoded(t, d); !svidata.Source(d.rows).Streamed() || !mat.Equal(x, wantX) || !mat.Equal(y, wantY) {
		t.Error("the rows are not on disk, or differ from those in memory")
	}
	if err := d.Close(); err != nil {
		t.Error(err)
	}
	_, err := Read(t.Context(), text(table+"r,east,oops,1,1,1,1\n"), small)
	wantError(t, err, "line 302")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestModelsAreToldTheInputs(t *testing.T) {
	table := "size,day,at,site,open,y\n"
	for i := range 40 {
		size := fmt.Sprint(i * i)
		if i%4 == 0 {
			size = "NA"
		}
		day := fmt.Sprintf("2024-01-%02d", i%28+1)
		if i == 5 {
			day = ""
		}
		site := []string{"east", "east", "west", ""}[i%4]
		open := []string{"no", "no", "yes"}[i%3]
		table += fmt.Sprintf("%s,%s,10:%02d,%s,%s,%d.5\n", size, day, i, site, open, i)
	}
	want := []rows.Input{
		{Column: 0, Name: "size", Kind: rows.Number, Gaps: 10},
		{Column: 0, Name: "size", Kind: rows.Gap, Gaps: 10},
		{Column: 1, Name: "day", Kind: rows.Date, Gaps: 1},
		{Column: 2, Name: "at", Kind: rows.Clock},
		{Column: 3, Name: "site", Kind: rows.Level, Level: "", Gaps: 10},
		{Column: 3, Name: "site", Kind: rows.Level, Level: "east", Gaps: 10},
		{Column: 3, Name: "site", Kind: rows.Level, Level: "west", Gaps: 10},
		{Column: 4, Name: "open", Kind: rows.Level, Level: "yes"},
	}
	for _, memory := range []int64{1 << 20, 1 << 10} { // in memory, and on disk
		d := mustRead(t, text(table), ReadConfig{Memory: memory})
		source := svidata.Source(d.rows)
		if got := source.Inputs(); !slices.Equal(got, want) {
			t.Errorf("got the inputs %v, want %v", got, want)
		}
		if got := source.Budget().Cap(); got != memory {
			t.Errorf("got a cap of %d bytes, want %d", got, memory)
		}
		x, _ := encoded(t, d)
		if got := x.RawRowView(2)[4:]; !slices.Equal(got, []float64{0, 0, 1, 1}) {
			t.Errorf("the levels west and yes are encoded as %v", got)
		}
	}
}

// readOnTwoRanks reads a table on each of two goroutines that act as a cluster.
func readOnTwoRanks(ctx context.Context, tables [2]string, use func(rank int, d *Data, err error)) {
	mail := [2]chan []float64{make(chan []float64, 1), make(chan []float64, 1)}
	var group sync.WaitGroup
	for rank := range 2 {
		group.Go(func() {
			sum := func(v []float64) error {
				mail[1-rank] <- slices.Clone(v)
				floats.Add(v, <-mail[rank])
				return nil
			}
			d, err := Read(ctx, text(tables[rank]), ReadConfig{Cluster: svi.Cluster{Rank: rank, Ranks: 2, Sum: sum}})
			use(rank, d, err)
		})
	}
	group.Wait()
}

func TestRanksShareRowsAndAgree(t *testing.T) {
	// Each rank's own rows hold only one of the classes.
	const table = "x,y\n1,a\n2,b\n9,\n3,a\n4,b\n5,a\n"
	readOnTwoRanks(t.Context(), [2]string{table, table}, func(rank int, d *Data, err error) {
		if err != nil {
			t.Error(err)
			return
		}
		x, _, err := svidata.Source(d.rows).Sample(t.Context(), d.Rows(), 0)
		if got := fmt.Sprint(d.Schema().Classes, d.RankRows(), x.RawMatrix().Data); err != nil || got != "[a b] [3 2] [1 2 3 4 5]" {
			t.Errorf("rank %d: got %s, %v", rank, got, err)
		}
	})
	readOnTwoRanks(t.Context(), [2]string{table, strings.ReplaceAll(table, "b", "c")}, func(_ int, _ *Data, err error) {
		wantError(t, err, "rank 1 reads another table")
	})
}

func TestReadIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, text(header+sites(5, 1)), forY); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkRead times both passes over a file of 200,000 rows of nine numbers.
func BenchmarkRead(b *testing.B) {
	for name, format := range map[string]string{"short": "%.3f,", "medium": "%.6f,", "full": "%v,"} {
		b.Run(name, func(b *testing.B) {
			random, file := rand.New(rand.NewPCG(1, 1)), []byte("a,b,c,d,e,f,g,h,y\n")
			for range 200_000 {
				for range 9 {
					file = fmt.Appendf(file, format, 10*random.NormFloat64())
				}
				file[len(file)-1] = '\n'
			}
			src := File(writeFile(b, "t.csv", string(file)))
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				if _, err := Read(b.Context(), src, ReadConfig{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
