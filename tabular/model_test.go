package tabular

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/dgp"
	"github.com/arcgp/arcgp/gp"
	"github.com/arcgp/arcgp/internal/modelfile"
	"github.com/arcgp/arcgp/svi"
)

func saved(t *testing.T, m *Model) *bytes.Buffer {
	t.Helper()
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	return &file
}

func TestEveryMethodSavesAndLoads(t *testing.T) {
	test := header + sites(3, 2)
	for method, config := range tiny() {
		for names, columns := range map[string]ReadConfig{
			"mean,sd,lower95,upper95,latent_sd": forY,
			"label,p_-1,p_=up":                  forSign,
			"y_mean,y_sd,y_lower95,y_upper95,y_latent_sd,z_mean,z_sd,z_lower95,z_upper95,z_latent_sd": forBoth,
		} {
			t.Run(method, func(t *testing.T) {
				m := mustFit(t, 12, columns, config)
				loaded, err := Load(saved(t, m))
				if err != nil {
					t.Fatal(err)
				}
				want := predictions(t, m, test, PredictConfig{})
				if strings.Join(want[0], ",") != names || len(want) != 4 {
					t.Errorf("got %q, want three rows under %s", want, names)
				}
				if got := predictions(t, loaded, test, PredictConfig{}); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(loaded.Schema(), m.Schema()) {
					t.Errorf("got %q after loading, want %q", got, want)
				}
			})
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	m := mustFit(t, 12, forY, tiny()["gp"])
	var bare bytes.Buffer
	if err := m.model.Save(&bare); err != nil {
		t.Fatal(err)
	}
	_, err := Load(&bare)
	wantError(t, err, "no column names")

	fewer := *m.schema
	fewer.Inputs = fewer.Inputs[1:]
	_, err = Load(saved(t, &Model{schema: &fewer, model: m.model, trained: &domain{}}))
	wantError(t, err, "the model has 5 inputs")

	var checkpoint bytes.Buffer
	if err := modelfile.New("checkpoint").Write(&checkpoint); err != nil {
		t.Fatal(err)
	}
	_, err = Load(&checkpoint)
	wantError(t, err, `holds a "checkpoint"`)
}

func TestFitRefuses(t *testing.T) {
	numbers, classes := mustRead(t, text(header+sites(12, 1)), forY), mustRead(t, text(header+sites(12, 1)), forSign)
	_, err := Fit(t.Context(), numbers, Config{GP: &gp.Config{}, DGP: &dgp.Config{}})
	wantError(t, err, "more than one method")
	_, err = Fit(t.Context(), numbers, Config{GP: &gp.Config{Likelihood: gp.Probit()}})
	wantError(t, err, "ReadConfig.Task classification")
	_, err = Fit(t.Context(), classes, Config{GP: &gp.Config{Likelihood: gp.StudentT()}})
	wantError(t, err, "ReadConfig.Task regression")
}

func TestCancelledFitGivesTheModelSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := tiny()["dgp"]
	c.DGP.Training = svi.Config{Steps: 200, Progress: func(svi.Progress) { cancel() }}
	d := mustRead(t, text(header+sites(12, 1)), forY)
	if m, err := Fit(ctx, d, c); m == nil || !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled during the fit: got %v, %v", m, err)
	}
	if m, err := Fit(ctx, d, c); m != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled before the fit: got %v, %v", m, err)
	}
}

func TestUnitsLabelsAndRelevance(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
	test := header + sites(200, 2)
	m := mustFit(t, 90, forBoth, Config{GP: &gp.Config{}})
	scores, err := m.Evaluate(t.Context(), text(test), PredictConfig{})
	if err != nil || len(scores) != 2 || scores[0].RMSE > 0.07 || scores[1].RMSE > 0.015 || scores[0].Coverage95 < 0.85 {
		t.Errorf("got %+v, %v; the noise has sd 0.05 and 0.01", scores, err)
	}
	ranked := m.Relevance()
	if len(ranked) != 3 || ranked[2].Name != "noise" || math.Abs(ranked[0].Share+ranked[1].Share+ranked[2].Share-1) > 1e-9 {
		t.Errorf("got the relevance %+v", ranked)
	}

	m = mustFit(t, 60, forSign, Config{GP: &gp.Config{}})
	got := predictions(t, m, "x,site,noise\n1.5,east,0.5\n-1.5,east,0.5\n", PredictConfig{})
	if got[1][0] != "'=up" || number(t, got[1][2]) < 0.8 || got[2][0] != "-1" || number(t, got[2][1]) < 0.8 {
		t.Errorf("got %q", got)
	}
}

func TestContinue(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for accuracy")
	}
	m, err := Load(saved(t, mustFit(t, 30, forY, tiny()["dgp"])))
	if err != nil {
		t.Fatal(err)
	}
	more := strings.ReplaceAll(header+sites(300, 3), ",", ";")
	better, err := m.Continue(t.Context(), mustRead(t, text(more), ReadConfig{Like: m}), svi.Config{Steps: 500})
	if err != nil {
		t.Fatal(err)
	}
	var mnll [2]float64
	for i, m := range []*Model{m, better} {
		scores, err := m.Evaluate(t.Context(), text(header+sites(100, 2)), PredictConfig{})
		if err != nil {
			t.Fatal(err)
		}
		mnll[i] = scores[0].MNLL
	}
	if mnll[1] >= mnll[0] {
		t.Errorf("MNLL went from %v to %v", mnll[0], mnll[1])
	}

	other := mustRead(t, text(more), forY)
	_, err = m.Continue(t.Context(), other, svi.Config{})
	wantError(t, err, "ReadConfig.Like")
	_, err = mustFit(t, 12, forY, tiny()["dgp-ep"]).Continue(t.Context(), other, svi.Config{})
	wantError(t, err, "needs a model of method dgp")
}

func TestSchema(t *testing.T) {
	s := mustRead(t, text("day,c,x,y\n2024-01-01,b,1,no\n2024-01-02,a,2,yes\n2024-01-03,a,3,no\n"), ReadConfig{}).Schema()
	var got []string
	for _, c := range s.Inputs {
		got = append(got, fmt.Sprint(c.Name, ":", c.Kind, c.Levels))
	}
	if got := fmt.Sprint(got, s.Targets, s.Classes); got != "[day:time [] c:category [a b] x:number []] [y] [no yes]" {
		t.Errorf("got %s", got)
	}
}
