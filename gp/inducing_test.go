package gp_test

import (
	"testing"

	"github.com/arcgp/arcgp/gp"
)

// Package internal/model/inducing has the other tests of these methods, which it shares with dgp-ep.

func TestInducingRegressionCases(t *testing.T) {
	trainsForAccuracy(t)
	for _, c := range []struct {
		method gp.Method
		cases  []string
	}{
		{gp.SGPR{}, []string{"constant-target", "duplicate-rows", "far-from-data", "unix-time"}},
		{gp.SVGP{Inducing: 30}, []string{"duplicate-rows", "far-from-data", "noise-free", "origin-grid"}},
		{gp.VFF{}, []string{"constant-column", "constant-target", "duplicate-rows", "far-from-data", "mixed-units", "unix-time"}},
	} {
		for _, name := range c.cases {
			t.Run(c.method.String()+"/"+name, func(t *testing.T) { regressionCases[name](t, gp.Config{Method: c.method}) })
		}
	}
}
