package rff

import "math"

// stripTerms are what a strip adds to quantities that it shares with others.
type stripTerms struct {
	kl     float64 // weighted
	dTheta float64 // for the layer's log variance, or its shared log length scale
}

// finishStrip adds up the chunks' gradients for a strip of the matrices, takes
// them back to the parameters, and adds those of the KL term.
func (o *Objective[T]) finishStrip(i, worker int) {
	s, terms := o.strips[i], &o.terms[i]
	*terms = stripTerms{}
	if s.omega {
		o.finishOmega(s, o.omegaGradient(s, worker), terms)
		return
	}
	total, from, to := &o.sums[0].layers[s.layer], s.first*o.basis, s.end*o.basis
	for c := 1; c < len(o.sums); c++ {
		part := &o.sums[c].layers[s.layer]
		o.k.Axpy(total.wMean[from:to], part.wMean[from:], 1)
		o.k.Axpy(total.wVar[from:to], part.wVar[from:], 1)
	}
	o.finishW(s, total, terms)
}

// omegaGradient returns the whole batch's gradient for a strip of Ω.
func (o *Objective[T]) omegaGradient(s strip, worker int) []T {
	from, to := s.first*o.width, s.end*o.width
	if stash := o.stash[s.layer]; stash != nil {
		total := o.worker(worker).omega[:to-from]
		clear(total)
		for _, slot := range stash {
			m := len(slot.dz) / o.packedWidth()
			o.k.Gemm(s.end-s.first, o.width, m, 1, slot.in[s.first*m:], m, 1, slot.dz, o.k.NR, m*o.k.NR, 1, total, o.width, false)
		}
		return total
	}
	total := o.sums[0].layers[s.layer].omega[from:to]
	for c := 1; c < len(o.sums); c++ {
		o.k.Axpy(total, o.sums[c].layers[s.layer].omega[from:], 1)
	}
	return total
}

func (o *Objective[T]) finishOmega(s strip, total []T, terms *stripTerms) {
	y, p, n := &o.Layers[s.layer], o.Params, float64(o.Features)
	for d := s.first; d < s.end; d++ {
		dOmega, logLength := o.padded(total, d-s.first), float64(p[y.length(d)])
		var dLength float64
		if o.Omega == Prior {
			dLength = -float64(o.k.Dot(dOmega, o.padded(o.weights[s.layer].omega, d)))
		} else {
			scale, logPrecision := 1.0, 2*logLength
			if o.Whitened {
				scale, logPrecision = math.Exp(-logLength), 0
			}
			precision := math.Exp(logPrecision)
			o.stretch(s.layer, dOmega)
			squares, logVars, dScale := o.k.PerturbBackward(o.row(o.grad, y.OmegaMean, d), o.row(o.grad, y.OmegaLogVar, d), dOmega,
				o.row(p, y.OmegaMean, d), o.row(p, y.OmegaLogVar, d), o.row(o.Eps, y.Eps, d), T(scale), T(o.klOmega), T(precision))
			excess := precision*float64(squares) - n
			terms.kl += o.klOmega * (excess - float64(logVars) - n*logPrecision) / 2
			if dLength = o.klOmega * excess; o.Whitened {
				dLength = -float64(dScale)
			}
		}
		if o.sparsity > 0 && y.Below <= d && d < y.Below+y.Data {
			penalty := o.sparsity * math.Sqrt(float64(y.Inputs)) * math.Exp(-logLength)
			terms.kl, dLength = terms.kl+penalty, dLength-penalty
		}
		if o.Shared {
			terms.dTheta += dLength
		} else {
			o.grad[y.length(d)] = T(dLength)
		}
	}
}

func (o *Objective[T]) finishW(s strip, total *matrices[T], terms *stripTerms) {
	y, p, kl := &o.Layers[s.layer], o.Params, T(o.klW)
	scale, parts := o.featureScale(y), o.Map.Parts()
	for i := s.first * parts; i < s.end*parts; i++ {
		gMean, gLogVar := o.row(o.grad, y.WMean, i), o.row(o.grad, y.WLogVar, i)
		mean, logVar, dMean := o.row(p, y.WMean, i), o.row(p, y.WLogVar, i), o.padded(total.wMean, i)
		var squares, logVars, dScale T
		if o.SampleW {
			squares, logVars, dScale = o.k.PerturbBackward(gMean, gLogVar, dMean, mean, logVar, o.noiseW(y, i), scale, kl, 1)
		} else {
			squares, logVars, dScale = o.k.WeightsBackward(gMean, gLogVar, dMean, o.padded(total.wVar, i), mean, logVar, scale, kl)
		}
		terms.kl += o.klW * (float64(squares) - float64(logVars) - float64(o.Features)) / 2
		terms.dTheta += float64(dScale) / 2
	}
}

// collect adds up what chunks and strips share, in a fixed order. It returns
// the loss of the pass.
func (o *Objective[T]) collect() (loss float64) {
	clear(o.grad[:o.Variances.End])
	if o.Shared {
		clear(In(o.grad, o.LengthScales))
	}
	for c := range o.sums {
		loss += o.sums[c].loss
		for j, g := range o.sums[c].noise {
			o.grad[o.Noise.Start+j] += T(g)
		}
	}
	for i, s := range o.strips {
		loss += o.terms[i].kl
		if y := &o.Layers[s.layer]; !s.omega {
			o.grad[y.LogVariance] += T(o.terms[i].dTheta)
		} else if o.Shared {
			o.grad[y.LogLength.Start] += T(o.terms[i].dTheta)
		}
	}
	return loss
}
