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
		total, ld := o.omegaGradient(s, worker)
		o.finishOmega(s, total, ld, terms)
		return
	}
	total := &o.sums[0].layers[s.layer]
	from, to := s.first*o.basis, s.end*o.basis
	for c := 1; c < len(o.sums); c++ {
		part := &o.sums[c].layers[s.layer]
		o.k.Axpy(total.wMean[from:to], part.wMean[from:], 1)
		o.k.Axpy(total.wVar[from:to], part.wVar[from:], 1)
	}
	o.finishW(s, total, terms)
}

// omegaGradient returns the whole batch's gradient for a strip of Ω, and the
// distance between its rows.
func (o *Objective[T]) omegaGradient(s strip, worker int) (rows []T, ld int) {
	dense := o.Layers[s.layer].Dense
	if s.first >= dense {
		return o.sparseStash.gradient[(s.first-dense)*o.sparse.ld:], o.sparse.ld
	}
	from, to := s.first*o.width, s.end*o.width
	stash := o.stash[s.layer]
	if stash != nil {
		total := o.worker(worker).omega[:to-from]
		clear(total)
		for _, slot := range stash {
			m := len(slot.dz) / o.packedWidth()
			features := o.featureTile(s.layer, slot.in, nil, m)
			features.AddOmegaGradient(o.k, total, o.width, s.first, s.end, o.packedPanel(slot.dz))
		}
		return total, o.width
	}
	total := o.sums[0].layers[s.layer].omega[from:to]
	for c := 1; c < len(o.sums); c++ {
		o.k.Axpy(total, o.sums[c].layers[s.layer].omega[from:], 1)
	}
	return total, o.width
}

func (o *Objective[T]) finishOmega(s strip, total []T, ld int, terms *stripTerms) {
	y := &o.Layers[s.layer]
	rate := o.sparsity * math.Sqrt(float64(y.Inputs))
	for d := s.first; d < s.end; d++ {
		invLength := float64(o.invLength[s.layer][d])
		dOmega := total[(d-s.first)*ld:][:o.Features]
		o.stretch(s.layer, dOmega)
		var dLength float64
		if o.Omega == Prior {
			dLength = -invLength * float64(o.k.Dot(dOmega, o.row(o.Eps, y.Eps, d)))
		} else {
			dLength = o.finishLearnedRow(y, d, dOmega, invLength, terms)
		}
		readsData := y.Below <= d && d < y.Below+y.Data
		if o.sparsity > 0 && readsData {
			penalty := rate * invLength
			terms.kl += penalty
			dLength -= penalty
		}
		if o.Shared {
			terms.dTheta += dLength
		} else {
			o.grad[y.length(d)] = T(dLength)
		}
	}
}

// finishLearnedRow takes the gradient for row d of a learned Ω back to its means
// and log variances. It returns the gradient for the row's log length scale.
func (o *Objective[T]) finishLearnedRow(y *Layer, d int, dOmega []T, invLength float64, terms *stripTerms) float64 {
	scale, precision, logPrecision := invLength, 1.0, 0.0
	if !o.Whitened {
		scale = 1
		precision = 1 / (invLength * invLength)
		logPrecision = 2 * float64(o.Params[y.length(d)])
	}

	gMean, gLogVar := o.row(o.grad, y.OmegaMean, d), o.row(o.grad, y.OmegaLogVar, d)
	mean, logVar := o.row(o.Params, y.OmegaMean, d), o.row(o.Params, y.OmegaLogVar, d)
	eps := o.row(o.Eps, y.Eps, d)
	squares, logVars, dScale := o.k.PerturbBackward(gMean, gLogVar, dOmega, mean, logVar, eps, T(scale), T(o.klOmega), T(precision))

	n := float64(o.Features)
	excess := precision*float64(squares) - n
	terms.kl += o.klOmega * (excess - float64(logVars) - n*logPrecision) / 2
	if o.Whitened {
		return -float64(dScale)
	}
	return o.klOmega * excess
}

func (o *Objective[T]) finishW(s strip, total *matrices[T], terms *stripTerms) {
	y := &o.Layers[s.layer]
	kl := T(o.klW)
	scale := o.featureScale(y)
	parts := o.Kernel.Map.Parts()
	for i := s.first * parts; i < s.end*parts; i++ {
		gMean, gLogVar := o.row(o.grad, y.WMean, i), o.row(o.grad, y.WLogVar, i)
		mean, logVar := o.row(o.Params, y.WMean, i), o.row(o.Params, y.WLogVar, i)
		dMean := o.padded(total.wMean, i)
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
		y := &o.Layers[s.layer]
		if !s.omega {
			o.grad[y.LogVariance] += T(o.terms[i].dTheta)
		} else if o.Shared {
			o.grad[y.LogLength.Start] += T(o.terms[i].dTheta)
		}
	}
	return loss
}
