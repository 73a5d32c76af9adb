"""The log marginal likelihood of an ARD RBF GP and its gradient, by scikit-learn or GPyTorch."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable

import gpytorch as gp
import numpy as np
import torch
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import common

ROWS, INPUTS, NOISE = 3000, 9, 0.1

Evidence = Callable[[], tuple[float, common.Table]]


def scikit_learn(x: common.Table, y: common.Table) -> Evidence:
    """Return the evidence by Cholesky factorisation."""
    kernel = ConstantKernel() * RBF(np.full(INPUTS, math.sqrt(INPUTS))) + WhiteKernel(NOISE)
    model = GaussianProcessRegressor(kernel, optimizer=None).fit(x, y)
    return lambda: model.log_marginal_likelihood(kernel.theta, eval_gradient=True)


def gpytorch(x: common.Table, y: common.Table, *, cholesky: bool, dtype: torch.dtype) -> Evidence:
    """Return the evidence by Cholesky, or by conjugate gradients with GPyTorch's defaults."""
    inputs, targets = torch.tensor(x, dtype=dtype), torch.tensor(y, dtype=dtype)
    logs = gp.constraints.Positive(transform=torch.exp, inv_transform=torch.log)
    rbf = gp.kernels.RBFKernel(ard_num_dims=INPUTS, lengthscale_constraint=logs)
    kernel = gp.kernels.ScaleKernel(rbf, outputscale_constraint=logs).to(dtype)
    likelihood = gp.likelihoods.GaussianLikelihood(noise_constraint=logs).to(dtype)
    kernel.outputscale, rbf.lengthscale, likelihood.noise = 1.0, math.sqrt(INPUTS), NOISE
    params = [kernel.raw_outputscale, rbf.raw_lengthscale, likelihood.raw_noise]

    def evidence() -> tuple[float, common.Table]:
        with gp.settings.max_cholesky_size(ROWS if cholesky else 0), gp.settings.debug(False):
            prior = gp.distributions.MultivariateNormal(0 * targets, kernel(inputs))
            value = likelihood(prior).log_prob(targets)
            parts = torch.autograd.grad(value, params)
        return value.item(), torch.cat([p.flatten() for p in parts]).double().numpy()

    return evidence


def print_errors(estimate: Evidence, exact: Evidence, draws: int = 10) -> None:
    """Print the root mean square errors of the value and of the gradient's norm."""
    value, gradient = exact()
    errors = [
        (v - value, np.linalg.norm(g - gradient)) for v, g in (estimate() for _ in range(draws))
    ]
    in_value, in_gradient = np.sqrt(np.mean(np.square(np.array(errors)), axis=0))
    print(f"value-error {in_value:.3g} gradient-error {in_gradient:.3g}")


def main() -> None:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("solver", choices=["sklearn", "cholesky", "cg"], help="the last two: GPyTorch")
    p.add_argument("--float32", action="store_true", help="GPyTorch in single precision")
    p.add_argument("--errors", action="store_true", help="compare with Cholesky; do not time")
    args = p.parse_args()
    common.limit_cpus(1)
    torch.set_num_threads(1)
    torch.manual_seed(0)

    rng = np.random.default_rng(0)
    x = rng.standard_normal((ROWS, INPUTS))
    y = np.sin(x[:, 0]) + 0.3 * rng.standard_normal(ROWS)
    if args.solver == "sklearn":
        evidence = scikit_learn(x, y)
    else:
        dtype = torch.float32 if args.float32 else torch.float64
        evidence = gpytorch(x, y, cholesky=args.solver == "cholesky", dtype=dtype)
    if args.errors:
        print_errors(evidence, gpytorch(x, y, cholesky=True, dtype=torch.float64))
    else:
        common.serve(evidence)


if __name__ == "__main__":
    main()
