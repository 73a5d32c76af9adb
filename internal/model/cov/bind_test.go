package cov

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/internal/num/linalg"
	"github.com/arcgp/arcgp/internal/numtest/reference"
)

var survey = Table{
	Inputs: []Input{
		{Name: "when", TimeUnit: "d", Unit: 10 * day},
		{Name: "east", Unit: 100},
		{Name: "east", Part: "missing", Gap: true, Unit: 0.5},
		{Name: "north", Unit: 4},
		{Name: "site"},
	},
	TargetUnit: 3,
}

func bound(text string, t Table) (*Function, error) {
	s, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return Bind(s, t)
}

func TestGivenValuesAreInTheUsersUnits(t *testing.T) {
	// The two rows are 2 days, 30 east and 8 north apart.
	x := linalg.Shaped([]float64{0, 0, 0, 0, 0, 0.2, 0.3, 0, 2, 0}, 2, 5)
	for text, want := range map[string]float64{
		"rbf(when, length=48h, variance=5)":                                             5 * math.Exp(-0.5),
		"rbf(when, length~4, variance~5)":                                               5 * math.Exp(-0.125),
		"matern12(east, north, site, length~20, variance=2, ard=off)":                   2 * math.Exp(-math.Hypot(30, 8)/20),
		"periodic(when, period=8, length=2, variance=7)":                                7 * math.Exp(-0.25),
		"rq(north, length=8, alpha=2, variance=3)*rbf(site, variance=1e9)":              3e9 / (1.25 * 1.25),
		"rbf(site, variance=2)*(rbf(site, variance=3)+rbf(site, variance~4))*rbf(site)": 14,
	} {
		f, err := bound(text, survey)
		if err != nil {
			t.Fatal(err)
		}
		reference.Close(t, text, []float64{9 * cross(f, f.Initial(), x, x).Data[1]}, []float64{want}, 1e-12)
	}
}

func TestParametersSurviveAChangeOfUnits(t *testing.T) {
	const text = "periodic(when, period=12h)*rbf(when, length~90, variance~5)+rbf(east, north, site, length~20, ard=off)"
	other := Table{Inputs: append([]Input(nil), survey.Inputs...), TargetUnit: 7}
	other.Inputs[0].Unit, other.Inputs[3].Unit = 25*day, 9
	f, err := bound(text, survey)
	g, otherErr := bound(text, other)
	if err != nil || otherErr != nil {
		t.Fatal(err, otherErr)
	}
	const want = "periodic.length[when] 1; periodic.period[when] 0.5d fixed; rbf.variance 5; rbf.length[when] 90d; " +
		"rbf#2.variance 9; rbf#2.length 20; rbf#2.length[east=missing] 0.367879"
	for _, params := range [][]Parameter{f.Parameters(f.Initial()), g.Parameters(g.Convert(f, f.Initial()))} {
		var got []string
		for _, p := range params {
			got = append(got, fmt.Sprintf("%s %.6g%s%s", p.Name(), p.Value, p.TimeUnit, map[bool]string{true: " fixed"}[p.Fixed]))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got  %s\nwant %s", strings.Join(got, "; "), want)
		}
	}
}

func TestArgumentsMustSuitTheTable(t *testing.T) {
	for text, want := range map[string]string{
		"rbf(west)":                            `no input "west"; the inputs are when, east, north, site`,
		"rbf(north, length=3d)":                "unit of time",
		"rbf(when, north, length=3d, ard=off)": "unit of time",
		"rbf(north, length=1e-30)":             "too far from the scale",
		"rbf(when, length~1e308y)":             "too far from the scale",
	} {
		if _, err := bound(text, survey); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want an error with %q", text, err, want)
		}
	}
}
