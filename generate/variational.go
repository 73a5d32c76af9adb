package main

// The results of the backward routines.
const (
	sumSquares = iota
	sumLogVars
	sumDScale
)

func (t looper) variational() {
	t.elementwise("Sample", "(f, slope, mean, variance, eps []T)", func(l *loop) {
		sd := l.root(l.load("variance"))
		eps := l.load("eps")
		l.store("f", l.plusProduct(l.load("mean"), sd, eps))
		l.store("slope", l.choose(sd, greater, l.number(0), l.over(eps, sd), nil))
	})
	t.elementwise("Perturb", "(dst, mean, logVar, eps []T, scale T)", func(l *loop) {
		sd := l.exp(l.times(l.load("logVar"), l.number(0.5)))
		l.store("dst", l.times(l.plusProduct(l.load("mean"), sd, l.load("eps")), l.scalar("scale")))
	})
	t.elementwise("Weights", "(wMean, wVar, mean, logVar []T, scale T)", func(l *loop) {
		variance := l.exp(l.load("logVar"))
		scale := l.scalar("scale")
		l.store("wMean", l.times(l.load("mean"), scale))
		l.store("wVar", l.times(l.times(variance, scale), scale))
	})
	const results = " (squares, logVars, dScale T)"
	t.elementwise("PerturbBackward", "(gMean, gLogVar, d, mean, logVar, eps []T, scale, kl, precision T)"+results, func(l *loop) {
		sd := l.exp(l.times(l.load("logVar"), l.number(0.5)))
		g := l.times(l.load("d"), l.scalar("scale"))
		h := l.times(l.times(g, sd), l.load("eps"))
		l.divergence(g, h, l.times(sd, sd), func(x value) value { return l.times(x, l.scalar("precision")) })
	})
	t.elementwise("WeightsBackward", "(gMean, gLogVar, dMean, dVar, mean, logVar []T, scale, kl T)"+results, func(l *loop) {
		variance := l.exp(l.load("logVar"))
		scale := l.scalar("scale")
		g := l.times(l.load("dMean"), scale)
		h := l.times(l.times(l.times(l.load("dVar"), scale), scale), variance)
		l.divergence(g, h, variance, func(x value) value { return x })
	})
}

// divergence ends a backward routine. It adds the KL term's share to g and h,
// the data's gradients for the mean and for the log standard deviation, which
// it overwrites. The function whiten multiplies by the prior's precision.
func (l *loop) divergence(g, h, variance value, whiten func(value) value) {
	mean := l.load("mean")
	l.accumulate(sumLogVars, l.load("logVar"))
	l.accumulate(sumDScale, l.plusProduct(l.copy(h), g, mean))
	l.accumulate(sumSquares, l.plusProduct(l.copy(variance), mean, mean))
	l.store("gMean", l.plusProduct(g, whiten(mean), l.scalar("kl")))
	h = l.plusProduct(h, l.minus(whiten(variance), l.number(1)), l.scalar("kl"))
	l.store("gLogVar", l.times(h, l.number(0.5)))
}
