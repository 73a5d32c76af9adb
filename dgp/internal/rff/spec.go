// Package rff is the numerical core of the random-feature deep GP: its
// parameters, its variational loss with the gradient, and its predictions.
//
// A tile of rows goes forward and backward through every layer while its
// features are in the cache. Features lie across the SIMD lanes, padded to the
// vector width, and W is stored transposed. The narrow quantities between
// layers are held as planes, one contiguous run of rows for each input or
// output, so that element-wise routines cover them in one call.
package rff

import (
	"slices"

	"github.com/arcgp/arcgp/internal/model/cov/family"
	"github.com/arcgp/arcgp/internal/model/lik"
	"github.com/arcgp/arcgp/internal/num/fmap"
)

// Omega says how the frequencies are treated.
type Omega int

// The treatments. Learned frequencies are mean + sd·ε.
const (
	Learned   Omega = iota // with ε drawn once
	Resampled              // learned, with ε drawn for every sample
	Prior                  // ε/ℓ, with ε drawn once
)

var omegaNames = []string{"learned", "resampled", "prior"}

func (o Omega) String() string { return omegaNames[o] }

// OmegaNamed returns the treatment that String calls name.
func OmegaNamed(name string) (Omega, bool) {
	i := slices.Index(omegaNames, name)
	return Omega(i), i >= 0
}

// A Spec is the shape of a network.
type Spec struct {
	Kernel     *family.Family // one that has features
	Likelihood *lik.Family    // one that has a head
	Inputs     int
	Extra      int   // of those, at the end, that only the first layer reads
	Targets    int   // or classes
	Hidden     []int // widths
	Features   int   // frequencies in each layer
	Omega      Omega

	Bias        bool // every layer reads a constant 1, last
	FeedForward bool // later layers read the inputs, after the previous layer's outputs
	Shared      bool // a layer has one length scale, not one for each input

	// Whitened makes q a distribution over Ω·ℓ, whose prior is N(0, 1). The
	// bound is the same, but the data now move the length scales directly and
	// not only by way of the KL term.
	Whitened bool

	// Sparse describes the last of the inputs, which come as their non-zeros. With
	// FeedForward they must be among the Extra. The network is the same as without
	// it, but an encoded row is the other inputs, a count, and as many pairs of an
	// index among the sparse inputs and a value. Indices never fall, and may
	// repeat. Those beyond the sparse inputs are ignored.
	Sparse   []SparseBlock
	Centre   []float32 // is subtracted from the sparse inputs; nil for zeros
	NonZeros float64   // the mean count, which sets the cost of a row
}

// A SparseBlock is a run of sparse inputs. Each is the sum of a row's values with
// its index.
type SparseBlock struct {
	Inputs int

	// Chain makes a value count for the block's earlier inputs too. All the ramps
	// of one number then take two entries.
	Chain bool
}

// SparseInputs returns the number of inputs in all sparse blocks.
func (s *Spec) SparseInputs() (n int) {
	for _, block := range s.Sparse {
		n += block.Inputs
	}
	return n
}

// Outputs returns the width of the last layer.
func (s *Spec) Outputs() int {
	if s.Likelihood.Classifies() {
		return s.Likelihood.Latents(s.Targets)
	}
	return s.Targets * s.Likelihood.Latents(0)
}

// A Span is a range of a parameter vector.
type Span struct{ Start, End int }

// Len returns the number of parameters in the span.
func (s Span) Len() int { return s.End - s.Start }

// In returns the part of v that s covers.
func In[T any](v []T, s Span) []T { return v[s.Start:s.End] }

// A Layout places a network's parameters in one vector, by kind and then by
// layer, so that a kind can be frozen as one range.
type Layout struct {
	Spec

	// Noise holds the likelihood's parameters, as its head reads them.
	Noise                               Span
	Variances, LengthScales, Omegas, Ws Span

	Layers  []Layer
	Size    int // of the parameter vector
	EpsSize int // of the vector of every Ω's ε
}

// A Layer is the shape and the parameters of one layer of GPs.
type Layer struct {
	Below   int // inputs that are the previous layer's outputs
	Data    int // inputs that are the network's
	Inputs  int // those two, and the bias
	Dense   int // of those, at the start, that are multiplied as dense numbers
	Outputs int

	LogVariance            int
	LogLength              Span
	OmegaMean, OmegaLogVar Span // Inputs × Features; empty for Prior
	WMean, WLogVar         Span // Outputs × Kernel.Map.Parts()·Features
	Eps                    Span // Inputs × Features, in the vector of ε
}

