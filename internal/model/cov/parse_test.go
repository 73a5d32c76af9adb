package cov

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/num/rng"
)

func TestCanonicalText(t *testing.T) {
	for text, want := range map[string]string{
		"RBF( )":                                 "rbf",
		"rbf(ard=on)":                            "rbf",
		"Periodic(Period=7D,T , length ~ 1e+0)":  "periodic(T, length~1, period=7d)",
		`rq('a b', "c", ard=off, alpha=.5)`:      `rq("a b", c, alpha=0.5, ard=off)`,
		"(linear(length) + rbf(größe))*(rbf(0))": "(linear(length)+rbf(größe))*rbf(0)",
	} {
		if s, err := Parse(text); err != nil || s.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, s, err, want)
		}
	}
}

func TestMistakesArePointedAt(t *testing.T) {
	for text, want := range map[string]string{
		"rbf + rfb":                     `character 7 ("rfb"): unknown name`,
		"rbf(é, period=7)":              `character 8 ("period=7)"): rbf has no key`,
		"rbf(t, t)":                     "character 8",
		"rbf(length=1, length~2)":       "character 15",
		"rbf(length=-1)":                "character 12",
		"rbf(length=inf)":               "positive number",
		"rbf(length=1e999)":             "positive number",
		"rbf(length=3w)":                "unknown unit",
		"periodic(length=3d)":           "no unit of time",
		"rbf(ard=no)":                   "ard=on or ard=off",
		"linear(ard=off)":               "no key",
		"rbf(unit price)":               "character 10",
		"rbf('t)":                       "not closed",
		"rbf(t":                         "at its end",
		"rbf linear":                    "character 5",
		strings.Repeat("(", 40) + "rbf": "character 33",
		strings.Repeat("rbf+", 600):     "longer than",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) gave %v, want an error with %q", text, err, want)
		}
	}
}

func randomSpec(random *rand.Rand, depth int, operator Operator) Spec {
	if depth > 0 && random.IntN(3) > 0 {
		inner := map[Operator]Operator{Sum: Product, Product: Sum}[operator]
		return Spec{Operator: operator, Terms: []Spec{randomSpec(random, depth-1, inner), randomSpec(random, depth-1, inner)}}
	}
	s := Spec{Family: family.All[random.IntN(len(family.All))], Given: map[string]Given{}}
	s.Isotropic = !s.Family.Unscaled && random.IntN(3) == 0
	for _, name := range []string{"t", "length", "a b", `"'`, "x=1)", "\x00\xff\n", "", "größe", "-1.5"} {
		if random.IntN(6) == 0 {
			s.Columns = append(s.Columns, name)
		}
	}
	for _, key := range keys(s.Family) {
		g := Given{Number: math.Exp(30 * random.NormFloat64()), Fixed: random.IntN(2) == 0}
		if isDistance(s.Family, key) {
			g.Suffix = []string{"", "s", "h", "d", "y"}[random.IntN(5)]
		}
		if random.IntN(2) == 0 {
			s.Given[key] = g
		}
	}
	if s.Plain() {
		s.Given = nil
	}
	return s
}

func FuzzParse(f *testing.F) {
	random := rng.New(1)
	for range 100 {
		want := randomSpec(random, 3, Sum)
		text := want.String()
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			f.Errorf("Parse(%q) = %v, %v", text, got, err)
		}
		const marks = `()+*,=~'"\ d1`
		spoilt := []byte(text)
		spoilt[random.IntN(len(spoilt))] = marks[random.IntN(len(marks))]
		f.Add(string(spoilt))
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(s.String()); err != nil || again.String() != s.String() {
			t.Errorf("%q is spelt %q, which reads as %v, %v", text, s, again, err)
		}
	})
}
