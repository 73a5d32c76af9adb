package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/plotter"

	"github.com/arcgp/arcgp/gp"
)

// regression is a calibrated model of offset + scale·(sin x + noise).
func regression(name string, rows int, offset, scale float64) *Figure {
	column := func() *mat.Dense { return mat.NewDense(rows, 1, nil) }
	x, y := column(), column()
	p := &gp.Prediction{Mean: column(), SD: column(), Lower95: column(), Upper95: column()}
	random := rand.New(rand.NewPCG(1, 2))
	f := &Figure{Title: name, Curve: &Curve{}, Outcomes: NewOutcomes([]string{name}, nil), Band: &Band{Input: name}}
	for i := range rows {
		at := 6 * float64(i) / float64(rows)
		mean, sd := offset+scale*math.Sin(at), scale*(0.05+at/20)
		x.Set(i, 0, at)
		y.Set(i, 0, mean+sd*random.NormFloat64())
		p.Mean.Set(i, 0, mean)
		p.SD.Set(i, 0, sd)
		p.Lower95.Set(i, 0, mean-1.96*sd)
		p.Upper95.Set(i, 0, mean+1.96*sd)
		f.Band.Add(0, at, mean, mean-1.96*sd, mean+1.96*sd)
		f.Curve.Add("fit", i, 1/float64(1+i))
	}
	f.Outcomes.Add(p, x, y)
	return f
}

// classification has i+1 rows of class i, and predicts the last class for all.
func classification(classes []string) *Figure {
	o := NewOutcomes([]string{"label"}, classes)
	p := &gp.Prediction{Probabilities: mat.NewDense(1, len(classes), nil)}
	p.Probabilities.Set(0, len(classes)-1, 1)
	for class := range classes {
		y := mat.NewDense(1, 1, []float64{float64(class)})
		for range class + 1 {
			o.Add(p, y, y)
		}
	}
	return &Figure{Outcomes: o}
}

// texts returns what a figure says, as an XML parser sees it.
func texts(t *testing.T, f *Figure) []string {
	t.Helper()
	var file bytes.Buffer
	if err := f.Write(&file, SVG); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(file.String(), "NaN") {
		t.Error("the picture has a NaN")
	}
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(file.Bytes(), &svg); err != nil {
		t.Fatal(err)
	}
	return svg.Texts
}

func wantTexts(t *testing.T, f *Figure, want ...string) {
	t.Helper()
	got := texts(t, f)
	for _, text := range want {
		if !slices.Contains(got, text) {
			t.Errorf("no %q among %q", text, got)
		}
	}
}

func TestUserTextStaysText(t *testing.T) {
	const name, want = "</text><b>&\x1b\n$x", "</text><b>&  $x"
	wantTexts(t, regression(name, 20, 0, 1), want, "actual "+want, "Learning curve", "Fit and 95% band")
	wantTexts(t, classification([]string{"<a>\x00", "\xff", ""}), "<a> ", "\uFFFD", "Confusion matrix of 6 rows", "1", "2", "3")
}

func TestManyClasses(t *testing.T) {
	var classes []string
	for i := range 30 {
		classes = append(classes, "class "+strconv.Itoa(i))
	}
	if got := texts(t, classification(classes)); slices.Contains(got, "class 17") || !slices.Contains(got, "class 18") {
		t.Errorf("want the 12 commonest classes, got %q", got)
	}
}

func TestAwkwardRanges(t *testing.T) {
	wantTexts(t, regression("y", 20, 1e8, 1), "100000000", "100000001")
	wantTexts(t, regression("y", 20, 7.3, 0), "7.3")
	wantTexts(t, regression("y", 20, 0, 1e-9), "1e-09")
	wantTexts(t, regression("y", 20, 0, 1e200), "1e+200")
	wantTexts(t, regression("y", 1, 0, 0), "95% intervals hold 100.0% of 1 rows")
}

func TestSampleIsBoundedAndEven(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many rows")
	}
	f := regression("y", 3*maxSample, 0, 1)
	o := f.Outcomes
	if len(o.sample) != maxSample || len(f.Curve.points) > maxCurvePoints {
		t.Fatalf("kept %d rows and %d losses", len(o.sample), len(f.Curve.points))
	}
	var mean float64
	for _, row := range o.shown(maxBandDots) {
		mean += row.input / maxBandDots
	}
	if coverage := float64(o.covered[0]) / float64(o.rows); math.Abs(mean-3) > 0.2 || math.Abs(coverage-0.95) > 0.01 {
		t.Errorf("inputs in [0, 6] have mean %g, and coverage is %g", mean, coverage)
	}
}

func TestGroupMeans(t *testing.T) {
	var points plotter.XYs
	for i := range 50 {
		points = append(points, plotter.XY{X: float64(25 * (1 - i%2)), Y: float64(25 * i)})
	}
	if got, want := groupMeans(points), (plotter.XYs{{X: 0, Y: 625}, {X: 25, Y: 600}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPNG(t *testing.T) {
	if testing.Short() {
		t.Skip("rasterising is slow")
	}
	var file bytes.Buffer
	if err := regression("y", 100, 0, 1).Write(&file, PNG); err != nil {
		t.Fatal(err)
	}
	if c, err := png.DecodeConfig(&file); err != nil || c.Width != 1008 {
		t.Errorf("got %+v, %v; want a picture two panels wide", c, err)
	}
}

func TestCalibrationHoldsInAnyUnit(t *testing.T) {
	want := regression("y", 200, 0, 1).Outcomes.errorsBySD(0)
	for _, unit := range []float64{1e-200, 1e200} {
		for i, got := range regression("y", 200, 0, unit).Outcomes.errorsBySD(0) {
			if !(math.Abs(got.X/unit/want[i].X-1) < 1e-9 && math.Abs(got.Y/unit/want[i].Y-1) < 1e-9) {
				t.Errorf("in units of %g, group %d is %v, want %v", unit, i, got, want[i])
			}
		}
	}
}
