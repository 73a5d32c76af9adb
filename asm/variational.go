package asm

func sample[T float](f, slope, mean, variance, eps []T) {
	for i := range f {
		sd := sqrtOf(variance[i])
		e := eps[i]
		f[i] = mean[i] + sd*e
		slope[i] = 0
		if sd > 0 {
			slope[i] = e / sd
		}
	}
}

func perturb[T float](dst, mean, logVar, eps []T, scale T) {
	for i := range dst {
		dst[i] = scale * (mean[i] + expOf(logVar[i]/2)*eps[i])
	}
}

func perturbBackward[T float](gMean, gLogVar, d, mean, logVar, eps []T, scale, kl, precision T) (squares, logVars, dScale T) {
	for i := range gMean {
		m := mean[i]
		g := scale * d[i]
		sd := expOf(logVar[i] / 2)
		noise := sd * eps[i]
		squares += m*m + sd*sd
		logVars += logVar[i]
		dScale += g * (m + noise)
		gMean[i] = g + kl*precision*m
		gLogVar[i] = (g*noise + kl*(precision*sd*sd-1)) / 2
	}
	return squares, logVars, dScale
}

func weights[T float](wMean, wVar, mean, logVar []T, scale T) {
	for i := range wMean {
		wMean[i] = scale * mean[i]
		wVar[i] = scale * scale * expOf(logVar[i])
	}
}

func weightsBackward[T float](gMean, gLogVar, dMean, dVar, mean, logVar []T, scale, kl T) (squares, logVars, dScale T) {
	for i := range gMean {
		m := mean[i]
		g := scale * dMean[i]
		variance := expOf(logVar[i])
		h := scale * scale * dVar[i] * variance
		squares += m*m + variance
		logVars += logVar[i]
		dScale += g*m + h
		gMean[i] = g + kl*m
		gLogVar[i] = (h + kl*(variance-1)) / 2
	}
	return squares, logVars, dScale
}