// NewLayout lays out the network that s describes.
func NewLayout(s Spec) *Layout {
	l := &Layout{Spec: s, Layers: make([]Layer, len(s.Hidden)+1)}
	take := func(n int) Span {
		l.Size += n
		return Span{l.Size - n, l.Size}
	}
	kind := func(place func(y *Layer)) Span {
		start := l.Size
		for i := range l.Layers {
			place(&l.Layers[i])
		}
		return Span{start, l.Size}
	}
	for i := range l.Layers {
		l.Layers[i] = s.layer(i)
		y := &l.Layers[i]
		y.Eps = Span{l.EpsSize, l.EpsSize + y.Inputs*s.Features}
		l.EpsSize = y.Eps.End
	}
	l.Noise = take(s.Targets * s.Likelihood.NumParams())
	l.Variances = kind(func(y *Layer) { y.LogVariance = take(1).Start })
	l.LengthScales = kind(func(y *Layer) {
		if s.Shared {
			y.LogLength = take(1)
		} else {
			y.LogLength = take(y.Inputs)
		}
	})
	l.Omegas = kind(func(y *Layer) {
		if s.Omega != Prior {
			y.OmegaMean, y.OmegaLogVar = take(y.Eps.Len()), take(y.Eps.Len())
		}
	})
	l.Ws = kind(func(y *Layer) {
		n := y.Outputs * s.Kernel.Map.Parts() * s.Features
		y.WMean, y.WLogVar = take(n), take(n)
	})
	return l
}

// layer returns the shape of layer i.
func (s *Spec) layer(i int) Layer {
	y := Layer{Outputs: s.Outputs()}
	if i < len(s.Hidden) {
		y.Outputs = s.Hidden[i]
	}
	if i > 0 {
		y.Below = s.Hidden[i-1]
	}
	if i == 0 {
		y.Data = s.Inputs
	} else if s.FeedForward {
		y.Data = s.Inputs - s.Extra
	}
	y.Inputs = y.Below + y.Data
	if s.Bias {
		y.Inputs++
	}
	y.Dense = y.Inputs
	if i == 0 && s.SparseInputs() > 0 { // which take the bias with them
		y.Dense = s.Inputs - s.SparseInputs()
	}
	return y
}

// Parameters returns about how many parameters the network has. Unlike a
// Layout it is safe to ask of sizes that would overflow an int.
func (s *Spec) Parameters() (n float64) {
	for i := range len(s.Hidden) + 1 {
		y := s.layer(i)
		n += 2 * (float64(y.Below) + float64(y.Data) + 1 + float64(s.Kernel.Map.Parts())*float64(y.Outputs)) * float64(s.Features)
	}
	return n
}

// sparseCost is the time that a non-zero takes, forward and backward, in dense
// multiply-adds. BenchmarkSparseStep in package dgp set it.
const sparseCost = 8

// work returns about how many multiply-adds one row takes through layer i,
// forward and backward.
func (s *Spec) work(i int) float64 {
	y := s.layer(i)
	each := 2*y.Dense + y.Below + s.Kernel.Map.Parts()*(6*y.Outputs+4)
	if s.Kernel.Map == fmap.CosSin {
		each += 24
	}
	if y.Dense < y.Inputs {
		each += int(sparseCost * (s.NonZeros + 1))
	}
	return float64(each) * float64(s.Features)
}

// Work returns about how many multiply-adds one row takes in a training step.
func (s *Spec) Work(samples int) float64 {
	work := s.work(0)
	for i := range s.Hidden {
		work += float64(samples) * s.work(i+1)
	}
	return work
}

// planes returns the planes of inputs that the dense product reads. Where all the
// inputs are sparse it reads one of zeros, for the sake of the map that ends it.
func (y *Layer) planes() int { return max(y.Dense, 1) }

// denseData returns the network's inputs that the layer reads as dense numbers.
func (y *Layer) denseData() int { return min(y.Data, y.Dense) }

// length returns the index of the log length scale of input d.
func (y *Layer) length(d int) int { return min(y.LogLength.Start+d, y.LogLength.End-1) }

// NoiseParam returns the index of the likelihood's parameter i for a target.
func (l *Layout) NoiseParam(i, target int) int { return l.Noise.Start + i*l.Targets + target }
