package gp

import (
	"cmp"

	"github.com/arcgp/arcgp/internal/model/lik"
)

// A Likelihood says how targets arise from the latent function. Models learn
// its parameters. Likelihoods can be compared with ==. The zero Likelihood
// stands for regression with the model's default noise, which in this package is
// Gaussian.
//
// With Probit, Logit and Softmax the target is one column of class indices
// 0, 1, ..., K−1.
type Likelihood struct {
	family *lik.Family // nil in the zero Likelihood
}

// Gaussian returns the likelihood of normal noise with one variance.
func Gaussian() Likelihood { return Likelihood{lik.Gaussian} }

// StudentT returns the likelihood of heavy-tailed noise, which outliers sway little.
func StudentT() Likelihood { return Likelihood{lik.StudentT} }

// Heteroscedastic returns the likelihood of normal noise whose variance
// depends on the inputs. It is for deep GPs.
func Heteroscedastic() Likelihood { return Likelihood{lik.Heteroscedastic} }

// Poisson returns the likelihood of counts whose variance is their mean. The latent
// function is the log of that mean.
func Poisson() Likelihood { return Likelihood{lik.Poisson} }

// NegativeBinomial returns the likelihood of counts that vary more than Poisson's: with
// a mean μ their variance is μ + φμ², and models learn φ.
func NegativeBinomial() Likelihood { return Likelihood{lik.NegativeBinomial} }

// Probit returns the likelihood for two classes with P(class 1) = Φ(f).
func Probit() Likelihood { return Likelihood{lik.Probit} }

// Logit returns the likelihood for two classes with P(class 1) = 1/(1 + exp(−f)).
func Logit() Likelihood { return Likelihood{lik.Logit} }

// Softmax returns the likelihood for any number of classes, with one latent
// function each and P(class k) proportional to exp(f_k).
func Softmax() Likelihood { return Likelihood{lik.Softmax} }

// ParseLikelihood is the inverse of [Likelihood.String]. The names are
// gaussian, student-t, heteroscedastic, poisson, negative-binomial, probit, logit and
// softmax. The empty string gives the zero Likelihood.
func ParseLikelihood(name string) (Likelihood, error) {
	if name == "" {
		return Likelihood{}, nil
	}
	family, err := lik.Parse(name)
	return Likelihood{family}, err
}

// String returns the likelihood's name, which is empty for the zero Likelihood.
func (l Likelihood) String() string {
	if l.family == nil {
		return ""
	}
	return l.family.String()
}

// Classifies reports whether the likelihood's targets are classes.
func (l Likelihood) Classifies() bool { return l.orGaussian().Classifies() }

func (l Likelihood) orGaussian() *lik.Family { return cmp.Or(l.family, lik.Gaussian) }
