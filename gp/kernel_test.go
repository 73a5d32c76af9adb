package gp_test

import (
	"strings"
	"testing"

	"github.com/arcgp/arcgp/gp"
)

func TestKernelNames(t *testing.T) {
	for name, want := range map[string]gp.Kernel{
		"":                         {},
		"arccos":                   gp.ArcCosine(1),
		"ArcCos1":                  gp.ArcCosine(1),
		"arccos0":                  gp.ArcCosine(0),
		"rq":                       gp.RationalQuadratic(),
		"(matern12)":               gp.Sum(gp.Matern12()),
		" rbf + linear ":           gp.Sum(gp.Kernel{}, gp.Linear()),
		"rbf+matern32+matern52":    gp.Sum(gp.RBF(), gp.Sum(gp.Matern32(), gp.Matern52())),
		"rbf*periodic+linear":      gp.Sum(gp.Product(gp.RBF(), gp.Periodic()), gp.Linear()),
		"rbf*(periodic + arccos2)": gp.Product(gp.RBF(), gp.Sum(gp.Periodic(), gp.ArcCosine(2))),
	} {
		for _, text := range []string{name, want.String()} {
			if got, err := gp.ParseKernel(text); err != nil || got != want {
				t.Errorf("ParseKernel(%q) = %v, %v; want %v", text, got, err, want)
			}
		}
	}
	for _, name := range []string{"rfb", " ", "rbf+", "(rbf", "rbf)", "rbf linear", "arccos3", strings.Repeat("(", 1e6)} {
		if k, err := gp.ParseKernel(name); err == nil {
			t.Errorf("ParseKernel(%.20q) = %v, want an error", name, k)
		}
	}
}

func TestLikelihoodNames(t *testing.T) {
	for i, want := range []gp.Likelihood{gp.Gaussian(), gp.StudentT(), gp.Heteroscedastic(), gp.Probit(), gp.Logit(), gp.Softmax()} {
		got, err := gp.ParseLikelihood(want.String())
		if err != nil || got != want || got.Classifies() != (i >= 3) {
			t.Errorf("ParseLikelihood(%q) = %v, %v", want, got, err)
		}
	}
	if unset, err := gp.ParseLikelihood(""); err != nil || unset != (gp.Likelihood{}) || unset == gp.Gaussian() || unset.String() != "" {
		t.Errorf("the empty name gives %q and %v, not the zero Likelihood", unset, err)
	}
	if _, err := gp.ParseLikelihood("cauchy"); err == nil || !strings.Contains(err.Error(), "student-t") {
		t.Errorf("got %v, want an error that lists the names", err)
	}
}
