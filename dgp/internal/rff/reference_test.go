package rff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/arcgp/arcgp/blas"
	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/microkernel"
	"github.com/arcgp/arcgp/internal/numtest/kerneltest"
	"github.com/arcgp/arcgp/internal/numtest/reference"
	"github.com/arcgp/arcgp/svi"
)

func transposed(x []float64, rows int) []float64 {
	out, cols := make([]float64, len(x)), len(x)/rows
	for i, v := range x {
		out[i%cols*rows+i/cols] = v
	}
	return out
}

func wholeBatch[T Float](x, y blas.Matrix[T], total int) *svi.Batch[T] {
	b := &svi.Batch[T]{PoolX: x, PoolY: y, Local: float64(total) / float64(x.Rows), Global: 1, Seed: 5, Fraction: 0.25}
	for i := range x.Rows {
		b.Indices = append(b.Indices, int32(i))
	}
	return b
}

func referenceSpec(t *testing.T, c reference.Case) Spec {
	t.Helper()
	kernel, ok := family.Named(c.Inputs.Text("kernel"))
	likelihood, err := lik.Parse(c.Inputs.Text("likelihood"))
	if !ok || err != nil {
		t.Fatalf("unknown kernel or likelihood: %v", err)
	}
	// The file has other frequencies for each sample.
	s := Spec{
		Kernel: kernel, Likelihood: likelihood, Omega: Resampled, FeedForward: c.Inputs.Bool("feed_forward"),
		Inputs: c.Inputs.Shape("x")[1], Features: c.Inputs.Shape("layer0.eps_omega")[2],
	}
	if c.Inputs.Text("omega") == "prior" {
		s.Omega = Prior
	}
	for l := 0; c.Params.Has(fmt.Sprintf("layer%d.w_mean", l)); l++ {
		s.Hidden = append(s.Hidden, c.Params.Shape(fmt.Sprintf("layer%d.w_mean", l))[1])
	}
	s.Hidden, s.Targets = s.Hidden[:len(s.Hidden)-1], s.Hidden[len(s.Hidden)-1]
	return s
}

// referenceSpans names the parameters as the file does.
func referenceSpans(l *Layout) map[string]Span {
	spans := map[string]Span{"log_noise": l.Noise}
	for i, y := range l.Layers {
		for name, span := range map[string]Span{
			"log_variance": {y.LogVariance, y.LogVariance + 1}, "log_lengthscales": y.LogLength,
			"omega_mean": y.OmegaMean, "omega_logvar": y.OmegaLogVar, "w_mean": y.WMean, "w_logvar": y.WLogVar,
		} {
			spans[fmt.Sprintf("layer%d.%s", i, name)] = span
		}
	}
	return spans
}

// injected returns the case's noise for each site.
func injected(c reference.Case, l *Layout) func(dst []float64, at site) {
	return func(dst []float64, at site) {
		key := fmt.Sprintf("layer%d.%s", at.layer, []string{forOmega: "eps_omega", forW: "eps_w", forOutputs: "eps_f"}[at.kind])
		shape := c.Inputs.Shape(key)
		eps := c.Inputs.Floats(key)[at.sample*shape[1]*shape[2]:][:shape[1]*shape[2]]
		switch at.kind {
		case forOmega:
			copy(dst, eps)
		case forW:
			copy(dst, transposed(eps, shape[1]))
		default:
			planes := transposed(eps, shape[1])
			for j := range l.Layers[at.layer].Outputs {
				copy(dst[j*at.tile.padded():], planes[j*shape[1]:][at.tile.first:at.tile.end])
			}
		}
	}
}

func TestReferenceLossAndGradients(t *testing.T) {
	cases := reference.Load(t, "dgp_rff.json")
	kerneltest.Each(t, func(t *testing.T, k *microkernel.Set[float64]) {
		for _, c := range cases {
			t.Run(c.Name, func(t *testing.T) { matchReference(t, k, c) })
		}
	})
}

func matchReference(t *testing.T, k *microkernel.Set[float64], c reference.Case) {
	m := NewModel[float64](referenceSpec(t, c), 0)
	spans, noise := referenceSpans(m.Layout), injected(c, m.Layout)
	for _, key := range c.Params.Keys() {
		values := c.Params.Floats(key)
		if strings.Contains(key, ".w_") {
			values = transposed(values, c.Params.Shape(key)[0])
		}
		copy(In(m.Params, spans[key]), values)
	}
	for l, y := range m.Layers {
		noise(In(m.Eps, y.Eps), site{kind: forOmega, layer: l})
	}
	o := NewObjective(k, m, Options{
		Samples: c.Inputs.Int("samples"), SampleW: !c.Inputs.Bool("local_reparam"), SampleLast: true, OmegaKL: 1, WKL: 1, Threads: 1,
	})
	seen := map[string][]float64{}
	o.normal = noise
	o.observe = func(at site, s *state[float64], f []float64) {
		y, prefix := &m.Layers[at.layer], fmt.Sprintf("layer%d.", at.layer)
		live := at.tile.end - at.tile.first
		seen[prefix+"f"] = append(seen[prefix+"f"], transposed(f, y.Outputs)[:live*y.Outputs]...)
		for i := range live * m.Kernel.Map.Parts() {
			phi := slices.Clone(o.padded(s.phi[i/m.Kernel.Map.Parts()*o.ld:], i%m.Kernel.Map.Parts()))
			k.Scale(phi, phi, o.featureScale(y))
			seen[prefix+"phi"] = append(seen[prefix+"phi"], phi...)
		}
	}
	b, grad := wholeBatch(c.Inputs.Matrix("x"), c.Inputs.Matrix("y"), c.Inputs.Int("n_total")), make([]float64, m.Size)
	c.Check(t, "nelbo", gradient(t, o, grad, m.Params, b))
	for key, got := range seen {
		if c.Expected.Has(key) {
			c.Check(t, key, got...)
		}
	}
	for _, key := range c.Params.Keys() {
		got := In(grad, spans[key])
		if strings.Contains(key, ".w_") {
			got = transposed(got, c.Params.Shape(key)[1])
		}
		c.Check(t, "gradient/"+key, got...)
	}
	b.Global = 0
	c.Check(t, "expected_log_lik", -gradient(t, o, grad, m.Params, b))
	b.Global, b.Local = 1, 0
	c.Check(t, "kl", gradient(t, o, grad, m.Params, b))
}

func gradient[T Float](t *testing.T, o *Objective[T], grad, params []T, b *svi.Batch[T]) float64 {
	t.Helper()
	loss, err := o.Gradient(grad, params, b)
	if err != nil {
		t.Fatal(err)
	}
	return loss
}
