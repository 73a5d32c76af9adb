package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

// plots returns one table as Go values and as text.
func plots() (Source, string) {
	src := Source{Columns: []string{"soil", "day", "load", "y"}}
	file := "soil,day,load,y\n"
	for i := range 30 {
		soil := []string{"clay", "loam", "sand"}[i%3]
		day := time.Date(2024, 1, 1+i*7%30, 0, 0, 0, 0, time.UTC)
		y := 0.25 + float64(i%3+i%7)
		src.Values = append(src.Values, []any{soil, day, i % 7, y})
		file += fmt.Sprintf("%s,%s,%d,%v\n", soil, day.Format(time.DateOnly), i%7, y)
	}
	return src, file
}

func fitTo(t *testing.T, src Source, c Config) *Model {
	t.Helper()
	m, err := Fit(t.Context(), mustRead(t, src, ReadConfig{}), c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var (
	exact = Config{GP: &gp.Config{Method: gp.Exact{}, Training: svi.Config{Steps: 3}}}
	deep  = Config{DGP: &dgp.Config{Ensemble: 1, Training: svi.Config{Steps: 5}}}
)

func plot(soil string, load any) map[string]any {
	return map[string]any{"soil": soil, "day": time.Date(2024, 1, 9, 0, 0, 0, 0, time.UTC), "load": load}
}

func TestValuesReadAsTheirTextDoes(t *testing.T) {
	src, file := plots()
	x, y := encoded(t, mustRead(t, src, ReadConfig{}))
	wantX, wantY := encoded(t, mustRead(t, text(file), ReadConfig{}))
	if !mat.Equal(x, wantX) || !mat.Equal(y, wantY) {
		t.Errorf("got %v, want %v", x, wantX)
	}
}

func TestPredictRowsAnswersAsPredictRowDoes(t *testing.T) {
	src, _ := plots()
	m := fitTo(t, src, deep)
	values := []map[string]any{plot("clay", 2), plot("silt", nil), plot("loam", "1,5"), plot("sand", "2.5")}
	got, err := m.PredictRows(t.Context(), values, RowsConfig{})
	if err != nil {
		t.Fatal(err)
	}
	for i := range values {
		want, err := m.PredictRow(t.Context(), values[i])
		if err != nil || !reflect.DeepEqual(&got[i], want) || (len(want.Notices) == 2) != (i == 1) {
			t.Errorf("row %d: got %v, want %v, %v", i, got[i], want, err)
		}
	}
}

func TestPredictRowsGivesQuantiles(t *testing.T) {
	src, _ := plots()
	values := slices.Repeat([]map[string]any{plot("clay", 2), plot("silt", nil), plot("sand", 3)}, batchRows/3+1)
	for _, c := range []Config{exact, deep} {
		m := fitTo(t, src, c)
		last, err := m.PredictRow(t.Context(), values[len(values)-1])
		if err != nil {
			t.Fatal(err)
		}
		answers, err := m.PredictRows(t.Context(), values, RowsConfig{Quantiles: []float64{0.975, 0.025}, Above: &last.Estimates[0].Upper95})
		if err != nil {
			t.Fatal(err)
		}
		for _, i := range []int{0, 1, len(values) - 1} {
			e := answers[i].Estimates[0]
			reference.Close(t, "quantiles", e.Quantiles, []float64{e.Upper95, e.Lower95}, 1e-5)
		}
		reference.Close(t, "above", []float64{answers[len(values)-1].Estimates[0].Above}, []float64{0.025}, 1e-3)

		_, err = m.PredictRows(t.Context(), nil, RowsConfig{Quantiles: []float64{50}})
		wantError(t, err, "quantile number 1 is 50")
	}
}

func TestPredictRowAllocatesLittle(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector, which runs the short tests, empties pools at random")
	}
	src, _ := plots()
	for _, c := range []Config{exact, deep} {
		m := fitTo(t, src, c)
		values := plot("clay", 2.5)
		a, err := m.rowEncoder()
		if err != nil {
			t.Fatal(err)
		}
		encoding := testing.AllocsPerRun(20, func() {
			a.x.reset()
			err = errors.Join(err, a.add(&Row{}, values))
		})
		model := testing.AllocsPerRun(20, func() { _, _ = m.model.Predict(t.Context(), a.x.matrix()) })
		all := testing.AllocsPerRun(20, func() { _, _ = m.PredictRow(t.Context(), values) })
		t.Logf("%s: %v allocations, of which the model makes %v", m.Report().Method, all, model)
		if err != nil || encoding > 0 {
			t.Errorf("encoding a row made %v allocations, %v", encoding, err)
		}
		if all >= 10 {
			t.Errorf("%s: PredictRow made %v allocations", m.Report().Method, all)
		}
	}
}

func TestErrorsCanBeMatched(t *testing.T) {
	src, file := plots()
	m := fitTo(t, src, exact)
	ctx := t.Context()
	second := func(_ any, err error) error { return err }
	src.Values[4] = []any{"clay", nil, []int{1}, 2.0}
	for _, c := range []struct {
		err     error
		want    string
		missing bool
	}{
		{m.Predict(ctx, io.Discard, text(file+"clay,2024-01-01,soft,1\n"), PredictConfig{}), "t.csv 32 load", false},
		{m.Predict(ctx, io.Discard, text(file+"clay,2024-01-01\n"), PredictConfig{}), "t.csv 32 load", false},
		{m.Predict(ctx, io.Discard, text("soil,load\nclay,1\n"), PredictConfig{}), "t.csv 0 day", true},
		{second(Read(ctx, text(file), ReadConfig{Targets: []string{"z"}})), "t.csv 0 z", true},
		{second(Read(ctx, src, ReadConfig{})), "input 5 load", false},
		{second(m.PredictRow(ctx, plot("clay", "soft"))), " 0 load", false},
		{second(m.PredictRows(ctx, []map[string]any{plot("clay", 1), {}}, RowsConfig{})), " 2 soil", true},
	} {
		bad, ok := errors.AsType[*InputError](c.err)
		if !ok || fmt.Sprint(bad.File, " ", bad.Row, " ", bad.Column) != c.want || errors.Is(c.err, ErrMissingColumn) != c.missing {
			t.Errorf("%v is %#v, want %s", c.err, bad, c.want)
		} else if strings.Contains(c.err.Error(), "--") {
			t.Errorf("%v names a flag", c.err)
		}
	}
	var saved bytes.Buffer
	if err := m.Save(&saved); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(io.LimitReader(&saved, 200)); !errors.Is(err, gp.ErrDamaged) {
		t.Errorf("a model that was cut off gave %v", err)
	}
}

// No Format applies to single rows, so their errors must not name one.
func TestErrorsOfValuesGiveAdviceThatWorks(t *testing.T) {
	table := lines("day,x,y", 30, func(i int) string { return fmt.Sprintf("2024-01-%02d,%d,%d.25", 1+i*7%28, i%5, i) })
	m := fitTo(t, text(table), tiny()["dgp"])
	for advice, values := range map[string]map[string]any{
		"pass nil":               {"day": "2024-01-05", "x": "unknown to us"},
		"pass it as a number":    {"day": "2024-01-05", "x": "1,500"},
		"pass it as a time.Time": {"day": "03/04/2024", "x": 1.5},
	} {
		_, err := m.PredictRow(t.Context(), values)
		wantError(t, err, advice)
	}
}

func TestZeroValuesReturnErrors(t *testing.T) {
	ctx := t.Context()
	src, _ := plots()
	second := func(_ any, err error) error { return err }
	for _, m := range []*Model{nil, {}} {
		for i, err := range []error{
			m.Save(io.Discard), m.Predict(ctx, io.Discard, src, PredictConfig{}),
			second(m.Evaluate(ctx, src, PredictConfig{})), second(m.EvaluateFull(ctx, src, PredictConfig{})),
			second(m.PredictRow(ctx, nil)), second(m.PredictRows(ctx, nil, RowsConfig{})), second(m.Continue(ctx, nil, svi.Config{})),
			second(Read(ctx, src, ReadConfig{Like: &Model{}})),
		} {
			if !errors.Is(err, errNoModel) {
				t.Errorf("call %d gave %v", i, err)
			}
		}
		if m.Relevance() != nil || m.Schema().Inputs != nil || m.Report().Method != "" {
			t.Error("an empty model describes something")
		}
	}
	absurd := svi.Config{Threads: 1 << 30}
	for _, c := range []Config{{DGP: &dgp.Config{Training: absurd}}, {DGPEP: &dgp.EPConfig{Training: absurd}}, {GP: &gp.Config{Training: absurd}}} {
		wantError(t, second(Fit(ctx, mustRead(t, src, ReadConfig{}), c)), "Threads")
	}
}

func TestDoubtfulValuesGetANotice(t *testing.T) {
	for _, c := range []struct {
		cell, notice string
		value        float64
	}{
		{"<0.5", `line 42, column 1 ("x"): "<0.5" was read as 0.5`, 0.5},
		{"4.25*", `"4.25*" was read as 4.25`, 4.25},
		{"-999", `line 42: -999 lies far from the other values of "x"`, -999},
		{"99.99", "--missing 99.99", 99.99},
		{"9.99", "", 9.99},
	} {
		file := "x,y\n"
		for i := range 40 {
			file += fmt.Sprintf("%v,%v\n", 0.25*float64(i), 0.5*float64(i%9))
		}
		notices := ""
		x, _ := encoded(t, mustRead(t, text(file+c.cell+",1\n"), ReadConfig{Notice: func(s string) { notices += s }}))
		if x.At(40, 0) != c.value || !strings.Contains(notices, c.notice) || c.notice == "" && notices != "" {
			t.Errorf("%s became %v, with %q", c.cell, x.At(40, 0), notices)
		}
	}
}

func TestWordsThatLookLikeQuantities(t *testing.T) {
	file := "style,y\n" + strings.Repeat("1Story,0.5\n2Story,1.5\n2Story,1.5\n1.5Fin,2.5\n1Story,0.5\nSLvl,3.5\n", 5)
	if got := mustRead(t, text(file), ReadConfig{}).Schema().Inputs[0].Levels; len(got) != 4 {
		t.Errorf("the levels are %q", got)
	}
}

func TestLevelWithAFullStopGetsANotice(t *testing.T) {
	notices := ""
	file := "site,y\neast.,0.5\n" + strings.Repeat("east,0.5\nwest,1.5\n", 5)
	mustRead(t, text(file), ReadConfig{Notice: func(s string) { notices += s }})
	if !strings.Contains(notices, `"east" and "east." are told apart`) {
		t.Errorf("the notices are %q", notices)
	}
}

func TestNewWordsAreNotFarOutside(t *testing.T) {
	file := ""
	for i := range 40 {
		file += fmt.Sprintf("%v %d:0.5 %d:1\n", 0.5*float64(i%7), 1+2*i, 100+i%3)
	}
	m := fitTo(t, text(file), deep)
	for row, far := range map[string]bool{"0 2:0.7 100:1\n": false, "0 2:70 100:1\n": true} {
		notices := ""
		predictions(t, m, row, PredictConfig{Notice: func(s string) { notices += s }})
		if strings.Contains(notices, "far outside") != far {
			t.Errorf("%q gave %q", row, notices)
		}
	}
}
