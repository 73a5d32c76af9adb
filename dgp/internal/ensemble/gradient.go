package ensemble

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/arcgp/arcgp/dgp/internal/rff"
	"github.com/arcgp/arcgp/internal/data/scale"
)

func (e *Ensemble) exactPredictors() []*rff.Predictor[float64] {
	e.exactOnce.Do(func() { e.exact = predictors[float64](e.Members) })
	return e.exact
}

// checkGradient returns the number of rows, or what is wrong with the request.
func (e *Ensemble) checkGradient(x mat.Matrix, target int) (rows int, err error) {
	if e.Shares != nil {
		return 0, errors.New("gradients are for numeric targets, and this model predicts classes")
	}
	if target < 0 || target >= len(e.Targets) {
		return 0, fmt.Errorf("there is no target %d: the model has %d, counted from 0", target, len(e.Targets))
	}
	return e.check(x, nil)
}

// Gradient returns the gradients of a target's mean and latent variance with
// respect to each row of x.
func (e *Ensemble) Gradient(ctx context.Context, x mat.Matrix, target, threads int) (dMean, dVariance *mat.Dense, err error) {
	rows, err := e.checkGradient(x, target)
	if err != nil {
		return nil, nil, err
	}
	dMean, dVariance = mat.NewDense(rows, e.Inputs.Len(), nil), mat.NewDense(rows, e.Inputs.Len(), nil)
	n := &e.calibrated()[target]
	err = e.probeRows(ctx, e.exactPredictors(), x, everyInput, threads, func(i int, p *probe) {
		e.momentGradients(dMean.RawRowView(i), dVariance.RawRowView(i), p, target, n)
	})
	if err != nil {
		return nil, nil, err
	}
	return dMean, dVariance, nil
}

// momentGradients differentiates mean = unit·E[a] and variance = unit²·(E[b] − E[a]²),
// where a and b are a component's first two moments, or its exponential's.
func (e *Ensemble) momentGradients(dMean, dVariance []float64, p *probe, target int, n *noise) {
	mean, variance := p.at.At(target, 0)
	gMean, gVariance := p.g.At(target, 0)
	share := 1 / float64(len(mean))
	u := n.Unit
	unknown := e.unknownVariance(&p.row, target)
	unit := u
	dFar := 1.0 // the derivative of E[b] by the far variance
	if n.Log {
		unit = math.Exp(n.Centre) * n.factor
		dFar = 0
	}

	var first float64 // E[a]
	for c := range mean {
		a := mean[c]
		gMean[c] = share
		if n.Log {
			a, _ = logNormal(u, mean[c], variance[c])
			gMean[c], gVariance[c] = share*u*a, share*u*u*a/2
		}
		if raised, ok := p.raised(n, target, c, unknown); ok {
			a, gMean[c] = raised, 0
		}
		first += share * a
	}
	dFirst := p.inputGradient()

	widening := boundedExp(u * u * unknown)
	for c := range mean {
		gMean[c], gVariance[c] = 2*share*mean[c], share
		if n.Log {
			_, b := logNormal(u, mean[c], variance[c])
			b *= share * widening
			gMean[c], gVariance[c] = 2*u*b, 2*u*u*b
			dFar += u * u * b
		}
		if _, ok := p.raised(n, target, c, unknown); ok {
			gMean[c] = 0
		}
	}
	dSecond := p.inputGradient()

	for i, c := range p.row.Cells {
		sd, dSD := e.far(c, target)
		dLatent := dSecond[i] - 2*first*dFirst[i] + 2*dFar*sd*dSD
		addFinite(&dVariance[c.Input], dLatent*unit*unit)
		addFinite(&dMean[c.Input], dFirst[i]*unit)
	}
}

// addFinite adds v to a sum, which stays finite.
func addFinite(sum *float64, v float64) { *sum = scale.Finite(*sum + scale.Finite(v)) }

// raised returns the mean to which a floor raises component c, if it does. That mean
// follows only the component's spread, and slightly, so it counts as constant.
func (p *probe) raised(n *noise, target, c int, unknown float64) (mean float64, ok bool) {
	if !n.Floor || n.Log {
		return 0, false
	}
	means, spreads := p.at.At(target, 0)
	noise := float64(n.variance[c])
	if n.varying > 0 {
		logFactors, uncertainties := p.at.At(n.varying+target, 0)
		noise *= math.Exp(clamp(logFactors[c]+uncertainties[c]/2, leastLogFactor, mostLogFactor))
	}
	mean = n.floor + leastHeight*math.Sqrt(noise+spreads[c]+unknown)
	return mean, means[c] < mean
}
