package tabular

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/data/rows"
	"github.com/arcgp/arcgp/internal/data/svidata"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/internal/sys/mpi/mpitest"
	"github.com/arcgp/arcgp/svi"
)

// lines returns a table of n rows.
func lines(header string, n int, row func(i int) string) string {
	var b strings.Builder
	fmt.Fprintln(&b, header)
	for i := range n {
		fmt.Fprintln(&b, row(i))
	}
	return b.String()
}

func collectNotices(into *string) func(string) { return func(s string) { *into += s + "\n" } }

func wantNotice(t *testing.T, notices, part string) {
	t.Helper()
	if !strings.Contains(notices, part) {
		t.Errorf("the notices do not say %q:\n%s", part, notices)
	}
}

func TestAnnotationsReachTheRows(t *testing.T) {
	const n = 3000
	for _, groups := range []int{3, 150} { // dense, sparse with a narrow encoding
		table := lines("t,who,x,y,w,s", n, func(i int) string {
			x := fmt.Sprint(1.5 + float64(i%7))
			if i%1000 == 501 {
				x = ""
			}
			return fmt.Sprintf("%d,p%d,%s,%d.5,%d,0.%d", i, i%groups, x, i, i%4, i%10)
		})
		check := func(c ReadConfig) {
			c.Weight, c.Order, c.NoiseSD, c.Group, c.Log = "w", "t", "s", []string{"who"}, []string{"x,y"}
			d := mustRead(t, text(table), c)
			source := svidata.Source(d.rows)
			b, err := source.CollectRows(t.Context())
			inputs := source.Inputs()
			x := len(inputs) - 1
			if err != nil || b.Len() != n*3/4 || !inputs[0].Order || !inputs[1].Group || source.Streamed() != (c.Memory > 0) ||
				!slices.Equal(source.Logs().Inputs, []int{x}) || len(source.Logs().Targets) != 1 {
				t.Errorf("got %d rows, the logs %v and the error %v", b.Len(), source.Logs(), err)
				return
			}
			seen := map[uint64]int{}
			for k := range b.Len() {
				r, i := rows.RowAt(&b, k), int(b.Y.Row(k)[0])
				group, known := seen[r.Group]
				seen[r.Group] = i % groups
				if r.Weight != float64(i%4) || r.Order != float64(i) || r.NoiseSD != float64(i%10)/10 || known && group != i%groups ||
					slices.Equal(r.Gaps, []int32{int32(x)}) != (i%1000 == 501) {
					t.Errorf("row %d is %+v", i, r)
					return
				}
			}
			if d.narrow != nil {
				narrow, err := svidata.Source(d.narrow.rows).Collect(t.Context())
				if err != nil || !slices.Equal(narrow.Weight, b.Weight) || !slices.Equal(narrow.Group, b.Group) {
					t.Errorf("the narrow encoding has other annotations, or the error %v", err)
				}
			}
		}
		check(ReadConfig{})
		mpitest.Run(2, func(rank int, sum func([]float64) error) {
			check(ReadConfig{Memory: 1 << 16, Cluster: svi.Cluster{Rank: rank, Ranks: 2, Sum: sum}})
		})
	}
}

func TestBadAnnotationsNameTheirPlace(t *testing.T) {
	for _, c := range []struct {
		cell, want string
		config     ReadConfig
	}{
		{"-1", `line 4, column 2 ("v"): "-1" is not a weight`, ReadConfig{Weight: "v"}},
		{"inf", `line 4, column 2 ("v"): "inf" is not a finite`, ReadConfig{Weight: "v"}},
		{"", `line 4, column 2 ("v"): every row needs a weight`, ReadConfig{Weight: "v"}},
		{"", `line 4, column 2 ("v"): every row needs an order`, ReadConfig{Order: "v"}},
		{"-2", `line 4, column 2 ("v"): "-2" is not a noise sd`, ReadConfig{NoiseSD: "v"}},
		{"0", `line 4, column 2 ("v"): "0" has no logarithm`, ReadConfig{Log: []string{"v"}}},
		{"1", "takes one column", ReadConfig{Weight: "v,x"}},
		{"1", "is also named by", ReadConfig{Targets: []string{"v"}, Group: []string{"v"}}},
	} {
		_, err := Read(t.Context(), text("x,v,y\n1,1,0.5\n2,2,1.5\n3,"+c.cell+",2.5\n4,1,3.5\n"), c.config)
		wantError(t, err, c.want)
	}

	counts := Config{GP: &gp.Config{Likelihood: gp.Poisson()}}
	_, err := Fit(t.Context(), mustRead(t, text("x,y\n1,2\n2,2.5\n3,0\n"), ReadConfig{}), counts)
	wantError(t, err, `line 3, column 2 ("y"): "2.5" is not a count`)
	m, err := Fit(t.Context(), mustRead(t, text("x,y\n1,2\n2,5\n3,0\n"), ReadConfig{Log: []string{"x"}}), counts)
	if err != nil {
		t.Fatal(err)
	}
	_, err = m.Evaluate(t.Context(), text("x,y\n1,2\n1,-1\n"), PredictConfig{})
	wantError(t, err, `line 3, column 2 ("y"): "-1" is not a count`)
	wantError(t, m.Predict(t.Context(), io.Discard, text("x\n1\n-1\n"), PredictConfig{}), `line 3, column 1 ("x"): "-1" has no logarithm`)
}

