package lik

// Probit has two classes, with p(y | f) = Φ(y·f).
var Probit = &Family{
	name:       "probit",
	Targets:    TwoClasses,
	LogConcave: true,
	Analytic:   true,
	new:        func(v values) Likelihood { return &probit{parameterless{v}} },
}

type probit struct{ parameterless }

func (*probit) Derivatives(y, f float64) (value, d1, d2, d3 float64) {
	logCDF, ratio, gap := normalTail(y * f)
	return logCDF, y * ratio, -ratio * gap, y * ratio * (gap*(gap+ratio) - 1)
}

func (*probit) Tilted(y, mean, variance float64) (logZ, d1, d2 float64) {
	logZ, d1, d2 = tiltedProbit(y*mean, 1+variance)
	return logZ, y * d1, d2
}

func (l *probit) LogPredictive(y, mean, variance float64) float64 {
	logZ, _, _ := l.Tilted(y, mean, variance)
	return logZ
}
