// Package svi trains models by stochastic gradient steps on minibatches, as
// stochastic variational inference does.
//
// To fit one of arcgp's models, wrap the data with [InMemory] or [Stream] and,
// to depart from the model's defaults, fill in a [Config]. [OpenCheckpoint]
// lets a fit resume after an interruption, and [Data.Share] spreads it over
// several processes.
//
// To train a model of your own, implement [Objective], prepare the data with
// [Encode] and call [Train]. The trainer knows nothing of the model: it sees a
// vector of unconstrained parameters, and a loss with its gradient.
//
// Batches are cut from an endless run of shuffled epochs. The rows and the
// random seed of a step follow from the run's seed and the step's number, so a
// run gives the same bits on any number of threads, and after a resume.
package svi