func TestWeightedScoresAreThoseOfRepeatedRows(t *testing.T) {
	var weighted, repeated string
	for i, row := range slices.Collect(strings.Lines(sites(30, 2))) {
		weighted += fmt.Sprint(i%3, ",", row)
		repeated += strings.Repeat(row, i%3)
	}
	for _, columns := range []ReadConfig{forY, forSign} {
		m := mustFit(t, 12, columns, tiny()["gp"])
		scores := func(table, weight string) []float64 {
			all, err := m.EvaluateFull(t.Context(), text(table), PredictConfig{Weight: weight})
			if err != nil {
				t.Fatal(err)
			}
			a := all[0]
			return slices.DeleteFunc([]float64{a.RMSE, a.MNLL, a.Coverage95, a.ErrorRate, a.CRPS, a.AUC}, math.IsNaN)
		}
		got := scores("w,"+header+weighted, "w")
		reference.Close(t, "scores", got, scores(header+repeated, ""), 1e-12)
		if len(got) != 5 {
			t.Errorf("the scores %v should have one of CRPS and AUC", got)
		}
	}
}

func TestQuantilesAgreeWithTheBounds(t *testing.T) {
	for _, method := range []string{"gp", "dgp-ep"} {
		m := mustFit(t, 20, ReadConfig{Targets: forBoth.Targets, Ignore: forBoth.Ignore, Log: []string{"y"}}, tiny()[method])
		const row = "site,x,noise\neast,0.5,0.5\n"
		upper := number(t, predictions(t, m, row, PredictConfig{})[1][3])
		got := predictions(t, m, row, PredictConfig{Quantiles: []float64{0.025, 0.5}, Above: &upper})
		if want := []string{"y_q0.025", "y_q0.5", "z_q0.025", "z_q0.5", "y_p_above", "z_p_above"}; !slices.Equal(got[0][10:], want) {
			t.Fatalf("the columns are %q", got[0])
		}
		at := func(j int) float64 { return number(t, got[1][j]) }
		reference.Close(t, method, []float64{at(10), at(12), at(13), at(14)}, []float64{at(2), at(7), at(5), 0.025}, 1e-9)
		wantError(t, m.Predict(t.Context(), io.Discard, text(row), PredictConfig{Quantiles: []float64{0.5, 1}}), "quantile number 2")
	}
}

func TestKnownNoiseIsAddedIfItIsThere(t *testing.T) {
	columns := ReadConfig{Ignore: forY.Ignore, NoiseSD: "noise"}
	m, err := Load(saved(t, mustFit(t, 20, columns, tiny()["gp"])))
	if err != nil {
		t.Fatal(err)
	}
	var notices string
	c := PredictConfig{Notice: collectNotices(&notices)}
	noisy := number(t, predictions(t, m, "site,x,noise\neast,0.5,2\n", c)[1][1])
	if notices != "" {
		t.Errorf("got the notices %q", notices)
	}
	bare := number(t, predictions(t, m, "site,x\neast,0.5\n", c)[1][1])
	reference.Close(t, "sd", []float64{noisy}, []float64{math.Hypot(bare, 2)}, 1e-12)
	wantNotice(t, notices, `in 1 row without a value for "noise", the prediction leaves out the known noise`)

	more, err := m.Continue(t.Context(), mustRead(t, text(header+sites(3, 2)), ReadConfig{Like: m}), svi.Config{Steps: 2})
	if err != nil || more.Report().Rows != 23 {
		t.Errorf("continuing gives %v", err)
	}
	_, err = Fit(t.Context(), mustRead(t, text(header+sites(20, 1)), columns), Config{DGPEP: &dgp.EPConfig{}})
	wantError(t, err, "no known noise")
}

func TestPartialTargetsAreKept(t *testing.T) {
	table := lines("x,a,b", 20, func(i int) string { return fmt.Sprintf([]string{"%d,%v,", "%d,,%v"}[i%2], i, math.Sqrt(float64(i))) })
	for _, method := range []string{"gp", "dgp-ep"} {
		m, err := Fit(t.Context(), mustRead(t, text(table+"7,,\n"), ReadConfig{Targets: []string{"a,b"}}), tiny()[method])
		if err != nil {
			t.Fatal(err)
		}
		scores, err := m.EvaluateFull(t.Context(), text("x,a,b\n4,2,\n9,3,\n"), PredictConfig{})
		if err != nil || m.Report().Rows != 20 || scores[0].Rows != 2 || !(scores[0].CRPS < 1) || scores[1].Rows != 0 {
			t.Errorf("%s: got %+v, %v", method, scores, err)
		}
	}
	_, err := Read(t.Context(), text("x,a,b\n1,2.5,\n2,3.5,\n"), ReadConfig{Targets: []string{"a,b"}})
	wantError(t, err, `"b" has no value in any row`)
}

func TestNoticesNameTheColumns(t *testing.T) {
	var notices string
	table := lines("day,lon,volts,y", 100, func(i int) string { return fmt.Sprintf("%d-01-15,%d.5,230,%d.5", 1900+i, 10+i*37%100, i%9) })
	m := fitTable(t, text(table), ReadConfig{Notice: collectNotices(&notices)})
	wantNotice(t, notices, `sorted by "day"; to forecast with dgp, give --order "day"`)
	for row, want := range map[string]string{
		"1950-01-01,50,230":  "",
		"1950-01-01,900,230": `10 of 10 rows lie far outside the training range, where predictions deserve less trust (first at t.csv: line 2); see "lon"`,
		"1950-01-01,50,229":  `only one value of "volts"`,
		"2001-01-01,50,230":  `other dates in "day" than training had`,
		"1950-01-01,0,230":   `up to 10 of 10, overstep the training range of "lon"`,
	} {
		notices = ""
		predictions(t, m, lines("day,lon,volts", 10, func(int) string { return row }), PredictConfig{Notice: collectNotices(&notices)})
		wantNotice(t, notices, want)
		if want == "" && notices != "" {
			t.Errorf("rows within the range give %q", notices)
		}
	}
}
