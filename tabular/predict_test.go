package tabular

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/svi"
)

func TestScoresAndOrderAcrossBatches(t *testing.T) {
	if testing.Short() {
		t.Skip("needs several batches")
	}
	const n = 2*batchRows + 5
	m, test := mustFit(t, 12, forY, tiny()["gp"]), header+sites(n, 2)
	var squares, covered float64
	for i, r := range predictions(t, m, test, PredictConfig{Keep: []string{"id", "y"}})[1:] {
		if r[0] != fmt.Sprint("r", i) {
			t.Fatalf("row %d is %s", i, r[0])
		}
		y := number(t, r[1])
		squares += (y - number(t, r[2])) * (y - number(t, r[2]))
		if number(t, r[4]) <= y && y <= number(t, r[5]) {
			covered++
		}
	}
	var logDensity float64
	scores, err := m.Evaluate(t.Context(), text(test), PredictConfig{Each: func(b *Block) error {
		for _, v := range b.LogDensity.RawMatrix().Data {
			logDensity += v
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	s, want := scores[0], gp.Score{Rows: n, RMSE: math.Sqrt(squares / n), MNLL: -logDensity / n, Coverage95: covered / n}
	if s.Rows != n || math.Abs(s.RMSE-want.RMSE) > 1e-12 || math.Abs(s.MNLL-want.MNLL) > 1e-12 || s.Coverage95 != want.Coverage95 {
		t.Errorf("got %+v, want %+v", s, want)
	}
}

func TestAbsurdValueAffectsOnlyItsRow(t *testing.T) {
	methods := tiny()
	if !testing.Short() {
		methods["dgp with defaults"] = Config{DGP: &dgp.Config{Ensemble: 1, Training: svi.Config{Steps: 20}}}
	}
	for method, config := range methods {
		for _, columns := range []ReadConfig{forY, forSign} {
			m := mustFit(t, 12, columns, config)
			want := predictions(t, m, "site,x,noise\neast,0,0\neast,1,0.5\n", PredictConfig{})[2]
			var notices string
			got := predictions(t, m, "site,x,noise\neast,1e308,-1e39\neast,1,0.5\n", PredictConfig{Notice: func(s string) { notices += s }})
			if !slices.Equal(got[2], want) || !strings.Contains(notices, "1 of 2 rows") || !strings.Contains(notices, "outside") {
				t.Errorf("%s: got %q and %q, want %q", method, notices, got[2], want)
			}
		}
	}
}

func TestKeptColumnsStayText(t *testing.T) {
	m := mustFit(t, 12, forY, tiny()["gp"])
	got := predictions(t, m, "mean,=A1,site,x,noise\n007,\"@cmd,\x1b\",east,-1.50,0\n", PredictConfig{Keep: []string{"mean,2", "X"}})
	if got := fmt.Sprint(got[0][:4], got[1][:3]); got != `[input_mean '=A1 x mean] [007 '@cmd,\x1b -1.50]` {
		t.Errorf("got %s", got)
	}
	wantError(t, m.Predict(t.Context(), io.Discard, text("site,x,noise\neast,1,0\n"), PredictConfig{Keep: []string{"sites"}}), `did you mean "site"?`)
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestErrorsReachTheCaller(t *testing.T) {
	m := mustFit(t, 12, forSign, tiny()["dgp"])
	if err := m.Predict(t.Context(), fullDisk{}, text(header+sites(2, 1)), PredictConfig{}); !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
	for table, want := range map[string]string{
		"site,x,noise\neast,1,0\n":           `no column is named "sign"`,
		"site,x,noise,sign\neast,1,0,NA\n":   "no row with a value for the target",
		"site,x,noise,sign\neast,1,0,down\n": `line 2, column 4 ("sign"): "down" is none of the model's classes`,
	} {
		_, err := m.Evaluate(t.Context(), text(table), PredictConfig{})
		wantError(t, err, want)
	}
}

func TestPredictRowAgreesWithPredict(t *testing.T) {
	const table = "day,wait,ok,code,x,y\n2024-01-01,0:30,true,7,1,1.5\n2024-01-05,1:00,false,8,2,2.5\n2024-01-09,1:30,true,7,4,0.5\n"
	m, err := Fit(t.Context(), mustRead(t, text(table), ReadConfig{Categories: []string{"code"}}), tiny()["gp"])
	if err != nil {
		t.Fatal(err)
	}
	want := predictions(t, m, "day,wait,ok,code,x\n2024-01-03,0:45,false,8,2\n", PredictConfig{})[1]
	day := time.Date(2024, 1, 3, 1, 0, 0, 0, time.FixedZone("", 3600))
	for _, values := range []map[string]any{
		{"day": day, "wait": 45 * time.Minute, "ok": false, "code": 8, "x": float32(2)},
		{"Day": "3 Jan 2024", "wait": "00:45:00", "ok": 0, "code": 8.0, "x": " 2,0", "other": struct{}{}},
		{"day": &day, "wait": "0:45", "ok": "no", "code": "8", "x": (*float64)(nil)}, // 2 is the median
	} {
		row, err := m.PredictRow(t.Context(), values)
		if err != nil {
			t.Fatal(err)
		}
		e := row.Estimates[0]
		for i, got := range []float64{e.Mean, e.SD, e.Lower95, e.Upper95, e.LatentSD} {
			if got != number(t, want[i]) || e.Target != "y" {
				t.Errorf("%v: got %+v, want %s", values, e, want)
			}
		}
	}

	values := map[string]any{"day": day, "wait": "0:45", "ok": true, "code": 9, "x": 1e6}
	if row, err := m.PredictRow(t.Context(), values); err != nil || !row.Outside || !strings.Contains(fmt.Sprint(row.Notices), `"9"`) {
		t.Errorf("got %+v, %v", row, err)
	}
	for value, want := range map[any]string{math.Inf(1): `"x": "+Inf" is not a finite number`, "1,234": "ambiguous", day: "not a number"} {
		values["x"] = value
		_, err = m.PredictRow(t.Context(), values)
		wantError(t, err, want)
	}
	_, err = m.PredictRow(t.Context(), map[string]any{"day": day, "wait": "0:45", "ok": true, "cod": 8, "x": 1})
	wantError(t, err, `there is no value for "code", and the model does not know "cod"`)

	values["unused"], values["x"] = []int{1}, 2.0
	plain, err := m.PredictRow(t.Context(), values)
	if err != nil {
		t.Fatal(err)
	}
	values["x"] = sql.NullFloat64{Float64: 2, Valid: true}
	if got, err := m.PredictRow(t.Context(), values); err != nil || got.Estimates[0].Mean != plain.Estimates[0].Mean {
		t.Errorf("a database value gives %+v and %v, not %+v", got, err, plain)
	}
	values["x"] = &sql.NullFloat64{}
	if got, err := m.PredictRow(t.Context(), values); err != nil || !strings.Contains(fmt.Sprint(got.Notices), "imputed") {
		t.Errorf("a database's NULL gives %+v and %v", got, err)
	}
	values["code"] = []string{"8"}
	_, err = m.PredictRow(t.Context(), values)
	wantError(t, err, `"code": a []string is not a number`)
}

func TestDrawsAndGradients(t *testing.T) {
	config := tiny()["dgp"]
	config.DGP.Kernel = gp.RBF()
	m := mustFit(t, 12, forY, config)
	got := predictions(t, m, "site,x,noise\neast,0.49,0.5\neast,0.5,0.5\neast,0.51,0.5\n", PredictConfig{Draws: 2, Gradient: true})
	if names := fmt.Sprint(got[0][5:]); names != "[draw_1 draw_2 d_mean/d_x d_latent_sd/d_x d_mean/d_noise d_latent_sd/d_noise]" {
		t.Fatalf("got the columns %s", names)
	}
	for value, slope := range map[int]int{0: 7, 4: 8} {
		want := (number(t, got[3][value]) - number(t, got[1][value])) / 0.02
		if got := number(t, got[2][slope]); math.Abs(got-want) > 1e-4+0.02*math.Abs(want) {
			t.Errorf("column %d is %v, but differences give %v", slope, got, want)
		}
	}
	alone := predictions(t, m, "site,x,noise\neast,0.5,0.5\n", PredictConfig{Draws: 1})[1]
	if alone[5] != got[2][5] || got[2][5] == got[2][6] {
		t.Errorf("the draws are %q, and the first alone is %s", got[2][5:7], alone[5])
	}
	wantError(t, mustFit(t, 12, forY, tiny()["dgp-ep"]).Predict(t.Context(), io.Discard, text(""), PredictConfig{Draws: 1}), "method dgp, exact, sgpr or svgp")
	if got := predictions(t, mustFit(t, 12, forY, tiny()["gp"]), "site,x,noise\neast,0.5,0.5\n", PredictConfig{Draws: 1, Gradient: true}); len(got[1]) != 10 {
		t.Errorf("an exact GP gives the columns %q", got[0])
	}
}

func fitTable(t *testing.T, src Source, c ReadConfig) *Model {
	t.Helper()
	m, err := Fit(t.Context(), mustRead(t, src, c), tiny()["gp"])
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestLIBSVMHasItsTargetFirstWhereverTrainingDid(t *testing.T) {
	m := fitTable(t, text("y,a,b\n0.5,1.5,7\n2.5,2.5,3\n1.5,0.5,4\n3.5,4.5,9\n"), ReadConfig{Targets: []string{"y"}})
	want := predictions(t, m, "a,b\n2.5,3\n0.5,4\n", PredictConfig{})
	if got := predictions(t, m, "9.5 1:2.5 2:3\n-1 1:0.5 2:4\n", PredictConfig{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	m = fitTable(t, text("a,b,y\n1.5,7,0.5\n2.5,3,2.5\n0.5,4,1.5\n"), ReadConfig{Ignore: []string{"a"}})
	wantError(t, m.Predict(t.Context(), io.Discard, text("9.5 1:2.5\n-1 1:0.5\n"), PredictConfig{}), "cannot be matched by number")
}

func TestSpellingsOfMissingAddUp(t *testing.T) {
	src := text("region,x,y\nNA,1.5,0.5\nEU,n.d.,2.5\nNA,NULL,1.5\nEU,4.5,3.5\n")
	src.Format = Format{Missing: []string{"n.d."}, NotMissing: []string{"NA"}}
	m := fitTable(t, src, ReadConfig{})
	if levels := m.Schema().Inputs[0].Levels; !slices.Equal(levels, []string{"EU", "NA"}) {
		t.Errorf("the levels are %q", levels)
	}
	var notices []string
	src = text("region,x\nNA,n.d.\nNA,-999\nNA,NaN\n")
	src.Format.Missing = []string{"-999"}
	err := m.Predict(t.Context(), io.Discard, src, PredictConfig{Notice: func(s string) { notices = append(notices, s) }})
	if want := `imputed 3 missing values in 3 rows, in "x"`; err != nil || !slices.Equal(notices, []string{want}) {
		t.Errorf("got %q and %v, want %q", notices, err, want)
	}
}

func TestCallsWithNothingToWorkOn(t *testing.T) {
	_, err := Fit(t.Context(), nil, Config{})
	wantError(t, err, "does not come from Read")
	wantError(t, mustFit(t, 12, forY, tiny()["gp"]).Predict(t.Context(), nil, text(sites(2, 1)), PredictConfig{}), "nowhere to go")
}
