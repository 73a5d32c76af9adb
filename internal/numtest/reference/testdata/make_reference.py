"""Generate arcgp's reference values. README.md defines every field and formula.

Usage: python make_reference.py --seed 1 --sizes standard --out DIR

Every value is computed in two ways. A disagreement beyond the stated limit is an error.
"""

# The peers' arrays and tensors pass through here alike, untyped.
# ruff: noqa: ANN401

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import gpytorch
import numpy as np
import sympy
import torch
from linear_operator import to_linear_operator
from numpy.polynomial import Polynomial
from numpy.typing import NDArray
from scipy import integrate, linalg, optimize, special, stats
from scipy.sparse.linalg import cg
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process import kernels as sk
from torch import Tensor

Array: TypeAlias = NDArray[Any]
Params: TypeAlias = dict[str, Any]  # arrays or tensors; logarithms of positive quantities
Fields: TypeAlias = dict[str, Any]
Rng: TypeAlias = np.random.Generator

LOG_2PI = math.log(2 * math.pi)
HERMITE_NODES = 100
MATERN_NU = {"matern12": 0.5, "matern32": 1.5, "matern52": 2.5}
LIBRARIES = ("numpy", "scipy", "sympy", "scikit-learn", "torch", "gpytorch", "linear_operator")


@dataclass(frozen=True)
class Sizes:
    rows: int
    dims: int
    test_rows: int
    inducing: int
    frequencies: int
    truth_rows: int
    deep_rows: int
    deep_total: int
    deep_inputs: int
    deep_hidden: int
    deep_features: int
    classes: int


SIZES = {
    "standard": Sizes(20, 2, 4, 5, 4, 8, 5, 50, 3, 2, 8, 3),
    "alternative": Sizes(37, 3, 5, 7, 6, 7, 7, 83, 2, 3, 11, 4),
}


# ---------------------------------------------------------------- bookkeeping


def plain(value: Any) -> Any:
    """Convert arrays and tensors to JSON values with 14 significant digits."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (Tensor, np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return float(f"{value:.14g}") + 0.0 if isinstance(value, float) else value


def residual(got: Any, want: Any) -> float:
    """Largest |got - want| / (1 + |want|) over the fields of got."""
    if isinstance(got, dict):
        return float(np.max([residual(item, want[key]) for key, item in got.items()]))
    got, want = (np.asarray(v.tolist() if isinstance(v, Tensor) else v) for v in (got, want))
    if got.size != want.size:
        raise ValueError(f"shapes differ: {got.shape} and {want.shape}")
    return float(np.max(np.abs(got.ravel() - want.ravel()) / (1 + np.abs(want.ravel()))))


@dataclass
class Case:
    name: str
    computed_by: str
    tolerance: float
    inputs: Fields
    params: Params
    expected: Fields
    checks: dict[str, float] = field(default_factory=dict)

    def check(self, how: str, other: Fields, limit: float | None = None) -> None:
        """Record how far a second computation lies from the expected values."""
        self.record(how, residual(other, self.expected), limit)

    def record(self, how: str, error: float, limit: float | None = None) -> None:
        if not error <= (self.tolerance if limit is None else limit):
            raise AssertionError(f"{self.name}: {how} differs by {error:.2e}")
        self.checks[how] = float(f"{error:.1e}")


def tensors(params: Params) -> Params:
    return {key: torch.tensor(np.asarray(value)) for key, value in params.items()}


def autograd(objective: Callable[[Params], Tensor], params: Params) -> Params:
    leaves = {key: value.requires_grad_() for key, value in tensors(params).items()}
    grads = torch.autograd.grad(objective(leaves), list(leaves.values()), materialize_grads=True)
    return dict(zip(leaves, grads, strict=True))


def numeric_gradient(
    objective: Callable[[Params], Any], params: Params, complex_step: bool = False
) -> Params:
    """Differentiate by a complex step, or else by a five-point central difference."""

    def shifted(key: str, index: tuple[int, ...], step: complex) -> Any:
        value = np.array(params[key], dtype=type(step))
        value[index] += step
        return objective({**params, key: value})

    grads = {key: np.zeros(np.shape(value)) for key, value in params.items()}
    for key, grad in grads.items():
        for index in np.ndindex(grad.shape):
            at = partial(shifted, key, index)
            if complex_step:
                grad[index] = np.imag(at(1e-30j)) / 1e-30
            else:
                h = 5e-4
                grad[index] = (8 * (at(h) - at(-h)) - at(2 * h) + at(-2 * h)) / (12 * h)
    return grads


def normal(rng: Rng, *shape: int, mean: float = 0.0, sd: float = 1.0) -> Array:
    return np.round(rng.normal(mean, sd, shape), 3)


def points(rng: Rng, rows: int, dims: int) -> Array:
    return np.round(rng.uniform(-2, 2, (rows, dims)), 3)


def spread_points(rng: Rng, rows: int, dims: int) -> Array:
    """Points at least 0.7 apart, so that their kernel matrix needs no jitter."""
    while True:
        z = points(rng, rows, dims)
        if (np.linalg.norm(z[:, None] - z, axis=-1) + np.eye(rows)).min() > 0.7:
            return z


def lower_factor(rng: Rng, size: int, scale: float) -> Array:
    diagonal = np.diag(rng.uniform(0.7, 1.3, size))
    return np.round(scale * (np.tril(rng.normal(0, 0.3, (size, size)), -1) + diagonal), 3)


def problem(rng: Rng, rows: int, dims: int, test_rows: int, likelihood: str) -> Fields:
    x = points(rng, rows, dims)
    f = np.sin(1.5 * x[:, 0]) + 0.4 * x[:, -1]
    y = np.round(f + rng.normal(0, 0.25, rows), 3)
    if likelihood in ("probit", "logit"):
        y = np.where(f + rng.normal(0, 0.6, rows) > 0, 1.0, -1.0)
    if likelihood == "student_t":
        y[:2] = np.round(y[:2] + np.array([4.0, -3.5]), 3)
    return {"likelihood": likelihood, "x": x, "y": y, "x_test": points(rng, test_rows, dims)}


# ---------------------------------------------------------------- kernels and likelihoods


def draw_params(rng: Rng, kernel: str, dims: int, likelihood: str = "") -> Params:
    params = {"log_variance": normal(rng, mean=0.4, sd=0.2)}
    if kernel != "linear":
        params["log_lengthscales"] = normal(rng, dims, mean=0.1, sd=0.2)
    if kernel == "periodic":
        params["log_period"] = normal(rng, mean=0.8, sd=0.2)
    if likelihood == "gaussian":
        params["log_noise"] = normal(rng, mean=-2.3, sd=0.2)
    if likelihood == "student_t":
        params["log_scale2"] = normal(rng, mean=-1.0, sd=0.1)
        params["log_nu"] = normal(rng, mean=1.4, sd=0.1)
    return params


def safe_sqrt(x: Tensor) -> Tensor:
    """Square root whose derivative at zero is zero."""
    return torch.where(x > 0, torch.where(x > 0, x, 1.0).sqrt(), 0.0)


def gram(kernel: str, p: Params, a: Tensor, b: Tensor) -> Tensor:
    variance = p["log_variance"].exp()
    if kernel == "linear":
        return variance * a @ b.T
    scales = p["log_lengthscales"].exp()
    if kernel == "periodic":
        sine = torch.sin(math.pi * (a[:, None] - b) / p["log_period"].exp())
        return variance * torch.exp(-2 * ((sine / scales) ** 2).sum(-1))
    a, b = a / scales, b / scales
    if kernel.startswith("arccos"):
        return variance * arc_cosine(int(kernel[-1]), a, b)
    r2 = ((a[:, None] - b) ** 2).sum(-1)
    if kernel == "rbf":
        return variance * torch.exp(-r2 / 2)
    t = math.sqrt(2 * MATERN_NU[kernel]) * safe_sqrt(r2)
    polynomial = {"matern12": 1.0, "matern32": 1 + t, "matern52": 1 + t + t * t / 3}[kernel]
    return variance * polynomial * torch.exp(-t)


def arc_cosine(order: int, a: Tensor, b: Tensor) -> Tensor:
    norm_a, norm_b = a.norm(dim=1, keepdim=True), b.norm(dim=1, keepdim=True)
    u, v = (a / norm_a)[:, None], b / norm_b
    t = 2 * torch.atan2(safe_sqrt(((u - v) ** 2).sum(-1)), safe_sqrt(((u + v) ** 2).sum(-1)))
    rest, sin, cos = math.pi - t, t.sin(), t.cos()
    j = (rest, sin + rest * cos, 3 * sin * cos + rest * (1 + 2 * cos**2))[order]
    return (norm_a * norm_b.T) ** order * j / math.pi


def gram_np(kernel: str, params: Params, a: Array, b: Array) -> Array:
    return gram(kernel, tensors(params), torch.tensor(a), torch.tensor(b)).numpy()


def sklearn_kernel(kernel: str, params: Params) -> sk.Kernel:
    scale = sk.ConstantKernel(math.exp(params["log_variance"]))
    if kernel == "linear":
        return scale * sk.DotProduct(0.0, "fixed")
    lengths = np.exp(params["log_lengthscales"])
    if kernel == "periodic":
        return scale * sk.ExpSineSquared(lengths.item(), math.exp(params["log_period"]))
    return scale * (
        sk.RBF(lengths) if kernel == "rbf" else sk.Matern(lengths, nu=MATERN_NU[kernel])
    )


def split_like(params: Params, flat: Array) -> Params:
    ends = np.cumsum([np.size(value) for value in params.values()])
    parts = zip(params.items(), np.split(flat, ends[:-1]), strict=True)
    return {key: part.reshape(np.shape(value)) for (key, value), part in parts}


def log_density(likelihood: str, p: Params, y: Tensor, f: Tensor) -> Tensor:
    if likelihood == "probit":
        return torch.special.log_ndtr(y * f)
    if likelihood == "logit":
        return torch.nn.functional.logsigmoid(y * f)
    if likelihood == "gaussian":
        return -(LOG_2PI + p["log_noise"] + (y - f) ** 2 / p["log_noise"].exp()) / 2
    return torch.distributions.StudentT(p["log_nu"].exp(), f, (p["log_scale2"] / 2).exp()).log_prob(
        y
    )


def log_density_np(likelihood: str, p: Params, y: Any, f: Any) -> Any:
    if likelihood == "student_t":
        return stats.t.logpdf(y, np.exp(p["log_nu"]), f, np.exp(p["log_scale2"] / 2))
    if likelihood == "gaussian":
        return stats.norm.logpdf(y, f, np.exp(p["log_noise"] / 2))
    return special.log_ndtr(y * f) if likelihood == "probit" else special.log_expit(y * f)


def hermite(count: int = HERMITE_NODES) -> tuple[Array, Array]:
    """Nodes and weights for expectations under N(0, 1)."""
    nodes, weights = special.roots_hermitenorm(count)
    return nodes, weights / weights.sum()


def expect(fn: Callable[[Array], Array], mean: Array, var: Array) -> Array:
    """E[fn(f)] for independent Gaussians, by adaptive quadrature."""
    return integrate.quad_vec(
        lambda z: fn(mean + np.sqrt(var) * z) * stats.norm.pdf(z),
        -10,
        10,
        epsabs=1e-12,
        epsrel=1e-12,
    )[0]


def kernel_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    for kernel in ("rbf", *MATERN_NU, "periodic", "linear", "arccos0", "arccos1", "arccos2"):
        dims = 1 if kernel == "periodic" else 3
        a = points(rng, sizes.test_rows + 1, dims)
        b = np.vstack([a[0], 2 * a[1], -a[2], points(rng, 2, dims)])  # equal, parallel, opposite
        params, inputs = draw_params(rng, kernel, dims), {"kernel": kernel, "x": a, "x2": b}
        formula = {"k": gram_np(kernel, params, a, b)}
        if kernel.startswith("arccos"):
            case = Case(kernel, "closed form", 1e-10, inputs, params, formula)
            check_arc_cosine(case, int(kernel[-1]), rng)
        else:
            expected = {"k": sklearn_kernel(kernel, params)(a, b)}
            case = Case(kernel, "scikit-learn", 1e-10, inputs, params, expected)
            case.check("closed form", formula)
        yield case


def check_arc_cosine(case: Case, order: int, rng: Rng) -> None:
    variance, scales = np.exp(case.params["log_variance"]), np.exp(case.params["log_lengthscales"])
    a, b = case.inputs["x"] / scales, case.inputs["x2"] / scales
    t = sympy.Symbol("t")
    j = (sympy.pi - t) / sympy.sin(t)
    for _ in range(order):
        j = sympy.diff(j, t) / sympy.sin(t)
    j = sympy.expand((-1) ** order * sympy.sin(t) ** (2 * order + 1) * j)
    wide_a, wide_b = a.astype(np.longdouble), b.astype(np.longdouble)
    sine = np.linalg.norm(np.cross(wide_a[:, None], wide_b), axis=-1)
    angle = np.arctan2(sine, wide_a @ wide_b.T).astype(float)
    norms = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
    symbolic = variance * norms**order * sympy.lambdify(t, j)(angle) / math.pi
    case.check("equations 1-2, differentiated symbolically", {"k": symbolic})

    omega = rng.standard_normal((a.shape[1], 2_000_000))
    left, right = ((x @ omega > 0) * (x @ omega) ** order for x in (a, b))
    estimate = 2 * variance * left @ right.T / omega.shape[1]
    case.check("equation 3, 2e6 Monte Carlo draws", {"k": estimate}, 3e-2)


# ---------------------------------------------------------------- exact regression and CG


def exact_formula(inputs: Fields, p: Params) -> Fields:
    x, y, x_test = (torch.tensor(inputs[key]) for key in ("x", "y", "x_test"))
    k = partial(gram, inputs["kernel"], p)
    noisy = k(x, x) + p["log_noise"].exp() * torch.eye(len(y))
    gain = torch.linalg.solve(noisy, k(x, x_test)).T
    cov = k(x_test, x_test) - gain @ k(x, x_test)
    value = -(y @ torch.linalg.solve(noisy, y) + noisy.logdet() + len(y) * LOG_2PI) / 2
    return {"log_marginal": value, "test_mean": gain @ y, "test_var": cov.diag(), "test_cov": cov}


def exact_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    for kernel in ("rbf", *MATERN_NU, "periodic", "linear", "arccos0", "arccos1", "arccos2"):
        yield exact_case(rng, sizes, kernel)


def exact_case(rng: Rng, sizes: Sizes, kernel: str) -> Case:
    dims = 1 if kernel == "periodic" else sizes.dims
    inputs = {"kernel": kernel, **problem(rng, sizes.rows, dims, sizes.test_rows, "gaussian")}
    params = draw_params(rng, kernel, dims, "gaussian")
    formula = exact_formula(inputs, tensors(params))
    formula["gradient"] = autograd(lambda p: exact_formula(inputs, p)["log_marginal"], params)
    if kernel.startswith("arccos"):
        case = Case(kernel, "formula, PyTorch autograd", 1e-8, inputs, params, formula)
        gradient = numeric_gradient(
            lambda p: sklearn_precomputed(inputs, p)["log_marginal"], params
        )
        other = {**sklearn_precomputed(inputs, params), "gradient": gradient}
        case.check("scikit-learn on this kernel, finite differences", other)
        return case
    base, noise = sklearn_kernel(kernel, params), math.exp(params["log_noise"])
    joint = GaussianProcessRegressor(base + sk.WhiteKernel(noise), alpha=0.0, optimizer=None)
    joint.fit(inputs["x"], inputs["y"])
    _, flat = joint.log_marginal_likelihood(joint.kernel_.theta, eval_gradient=True)
    expected = {**sklearn_regression(base, noise, inputs), "gradient": split_like(params, flat)}
    case = Case(kernel, "scikit-learn", 1e-9, inputs, params, expected)
    case.check("formula, PyTorch autograd", formula)
    return case


def sklearn_regression(kernel: sk.Kernel, noise: float | Array, inputs: Fields) -> Fields:
    model = GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(
        inputs["x"], inputs["y"]
    )
    mean, cov = model.predict(inputs["x_test"], return_cov=True)
    value = model.log_marginal_likelihood_value_
    return {"log_marginal": value, "test_mean": mean, "test_var": np.diag(cov), "test_cov": cov}


def sklearn_precomputed(inputs: Fields, params: Params) -> Fields:
    """Run scikit-learn on a kernel that it lacks, by passing row numbers as inputs."""
    both, n = np.vstack([inputs["x"], inputs["x_test"]]), len(inputs["y"])
    k = gram_np(inputs["kernel"], params, both, both)
    lookup = sk.PairwiseKernel(metric=lambda i, j, gamma: k[int(i[0]), int(j[0])])
    rows = np.arange(len(both), dtype=float)[:, None]
    indexed = {"x": rows[:n], "y": inputs["y"], "x_test": rows[n:]}
    return sklearn_regression(lookup, math.exp(params["log_noise"]), indexed)


def cg_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    n, rank, steps = sizes.rows + 10, sizes.inducing, 4
    data = problem(rng, n, sizes.dims, 1, "gaussian")
    x, y, probes = data["x"], data["y"], rng.choice([-1, 1], (4, n))
    params = draw_params(rng, "rbf", sizes.dims, "gaussian")
    k, noise = sklearn_kernel("rbf", params)(x), math.exp(params["log_noise"])
    a = k + noise * np.eye(n)
    factor, order = to_linear_operator(torch.tensor(k)).pivoted_cholesky(rank, 0.0, True)
    pivots = order[:rank].numpy()
    precond = (factor @ factor.T).numpy() + noise * np.eye(n)

    def scipy_iterates(inverse: Array) -> list[Array]:
        seen: list[Array] = []
        cg(a, y, rtol=0.0, maxiter=steps, M=inverse, callback=lambda v: seen.append(v.copy()))
        return seen

    def krylov_iterates(inverse: Array) -> list[Array]:
        powers = [np.linalg.matrix_power(inverse @ a, i) @ inverse @ y for i in range(steps)]
        bases = [np.linalg.qr(np.array(powers[: i + 1]).T)[0] for i in range(steps)]
        return [q @ np.linalg.solve(q.T @ a @ q, q.T @ y) for q in bases]

    expected = {
        "solution": linalg.solve(a, y, assume_a="pos"),
        "log_det": np.linalg.slogdet(a)[1],
        "iterates": scipy_iterates(np.eye(n)),
        "pivots": pivots,
        "preconditioner_log_det": np.linalg.slogdet(precond)[1],
        "preconditioned_iterates": scipy_iterates(np.linalg.inv(precond)),
        "trace": np.trace(np.linalg.solve(a, k)),
        "probe_log_det": np.mean([z @ linalg.logm(a) @ z for z in probes]),
        "probe_trace": np.mean([z @ np.linalg.solve(a, k @ z) for z in probes]),
    }
    inputs = {"kernel": "rbf", "x": x, "y": y, "rank": rank, "probes": probes}
    case = Case("rbf", "SciPy, linear_operator", 1e-8, inputs, params, expected)
    values, vectors = np.linalg.eigh(a)
    weights = np.mean((probes @ vectors) ** 2, axis=0)
    greedy = linalg.lapack.dpstrf(k, lower=1)[1][:rank] - 1
    nystrom = k[:, greedy] @ np.linalg.solve(k[np.ix_(greedy, greedy)], k[greedy]) + noise * np.eye(
        n
    )
    other = {
        "solution": vectors @ (vectors.T @ y / values),
        "log_det": np.log(values).sum(),
        "iterates": krylov_iterates(np.eye(n)),
        "pivots": greedy,
        "preconditioner_log_det": np.linalg.slogdet(nystrom)[1],
        "preconditioned_iterates": krylov_iterates(np.linalg.inv(nystrom)),
        "trace": np.sum(1 - noise / values),
        "probe_log_det": weights @ np.log(values),
        "probe_trace": weights @ (1 - noise / values),
    }
    case.check("eigendecomposition, Krylov projection, LAPACK pivots", other)
    yield case


# ---------------------------------------------------------------- Laplace, EP, dense VI


def site_posterior(inputs: Fields, params: Params, precision: Array, alpha: Array) -> Fields:
    """Marginals of the Gaussian with mean K alpha and covariance (K^-1 + diag(precision))^-1."""
    x, n = inputs["x"], len(alpha)
    both = np.vstack([x, inputs["x_test"]])
    k = gram_np(inputs["kernel"], params, both, both)
    middle = np.linalg.solve(np.eye(n) + precision[:, None] * k[:n, :n], np.diag(precision))
    mean, var = k[:, :n] @ alpha, np.diag(k - k[:, :n] @ middle @ k[:n])
    out = {"mean": mean[:n], "var": var[:n], "test_mean": mean[n:], "test_var": var[n:]}
    if inputs["likelihood"] == "probit":
        out["test_prob"] = special.ndtr(mean[n:] / np.sqrt(1 + var[n:]))
    if inputs["likelihood"] == "logit":
        nodes, weights = hermite()
        out["test_prob"] = special.expit(mean[n:, None] + np.sqrt(var[n:, None]) * nodes) @ weights
    return out


def slopes(likelihood: str, p: Params, y: Tensor, f: Tensor) -> tuple[Tensor, Tensor]:
    """First derivative and negated second derivative of log p(y | f)."""
    f = f if f.requires_grad else f.clone().requires_grad_()
    (first,) = torch.autograd.grad(log_density(likelihood, p, y, f).sum(), f, create_graph=True)
    (second,) = torch.autograd.grad(first.sum(), f, create_graph=True)
    return first, -second


def laplace_mode(inputs: Fields, params: Params, start: Array) -> Array:
    """Maximise the log posterior over whitened values by BFGS, from f = start."""
    root = np.linalg.cholesky(gram_np(inputs["kernel"], params, inputs["x"], inputs["x"]))
    p, y = tensors(params), torch.tensor(inputs["y"])

    def loss(v: Array) -> tuple[float, Array]:
        first = slopes(inputs["likelihood"], p, y, torch.tensor(root @ v))[0].detach().numpy()
        fit = log_density_np(inputs["likelihood"], params, inputs["y"], root @ v).sum()
        return v @ v / 2 - fit, v - root.T @ first

    found = optimize.minimize(loss, np.linalg.solve(root, start), jac=True, options={"gtol": 1e-9})
    return root @ found.x


def laplace(inputs: Fields, p: Params, near_mode: Array) -> Fields:
    """Newton steps from near the mode; autograd through them gives the implicit gradient too."""
    x, y, f = torch.tensor(inputs["x"]), torch.tensor(inputs["y"]), torch.tensor(near_mode)
    k, eye = gram(inputs["kernel"], p, x, x), torch.eye(len(y))
    for _ in range(4):
        first, w = slopes(inputs["likelihood"], p, y, f)
        alpha = torch.linalg.solve(eye + w[:, None] * k, w * f + first)
        f = k @ alpha
    w = slopes(inputs["likelihood"], p, y, f)[1]
    fit = log_density(inputs["likelihood"], p, y, f).sum() - alpha @ f / 2
    full, clipped = (fit - (eye + k * v).logdet() / 2 for v in (w, w.clamp(min=0)))
    return {"log_marginal": full, "clipped": clipped, "alpha": alpha.detach(), "w": w.detach()}


def laplace_values(inputs: Fields, params: Params, mode: Array) -> Fields:
    fit = laplace(inputs, tensors(params), mode)
    posterior = site_posterior(inputs, params, fit["w"].numpy(), fit["alpha"].numpy())
    values = {"log_marginal": fit["log_marginal"].item(), "w": fit["w"], **posterior}
    if inputs["likelihood"] == "student_t":
        values["log_marginal_clipped_w"] = fit["clipped"]
    return values


def latent_problem(rng: Rng, sizes: Sizes, likelihood: str) -> tuple[Fields, Params]:
    inputs = {"kernel": "rbf", **problem(rng, sizes.rows, sizes.dims, sizes.test_rows, likelihood)}
    return inputs, draw_params(rng, "rbf", sizes.dims, likelihood)


def laplace_case(inputs: Fields, params: Params) -> Case:
    likelihood = inputs["likelihood"]
    mode = laplace_mode(inputs, params, 0 * inputs["y"])
    expected = laplace_values(inputs, params, mode)
    expected["gradient"] = autograd(lambda p: laplace(inputs, p, mode)["log_marginal"], params)
    case = Case(f"laplace_{likelihood}", "Newton, PyTorch autograd", 1e-6, inputs, params, expected)
    case.check("BFGS mode", {"mean": mode})
    gradient = numeric_gradient(
        lambda p: laplace(inputs, tensors(p), mode)["log_marginal"].item(), params
    )
    case.check("finite differences", {"gradient": gradient})
    if likelihood == "logit":
        model = GaussianProcessClassifier(sklearn_kernel("rbf", params), optimizer=None)
        model.fit(inputs["x"], inputs["y"])
        value, flat = model.log_marginal_likelihood(model.kernel_.theta, eval_gradient=True)
        other = {"log_marginal": value, "gradient": split_like(params, flat)}
        other["mean"], other["var"] = model.latent_mean_and_variance(inputs["x"])
        other["test_mean"], other["test_var"] = model.latent_mean_and_variance(inputs["x_test"])
        case.check("scikit-learn", other)
    return case


def single_mode(rng: Rng, inputs: Fields, params: Params) -> bool:
    """Whether starts at zero, at the smoothed targets and at prior draws all reach one mode."""
    k = gram_np(inputs["kernel"], params, inputs["x"], inputs["x"])
    smooth = k @ np.linalg.solve(k + 1e-3 * np.eye(len(k)), inputs["y"])
    starts = [0 * smooth, smooth, *rng.multivariate_normal(0 * smooth, k, 6)]
    return bool(
        np.ptp([laplace_mode(inputs, params, start) for start in starts], axis=0).max() < 1e-4
    )


def ep_sequential(inputs: Fields, params: Params) -> Fields:
    """Probit EP as in Rasmussen and Williams (2006), algorithm 3.5."""
    k, y = gram_np(inputs["kernel"], params, inputs["x"], inputs["x"]), inputs["y"]
    tau, nu, cov = np.zeros(len(y)), np.zeros(len(y)), k.copy()
    cavity_tau, cavity_nu, log_z = np.zeros((3, len(y)))
    for _ in range(60):
        for i in range(len(y)):
            cavity_tau[i], cavity_nu[i] = 1 / cov[i, i] - tau[i], cov[i] @ nu / cov[i, i] - nu[i]
            m, v = cavity_nu[i] / cavity_tau[i], 1 / cavity_tau[i]
            z = y[i] * m / math.sqrt(1 + v)
            log_z[i] = special.log_ndtr(z)
            ratio = math.exp(-(z * z + LOG_2PI) / 2 - log_z[i])
            new_m = m + y[i] * v * ratio / math.sqrt(1 + v)
            new_v = v - v * v * ratio * (z + ratio) / (1 + v)
            change = 1 / new_v - cavity_tau[i] - tau[i]
            tau[i], nu[i] = tau[i] + change, new_m / new_v - cavity_nu[i]
            cov -= np.outer(cov[i], cov[i]) * change / (1 + change * cov[i, i])
        cov = np.linalg.solve(np.eye(len(y)) + k * tau, k)
    sites = (tau * cavity_nu**2 / cavity_tau - 2 * cavity_nu * nu - nu**2) / (cavity_tau + tau)
    log_det = np.linalg.slogdet(np.eye(len(y)) + k * tau)[1]
    value = log_z.sum() + (np.sum(np.log1p(tau / cavity_tau) + sites) - log_det + nu @ cov @ nu) / 2
    posterior = site_posterior(inputs, params, tau, nu - tau * (cov @ nu))
    return {"log_marginal": value, "site_tau": tau, "site_nu": nu, **posterior}


def ep_parallel(inputs: Fields, params: Params) -> Fields:
    """Damped parallel EP with tilted moments by quadrature, scored as a pseudo-regression."""
    k, y = gram_np(inputs["kernel"], params, inputs["x"], inputs["x"]), inputs["y"]
    tau, nu, (nodes, weights) = np.zeros(len(y)), np.zeros(len(y)), hermite(300)
    for _ in range(300):
        cov = np.linalg.solve(np.eye(len(y)) + k * tau, k)
        v = 1 / (1 / np.diag(cov) - tau)
        m = v * (cov @ nu / np.diag(cov) - nu)
        f = m[:, None] + np.sqrt(v)[:, None] * nodes
        z, first, second = (special.ndtr(y[:, None] * f) * f**i @ weights for i in range(3))
        new_m, new_v = first / z, second / z - (first / z) ** 2
        tau, nu = (tau + 1 / new_v - 1 / v) / 2, (nu + new_m / new_v - m / v) / 2
    pseudo = {**inputs, "y": nu / tau}
    evidence = stats.multivariate_normal(cov=k + np.diag(1 / tau)).logpdf(nu / tau)
    value = evidence + np.sum(np.log(z) - stats.norm.logpdf(nu / tau, m, np.sqrt(v + 1 / tau)))
    fit = sklearn_regression(sklearn_kernel("rbf", params), 1 / tau, pseudo)
    moments = {
        "mean": new_m,
        "var": new_v,
        "test_mean": fit["test_mean"],
        "test_var": fit["test_var"],
    }
    return {"log_marginal": value, "site_tau": tau, "site_nu": nu, **moments}


def ep_case(inputs: Fields, params: Params) -> Case:
    expected = ep_sequential(inputs, params)
    x, tau, nu = (torch.tensor(v) for v in (inputs["x"], expected["site_tau"], expected["site_nu"]))

    def at_fixed_sites(p: Params) -> Tensor:
        cov = gram(inputs["kernel"], p, x, x) + torch.diag(1 / tau)
        return torch.distributions.MultivariateNormal(0 * tau, cov).log_prob(nu / tau)

    expected["gradient"] = autograd(at_fixed_sites, params)
    case = Case("ep_probit", "sequential EP, PyTorch autograd", 1e-6, inputs, params, expected)
    case.check("parallel EP with quadrature moments", ep_parallel(inputs, params))
    gradient = numeric_gradient(lambda p: ep_sequential(inputs, p)["log_marginal"], params)
    case.check("finite differences", {"gradient": gradient})
    return case


def vi_optimum(inputs: Fields, params: Params) -> tuple[Fields, Array]:
    """Dense Gaussian VI by damped natural-gradient steps; also returns the full covariance."""
    k, n = gram_np(inputs["kernel"], params, inputs["x"], inputs["x"]), len(inputs["y"])
    tau, nu, (nodes, weights) = np.ones(n), np.zeros(n), hermite()
    for _ in range(2000):
        cov = np.linalg.solve(np.eye(n) + k * tau, k)
        mean, var = cov @ nu, np.diag(cov)
        f = mean[:, None] + np.sqrt(var)[:, None] * nodes
        values = log_density_np(inputs["likelihood"], params, inputs["y"][:, None], f)
        new_tau = -(values @ (weights * (nodes**2 - 1))) / var  # Stein's identities
        new_nu = values @ (weights * nodes) / np.sqrt(var) + new_tau * mean
        if max(np.abs(new_tau - tau).max(), np.abs(new_nu - nu).max()) < 1e-12:
            break
        tau, nu = tau + 0.3 * (new_tau - tau), nu + 0.3 * (new_nu - nu)
    else:
        raise AssertionError("dense VI did not converge")
    alpha = nu - tau * mean
    kl = (alpha @ mean - tau @ var + np.linalg.slogdet(np.eye(n) + k * tau)[1]) / 2
    posterior = site_posterior(inputs, params, tau, alpha)
    return {"elbo": np.sum(values @ weights) - kl, "kl": kl, **posterior}, cov


def vi_case(inputs: Fields, params: Params) -> Case:
    expected, cov = vi_optimum(inputs, params)
    expected["gradient"] = numeric_gradient(lambda p: vi_optimum(inputs, p)[0]["elbo"], params)
    name = f"vi_{inputs['likelihood']}"
    case = Case(name, "natural gradients, finite differences", 1e-6, inputs, params, expected)
    root = np.linalg.cholesky(gram_np("rbf", params, inputs["x"], inputs["x"]))
    factor = np.linalg.solve(root, np.linalg.cholesky((cov + cov.T) / 2))
    q = {
        "z": inputs["x"],
        "q_mean": np.linalg.solve(root, expected["mean"]),
        "q_chol": np.tril(factor),
    }
    other = gpytorch_svgp(inputs, {**params, **q})
    slope = max(other["gradient"].pop(key).abs().max().item() for key in ("q_mean", "q_chol"))
    del other["gradient"]["z"]
    case.check("GPyTorch at this q with z = x", other)
    case.record("largest GPyTorch gradient in q", slope)
    return case


def latent_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    for likelihood in ("logit", "probit", "student_t"):
        inputs, params = latent_problem(rng, sizes, likelihood)
        while not single_mode(rng, inputs, params):
            inputs, params = latent_problem(rng, sizes, likelihood)
        yield laplace_case(inputs, params)
        if likelihood == "probit":
            yield ep_case(inputs, params)
        yield vi_case(inputs, params)


# ---------------------------------------------------------------- the true probit posterior


def probit_truth(inputs: Fields, params: Params, rng: Rng) -> Fields:
    """Integrate over the orthant y * (f + noise) > 0 by sequential conditioning on Sobol points."""
    y, n = inputs["y"], len(inputs["y"])
    both = np.vstack([inputs["x"], inputs["x_test"]])
    k = gram_np("rbf", params, both, both)
    root = np.linalg.cholesky(np.outer(y, y) * k[:n, :n] + np.eye(n))
    u = stats.qmc.Sobol(n, rng=rng).random_base2(17) + 2.0**-32
    e, weight = np.zeros_like(u), np.ones(len(u))
    for i in range(n):
        mass = special.ndtr(e[:, :i] @ root[i, :i] / root[i, i])
        e[:, i] = -special.ndtri(np.maximum(u[:, i] * mass, 1e-300))
        weight *= mass
    gain = linalg.solve_triangular(root, y[:, None] * k[:n], lower=True)
    means, rest = e @ gain, np.diag(k - gain.T @ gain)
    average = partial(np.average, axis=0, weights=weight)
    mean = average(means)
    return {
        "log_marginal": math.log(weight.mean()),
        "mean": mean[:n],
        "var": (rest + average(means**2) - mean**2)[:n],
        "test_prob": average(special.ndtr(means / np.sqrt(1 + rest)))[n:],
    }


def truth_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    inputs = {"kernel": "rbf", **problem(rng, sizes.truth_rows, 2, 3, "probit")}
    x, y = inputs["x"], inputs["y"]
    for name, log_variance in (("weak_prior", 0.5), ("strong_prior", 3.0)):
        params = {"log_variance": np.array(log_variance), "log_lengthscales": np.array([0.3, 0.5])}
        runs = [probit_truth(inputs, params, rng) for _ in range(16)]
        truth = {key: np.mean([run[key] for run in runs], axis=0) for key in runs[0]}
        error = {key: np.std([run[key] for run in runs], axis=0, ddof=1).max() / 4 for key in truth}
        vi = vi_optimum(inputs, params)[0]
        fits = {
            "laplace": laplace_values(inputs, params, laplace_mode(inputs, params, 0 * y)),
            "vi": {**vi, "log_marginal": vi["elbo"]},
            "ep": ep_sequential(inputs, params),
        }
        approximations = {method: {key: fit[key] for key in truth} for method, fit in fits.items()}
        expected = {**truth, "standard_error": error, **approximations}
        case = Case(name, "quasi-Monte Carlo, 16 x 2^17 points", 1e-3, inputs, params, expected)

        k = gram_np("rbf", params, x, x)
        cov = np.outer(y, y) * k + np.eye(len(y))
        orthant = stats.multivariate_normal.cdf(
            0 * y, cov=cov, maxpts=2_000_000, abseps=1e-9, rng=rng
        )
        case.check("SciPy orthant probability", {"log_marginal": math.log(orthant)})
        sums = np.zeros((3, len(y)))
        for _ in range(20):
            f = rng.standard_normal((500_000, len(y))) @ np.linalg.cholesky(k).T
            weight = special.ndtr(y * f).prod(axis=1)
            sums += [weight @ f**power for power in range(3)]
        mean = sums[1] / sums[0]
        sampled = {"log_marginal": math.log(sums[0, 0] / 1e7), "mean": mean}
        case.check(
            "1e7 weighted prior draws", {**sampled, "var": sums[2] / sums[0] - mean**2}, 5e-2
        )
        yield case


# ---------------------------------------------------------------- inducing points


def log_constraint() -> gpytorch.constraints.Positive:
    return gpytorch.constraints.Positive(transform=torch.exp, inv_transform=torch.log)


def gpytorch_rbf(params: Params) -> tuple[gpytorch.kernels.Kernel, Params]:
    dims = len(params["log_lengthscales"])
    base = gpytorch.kernels.RBFKernel(ard_num_dims=dims, lengthscale_constraint=log_constraint())
    kernel = gpytorch.kernels.ScaleKernel(base, outputscale_constraint=log_constraint())
    return kernel, {
        "log_variance": kernel.raw_outputscale,
        "log_lengthscales": base.raw_lengthscale,
    }


class LinkLikelihood(gpytorch.likelihoods._OneDimensionalLikelihood):
    """Bernoulli with labels -1 and +1. GPyTorch's own uses an inexact log-CDF."""

    def __init__(self, link: str) -> None:
        super().__init__()
        self.link = link

    def forward(self, function_samples: Tensor) -> Any:
        raise NotImplementedError

    def expected_log_prob(self, observations: Tensor, function_dist: Any) -> Tensor:
        return self.quadrature(partial(log_density, self.link, {}, observations), function_dist)


def gpytorch_likelihood(name: str) -> tuple[gpytorch.likelihoods.Likelihood, Params]:
    if name == "gaussian":
        gaussian = gpytorch.likelihoods.GaussianLikelihood(noise_constraint=log_constraint())
        return gaussian, {"log_noise": gaussian.raw_noise}
    if name == "student_t":
        student = gpytorch.likelihoods.StudentTLikelihood(
            deg_free_constraint=log_constraint(), noise_constraint=log_constraint()
        )
        return student, {"log_scale2": student.raw_noise, "log_nu": student.raw_deg_free}
    return LinkLikelihood(name), {}


@contextmanager
def assigned(slots: Params, params: Params) -> Iterator[Callable[[Tensor], Params]]:
    """Load params into GPyTorch's parameters and provide a gradient function over them."""
    for key, slot in slots.items():
        slot.data = torch.tensor(np.asarray(params[key])).reshape(slot.shape)

    def gradient(value: Tensor) -> Params:
        grads = torch.autograd.grad(value, list(slots.values()), materialize_grads=True)
        return {key: g.reshape(np.shape(params[key])) for key, g in zip(slots, grads, strict=True)}

    with gpytorch.settings.fast_computations(False, False, False):
        yield gradient


class Svgp(gpytorch.models.ApproximateGP):
    def __init__(self, kernel: gpytorch.kernels.Kernel, z: Tensor) -> None:
        q = gpytorch.variational.CholeskyVariationalDistribution(len(z))
        strategy = gpytorch.variational.VariationalStrategy(self, z, q, jitter_val=0.0)
        strategy.variational_params_initialized.fill_(1)
        super().__init__(strategy)
        self.kernel = kernel
        self.slots = {
            "z": strategy.inducing_points,
            "q_mean": q.variational_mean,
            "q_chol": q.chol_variational_covar,
        }

    def forward(self, x: Tensor) -> gpytorch.distributions.MultivariateNormal:
        return gpytorch.distributions.MultivariateNormal(torch.zeros(len(x)), self.kernel(x))


class Sgpr(gpytorch.models.ExactGP):
    def __init__(self, x: Tensor, y: Tensor, likelihood: Any, kernel: Any, z: Tensor) -> None:
        super().__init__(x, y, likelihood)
        self.kernel = gpytorch.kernels.InducingPointKernel(kernel, z, likelihood)

    def forward(self, x: Tensor) -> gpytorch.distributions.MultivariateNormal:
        return gpytorch.distributions.MultivariateNormal(torch.zeros(len(x)), self.kernel(x))


def gpytorch_svgp(
    inputs: Fields, params: Params, batch: Any = slice(None), nodes: int = HERMITE_NODES
) -> Fields:
    x, y, n = torch.tensor(inputs["x"][batch]), torch.tensor(inputs["y"][batch]), len(inputs["y"])
    kernel, kernel_slots = gpytorch_rbf(params)
    with gpytorch.settings.num_gauss_hermite_locs(nodes):
        likelihood, likelihood_slots = gpytorch_likelihood(inputs["likelihood"])
    model = Svgp(kernel, torch.tensor(params["z"]))
    with assigned({**kernel_slots, **likelihood_slots, **model.slots}, params) as gradient:
        test, train = model(torch.tensor(inputs["x_test"])), model(x)
        elbo = n * gpytorch.mlls.VariationalELBO(likelihood, model, num_data=n)(train, y)
        return {
            "elbo": elbo,
            "kl": model.variational_strategy.kl_divergence(),
            "mean": train.mean,
            "var": train.variance,
            "test_mean": test.mean,
            "test_var": test.variance,
            "gradient": gradient(elbo),
        }


def unwhitened(params: Params) -> Fields:
    root = np.linalg.cholesky(gram_np("rbf", params, params["z"], params["z"]))
    factor = root @ np.tril(params["q_chol"])
    return {"u_mean": root @ params["q_mean"], "u_cov": factor @ factor.T}


def svgp_formula(inputs: Fields, params: Params, adaptive: bool = False) -> Fields:
    """The unwhitened formulas, in NumPy."""
    n, z, (m, s) = len(inputs["y"]), params["z"], unwhitened(params).values()
    k = sklearn_kernel("rbf", params)
    both = np.vstack([inputs["x"], inputs["x_test"]])
    a = np.linalg.solve(k(z), k(z, both))
    mean, var = a.T @ m, k.diag(both) - np.diag(a.T @ (k(z) - s) @ a)
    log_ratio = np.linalg.slogdet(k(z))[1] - np.linalg.slogdet(s)[1]
    kl = (np.trace(np.linalg.solve(k(z), s + np.outer(m, m))) - len(z) + log_ratio) / 2
    density = partial(log_density_np, inputs["likelihood"], params, inputs["y"])
    if adaptive:
        terms = expect(density, mean[:n], var[:n])
    else:
        nodes, weights = hermite()
        terms = weights @ density(mean[:n] + np.sqrt(var[:n]) * nodes[:, None])
    moments = {"mean": mean[:n], "var": var[:n], "test_mean": mean[n:], "test_var": var[n:]}
    batch_elbo = n * terms[inputs["batch"]].mean() - kl
    return {"elbo": terms.sum() - kl, "kl": kl, "batch_elbo": batch_elbo, **moments}


def collapsed(
    kuu: Array, kuf: Array, kut: Array, variance: float, noise: float, y: Array
) -> Fields:
    """Titsias' bound, optimal q(u) and predictions, for a stationary kernel."""
    q = kuf.T @ np.linalg.solve(kuu, kuf)
    fit = stats.multivariate_normal(cov=q + noise * np.eye(len(y))).logpdf(y)
    sigma = np.linalg.inv(kuu + kuf @ kuf.T / noise)
    return {
        "bound": fit - np.sum(variance - np.diag(q)) / (2 * noise),
        "u_mean": kuu @ sigma @ kuf @ y / noise,
        "u_cov": kuu @ sigma @ kuu,
        "test_mean": kut.T @ sigma @ kuf @ y / noise,
        "test_var": variance - np.diag(kut.T @ (np.linalg.inv(kuu) - sigma) @ kut),
    }


def sgpr_formula(inputs: Fields, params: Params) -> Fields:
    k, z = sklearn_kernel("rbf", params), params["z"]
    variance, noise = math.exp(params["log_variance"]), math.exp(params["log_noise"])
    return collapsed(k(z), k(z, inputs["x"]), k(z, inputs["x_test"]), variance, noise, inputs["y"])


def sgpr_case(rng: Rng, sizes: Sizes) -> Case:
    inputs, params = latent_problem(rng, sizes, "gaussian")
    params["z"] = spread_points(rng, sizes.inducing, sizes.dims)
    x, y = torch.tensor(inputs["x"]), torch.tensor(inputs["y"])
    (kernel, slots), (likelihood, noise_slot) = (
        gpytorch_rbf(params),
        gpytorch_likelihood("gaussian"),
    )
    model = Sgpr(x, y, likelihood, kernel, torch.tensor(params["z"]))
    formula = sgpr_formula(inputs, params)
    with assigned({**slots, **noise_slot, "z": model.kernel.inducing_points}, params) as gradient:
        bound = len(y) * gpytorch.mlls.ExactMarginalLogLikelihood(likelihood, model)(model(x), y)
        expected = {**formula, "bound": bound, "gradient": gradient(bound)}
    exact = exact_formula(inputs, tensors(params))
    expected["exact_log_marginal"] = exact["log_marginal"]
    case = Case("sgpr", "GPyTorch (bound, gradient), formula (q)", 1e-8, inputs, params, expected)
    slope = numeric_gradient(lambda p: sgpr_formula(inputs, p)["bound"], params)
    case.check("NumPy formula, finite differences", {"bound": formula["bound"], "gradient": slope})
    root = np.linalg.cholesky(gram_np("rbf", params, params["z"], params["z"]))
    factor = np.tril(np.linalg.solve(root, np.linalg.cholesky(formula["u_cov"])))
    q = {"q_mean": np.linalg.solve(root, formula["u_mean"]), "q_chol": factor}
    svgp = gpytorch_svgp(inputs, {**params, **q})
    other = {"bound": svgp["elbo"], "test_mean": svgp["test_mean"], "test_var": svgp["test_var"]}
    case.check("GPyTorch SVGP at this q(u)", other)
    return case


def svgp_case(rng: Rng, sizes: Sizes, likelihood: str) -> Case:
    inputs, params = latent_problem(rng, sizes, likelihood)
    inputs["batch"] = np.sort(rng.choice(sizes.rows, 6, replace=False))
    params["z"] = spread_points(rng, sizes.inducing, sizes.dims)
    params["q_mean"] = normal(rng, sizes.inducing, sd=0.6)
    params["q_chol"] = lower_factor(rng, sizes.inducing, 0.5)
    expected = {**gpytorch_svgp(inputs, params), **unwhitened(params)}
    expected["batch_elbo"] = gpytorch_svgp(inputs, params, batch=inputs["batch"])["elbo"]
    if likelihood != "gaussian":
        expected["elbo_20_nodes"] = gpytorch_svgp(inputs, params, nodes=20)["elbo"]
    case = Case(f"svgp_{likelihood}", "GPyTorch", 1e-8, inputs, params, expected)
    gradient = numeric_gradient(lambda p: svgp_formula(inputs, p)["elbo"], params)
    case.check(
        "NumPy formula, finite differences", {**svgp_formula(inputs, params), "gradient": gradient}
    )
    case.check("adaptive quadrature", svgp_formula(inputs, params, adaptive=True), 1e-6)
    return case


def sparse_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    yield sgpr_case(rng, sizes)
    for likelihood in ("gaussian", "probit", "logit", "student_t"):
        yield svgp_case(rng, sizes, likelihood)


# ---------------------------------------------------------------- variational Fourier features


@dataclass(frozen=True)
class FourierBasis:
    """Features 1, cos(w_m (x - a)), sin(w_m (x - a)) of a Matern kernel on [a, b]."""

    order: int  # nu + 1/2
    variance: float
    rate: float  # sqrt(2 nu) / lengthscale
    a: float
    b: float
    count: int

    @classmethod
    def of(cls, inputs: Fields, params: Params) -> FourierBasis:
        nu = MATERN_NU[inputs["kernel"]]
        rate = math.sqrt(2 * nu) / math.exp(params["log_lengthscales"][0])
        variance = math.exp(params["log_variance"])
        return cls(round(nu + 0.5), variance, rate, inputs["a"], inputs["b"], inputs["frequencies"])

    @property
    def omega(self) -> Array:
        steps = np.arange(1, self.count + 1)
        return 2 * math.pi * np.r_[0, steps, steps] / (self.b - self.a)

    @property
    def is_cosine(self) -> Array:
        return np.arange(2 * self.count + 1) <= self.count

    @property
    def diffusion(self) -> float:
        return (2, 4, 16 / 3)[self.order - 1] * self.variance * self.rate ** (2 * self.order - 1)

    def kuu(self) -> Array:
        w, cosine = self.omega, self.is_cosine
        density = self.diffusion / (self.rate**2 + w**2) ** self.order
        slope, bend = ~cosine * w / self.rate, cosine * (3 * (w / self.rate) ** 2 - 1)
        terms = (
            [1.0 * cosine],
            [cosine, slope],
            [cosine, math.sqrt(3) * slope, bend / math.sqrt(8)],
        )
        low_rank = np.array(terms[self.order - 1])
        diagonal = (self.b - self.a) / density / np.where(w == 0, 1, 2)
        return np.diag(diagonal) + low_rank.T @ low_rank / self.variance

    def kuf(self, x: Array) -> Array:
        w, cosine = self.omega[:, None], self.is_cosine[:, None]
        beyond = x - np.clip(x, self.a, self.b)
        t = self.rate * np.abs(beyond)
        even = (1, 1 + t, 1 + t + (t**2 - (w * beyond) ** 2) / 2)[self.order - 1]
        odd = (0, w * beyond, w * beyond * (1 + t))[self.order - 1]
        inside = np.where(cosine, np.cos(w * (x - self.a)), np.sin(w * (x - self.a)))
        return np.where(beyond == 0, inside, np.where(cosine, even, odd) * np.exp(-t))

    def feature_derivative(self, degree: int, t: Array) -> Array:
        phase = (degree - ~self.is_cosine[:, None]) * math.pi / 2
        return self.omega[:, None] ** degree * np.cos(self.omega[:, None] * (t - self.a) + phase)

    def kernel_derivative(self, x: float, degree: int, t: Array) -> Array:
        shape = Polynomial([1, self.rate, self.rate**2 / 3][: self.order])
        for _ in range(degree):
            shape = shape.deriv() - self.rate * shape
        r, sign = np.abs(t - x), np.where(t >= x, 1.0, -1.0)
        return (self.variance * sign**degree * shape(r) * np.exp(-self.rate * r))[None]

    def inner(self, other: Callable[[int, Array], Array], kink: float) -> Array:
        """RKHS inner products with the features, from the kernel's differential equation."""
        nodes, weights = special.roots_legendre(100)
        pieces = ((self.a, kink), (kink, self.b))
        t = np.concatenate([lo + (hi - lo) * (nodes + 1) / 2 for lo, hi in pieces])
        dt = np.concatenate([(hi - lo) * weights / 2 for lo, hi in pieces])
        operator = (Polynomial([self.rate, 1]) ** self.order).coef
        sides, degrees = (self.feature_derivative, other), range(self.order)
        left, right = (sum(c * g(i, t) for i, c in enumerate(operator)) for g in sides)
        start_l, start_r = (np.hstack([g(i, np.array([self.a])) for i in degrees]) for g in sides)
        at_zero = [
            self.kernel_derivative(0, i, np.zeros(1)).item() for i in range(2 * self.order - 1)
        ]
        state_cov = [[(-1) ** j * at_zero[i + j] for j in degrees] for i in degrees]
        return (left * dt) @ np.transpose(right) / self.diffusion + start_l @ np.linalg.solve(
            state_cov, np.transpose(start_r)
        )

    def integrated_kuf(self, x: Array) -> Array:
        kinks = np.clip(x, self.a, self.b)
        columns = zip(x, kinks, strict=True)
        return np.hstack(
            [self.inner(partial(self.kernel_derivative, v), kink) for v, kink in columns]
        )


def vff_formula(inputs: Fields, params: Params, integrated: bool = False) -> Fields:
    basis = FourierBasis.of(inputs, params)
    kuu = basis.inner(basis.feature_derivative, 0.0) if integrated else basis.kuu()
    cross = basis.integrated_kuf if integrated else basis.kuf
    kuf, kut = cross(inputs["x"][:, 0]), cross(inputs["x_test"][:, 0])
    fit = collapsed(kuu, kuf, kut, basis.variance, math.exp(params["log_noise"]), inputs["y"])
    return {
        "kuu": kuu,
        "ku_test": kut,
        **{key: fit[key] for key in ("bound", "test_mean", "test_var")},
    }


def vff_case(rng: Rng, sizes: Sizes, kernel: str) -> Case:
    inputs = {"kernel": kernel, **problem(rng, sizes.rows, 1, sizes.test_rows, "gaussian")}
    inputs |= {"a": -3.0, "b": 3.5, "frequencies": sizes.frequencies}
    inputs["x_test"][:2, 0] = -3.4, 4.1
    params = draw_params(rng, kernel, 1, "gaussian")
    expected = vff_formula(inputs, params)
    expected["gradient"] = numeric_gradient(lambda p: vff_formula(inputs, p)["bound"], params)
    expected["exact_log_marginal"] = exact_formula(inputs, tensors(params))["log_marginal"]
    case = Case(kernel, "closed form, finite differences", 1e-7, inputs, params, expected)
    gradient = numeric_gradient(lambda p: vff_formula(inputs, p, True)["bound"], params)
    case.check(
        "inner products by quadrature", {**vff_formula(inputs, params, True), "gradient": gradient}
    )
    if kernel != "matern12":  # Matern 1/2 converges too slowly for this to say much
        wide = vff_formula({**inputs, "a": -12.0, "b": 12.0, "frequencies": 600}, params)
        case.check("600 frequencies on [-12, 12]", {"exact_log_marginal": wide["bound"]}, 1e-4)
    return case


def vff_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    for kernel in MATERN_NU:
        yield vff_case(rng, sizes, kernel)


# ---------------------------------------------------------------- deep GP with random features


def layer_params(params: Params, layer: int) -> Params:
    prefix = f"layer{layer}."
    return {key.removeprefix(prefix): v for key, v in params.items() if key.startswith(prefix)}


def rff_torch(inputs: Fields, params: Params) -> Fields:
    x, y = torch.tensor(inputs["x"]), torch.tensor(inputs["y"])
    gaussian, divergence = torch.distributions.Normal, torch.distributions.kl_divergence
    f, kl = x.expand(inputs["samples"], *x.shape), torch.zeros(())
    out: Fields = {}
    for layer in range(2):
        p, eps = layer_params(params, layer), tensors(layer_params(inputs, layer))
        prior_sd = torch.exp(-p["log_lengthscales"])[:, None]
        if inputs["omega"] == "prior":
            omega = prior_sd * eps["eps_omega"]
        else:
            q_omega = gaussian(p["omega_mean"], torch.exp(p["omega_logvar"] / 2))
            omega = q_omega.loc + q_omega.scale * eps["eps_omega"]
            kl = kl + divergence(q_omega, gaussian(0.0, prior_sd)).sum()
        q_w = gaussian(p["w_mean"], torch.exp(p["w_logvar"] / 2))
        kl = kl + divergence(q_w, gaussian(0.0, 1.0)).sum()
        if layer > 0 and inputs["feed_forward"]:
            f = torch.cat([f, x.expand(len(f), *x.shape)], dim=-1)
        a, scale = f @ omega, p["log_variance"].exp() / omega.shape[-1]
        if inputs["kernel"] == "rbf":
            phi = scale.sqrt() * torch.cat([a.cos(), a.sin()], dim=-1)
        else:
            phi = (2 * scale).sqrt() * (a > 0) * a ** int(inputs["kernel"][-1])
        if inputs["local_reparam"]:
            f = phi @ q_w.loc + safe_sqrt(phi**2 @ q_w.variance) * eps["eps_f"]
        else:
            f = phi @ (q_w.loc + q_w.scale * eps["eps_w"])
        out |= {f"layer{layer}.phi": phi, f"layer{layer}.f": f}
    if inputs["likelihood"] == "gaussian":
        rows = gaussian(f, torch.exp(params["log_noise"] / 2)).log_prob(y).sum(-1)
    else:
        rows = torch.distributions.Categorical(logits=f).log_prob(y)
    fit = inputs["n_total"] * rows.mean()
    return {"nelbo": kl - fit, "kl": kl, "expected_log_lik": fit, **out}


def rff_numpy(inputs: Fields, params: Params) -> Any:
    """The negative ELBO again, one row at a time; accepts complex parameters."""
    layers = [layer_params({**inputs, **params}, layer) for layer in range(2)]
    total = 0.0
    for p in layers:
        total += np.sum(np.exp(p["w_logvar"]) + p["w_mean"] ** 2 - 1 - p["w_logvar"]) / 2
        if inputs["omega"] != "prior":
            log_l2 = 2 * p["log_lengthscales"][:, None]
            second = np.exp(p["omega_logvar"]) + p["omega_mean"] ** 2
            total += np.sum(second * np.exp(log_l2) - 1 - p["omega_logvar"] - log_l2) / 2
    for s, i in np.ndindex(inputs["samples"], len(inputs["x"])):
        h = inputs["x"][i]
        for layer, p in enumerate(layers):
            if inputs["omega"] == "prior":
                omega = p["eps_omega"][s] / np.exp(p["log_lengthscales"])[:, None]
            else:
                omega = p["omega_mean"] + np.exp(p["omega_logvar"] / 2) * p["eps_omega"][s]
            a = (np.r_[h, inputs["x"][i]] if layer and inputs["feed_forward"] else h) @ omega
            if inputs["kernel"] == "rbf":
                phi = np.r_[np.cos(a), np.sin(a)]
            else:
                phi = math.sqrt(2) * np.where(a.real > 0, a ** int(inputs["kernel"][-1]), 0)
            phi = phi * np.exp(p["log_variance"] / 2) / math.sqrt(len(a))
            if inputs["local_reparam"]:
                h = phi @ p["w_mean"] + np.sqrt(phi**2 @ np.exp(p["w_logvar"])) * p["eps_f"][s, i]
            else:
                h = phi @ (p["w_mean"] + np.exp(p["w_logvar"] / 2) * p["eps_w"][s])
        if inputs["likelihood"] == "gaussian":
            error = (inputs["y"][i] - h) ** 2 / np.exp(params["log_noise"])
            row = -np.sum(LOG_2PI + params["log_noise"] + error) / 2
        else:
            row = h[inputs["y"][i]] - np.log(np.sum(np.exp(h)))
        total -= row * inputs["n_total"] / (inputs["samples"] * len(inputs["x"]))
    return total


def rff_draw(rng: Rng, sizes: Sizes, options: Fields) -> tuple[Fields, Params]:
    rows, count, samples = sizes.deep_rows, sizes.deep_features, options["samples"]
    regression = options["likelihood"] == "gaussian"
    inputs = {**options, "n_total": sizes.deep_total, "x": normal(rng, rows, sizes.deep_inputs)}
    inputs["y"] = normal(rng, rows, 1) if regression else rng.permutation(rows) % sizes.classes
    params = {"log_noise": normal(rng, mean=-1.0, sd=0.2)} if regression else {}
    second_input = sizes.deep_hidden + sizes.deep_inputs * options["feed_forward"]
    shapes = (
        (sizes.deep_inputs, sizes.deep_hidden),
        (second_input, 1 if regression else sizes.classes),
    )
    width = 2 * count if options["kernel"] == "rbf" else count
    for layer, (fan_in, fan_out) in enumerate(shapes):
        p = {
            "log_variance": normal(rng, sd=0.3),
            "log_lengthscales": normal(rng, fan_in, mean=0.3, sd=0.2),
        }
        if options["omega"] != "prior":
            p["omega_mean"] = normal(rng, fan_in, count, sd=0.45)
            p["omega_logvar"] = normal(rng, fan_in, count, mean=-2.0, sd=0.4)
        p["w_mean"] = normal(rng, width, fan_out, sd=0.8)
        p["w_logvar"] = normal(rng, width, fan_out, mean=-1.5, sd=0.4)
        eps = {"eps_omega": normal(rng, samples, fan_in, count)}
        if options["local_reparam"]:
            eps["eps_f"] = normal(rng, samples, rows, fan_out)
        else:
            eps["eps_w"] = normal(rng, samples, width, fan_out)
        params |= {f"layer{layer}.{key}": value for key, value in p.items()}
        inputs |= {f"layer{layer}.{key}": value for key, value in eps.items()}
    return inputs, params


def rff_case(
    rng: Rng, sizes: Sizes, kernel: str, likelihood: str, suffix: str = "", **changes: Any
) -> Case:
    options = {"kernel": kernel, "likelihood": likelihood, "samples": 1, "omega": "variational"}
    options |= {"local_reparam": True, "feed_forward": False, **changes}
    while True:  # only the zero_row case may contain a row whose features all vanish
        inputs, params = rff_draw(rng, sizes, options)
        if rff_torch(inputs, tensors(params))["layer1.phi"].abs().sum(-1).min() > 0:
            break
    if suffix == "_zero_row":
        inputs["x"][0] = 0.0
    expected = rff_torch(inputs, tensors(params))
    if suffix:
        del expected["layer0.phi"], expected["layer1.phi"]
    expected["gradient"] = autograd(lambda p: rff_torch(inputs, p)["nelbo"], params)
    case = Case(
        f"{kernel}_{likelihood}{suffix}", "PyTorch autograd", 1e-9, inputs, params, expected
    )
    gradient = numeric_gradient(partial(rff_numpy, inputs), params, complex_step=True)
    case.check(
        "NumPy, complex-step gradient", {"nelbo": rff_numpy(inputs, params), "gradient": gradient}
    )
    return case


def rff_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    make = partial(rff_case, rng, sizes)
    for kernel in ("arccos1", "arccos2", "rbf"):
        for likelihood in ("gaussian", "softmax"):
            yield make(kernel, likelihood)
    yield make("arccos0", "gaussian")
    yield make("arccos1", "gaussian", "_zero_row")
    yield make("arccos1", "softmax", "_feed_forward", feed_forward=True, samples=3)
    yield make("arccos1", "gaussian", "_sampled_w", local_reparam=False, samples=2)
    yield make("rbf", "gaussian", "_prior_omega", omega="prior")


# ---------------------------------------------------------------- deep GP with approximate EP


def rbf_expectations(p: Params, mean: Tensor, var: Tensor) -> tuple[Tensor, Tensor]:
    """E[k(h, Z)] and E[k(Z, h) k(h, Z)] for each row h ~ N(mean, diag(var))."""
    z, l2, variance = p["z"], torch.exp(2 * p["log_lengthscales"]), p["log_variance"].exp()
    m, v = mean[:, None], var[:, None]
    psi1 = variance * torch.exp(-((m - z) ** 2 / (l2 + v) + torch.log1p(v / l2)).sum(-1) / 2)
    m, v, middle, gap = m[:, None], v[:, None], (z[:, None] + z) / 2, z[:, None] - z
    exponent = gap**2 / (4 * l2) + (m - middle) ** 2 / (l2 + 2 * v) + torch.log1p(2 * v / l2) / 2
    return psi1, variance**2 * torch.exp(-exponent.sum(-1))


def aep_torch(inputs: Fields, params: Params) -> Fields:
    n, out = inputs["n_total"], {}

    def gaussian_at(p: Params, copies: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        inverse = torch.linalg.inv(gram("rbf", p, p["z"], p["z"]))
        factor = p["site_chol"].tril()
        cov = torch.linalg.inv(inverse + copies * factor @ factor.mT)
        mean = (cov @ (copies * p["site_shift"])[..., None])[..., 0]
        phi = (cov.logdet().sum() + copies * (mean * p["site_shift"]).sum()) / 2
        return inverse, mean, cov, phi

    def propagate(x: Array, copies: int, label: str) -> tuple[Tensor, Tensor]:
        mean, var = torch.tensor(x), torch.zeros(x.shape)
        for layer in range(2):
            p = layer_params(params, layer)
            inverse, m, cov, _ = gaussian_at(p, copies)
            b = inverse @ (cov + m[:, :, None] * m[:, None]) @ inverse - inverse
            psi1, psi2 = rbf_expectations(p, mean, var)
            mean = psi1 @ inverse @ m.T
            var = p["log_variance"].exp() + torch.einsum("dab,nab->nd", b, psi2) - mean**2
            var = var + (p["log_noise"].exp() if layer == 0 else 0.0)
            out.update({f"layer{layer}.{label}_mean": mean, f"layer{layer}.{label}_var": var})
        return mean[:, 0], var[:, 0]

    propagate(inputs["x_test"], n, "test")
    (mean, var), y = propagate(inputs["x"], n - 1, "cavity"), torch.tensor(inputs["y"])
    if inputs["likelihood"] == "probit":
        log_z = torch.special.log_ndtr(y * mean / (1 + var).sqrt())
    else:
        log_z = torch.distributions.Normal(mean, (var + params["log_noise"].exp()).sqrt()).log_prob(
            y
        )
    energy = n * log_z.mean()
    for layer in range(2):
        post, cavity, prior = (
            gaussian_at(layer_params(params, layer), c)[3] for c in (n, n - 1, 0)
        )
        energy = energy + (1 - n) * post + n * cavity - prior
    return {"energy": energy, "log_z": log_z, **out}


def aep_numpy(inputs: Fields, params: Params) -> Fields:
    """The energy again, with the hidden layer integrated on a Gauss-Hermite grid."""
    n, (first, second) = inputs["n_total"], (layer_params(params, layer) for layer in range(2))

    def conditional(p: Params, x: Array, copies: int) -> tuple[Array, Array, float]:
        k = sklearn_kernel("rbf", p)
        kuu, means, variances, log_mass = k(p["z"]), [], [], 0.0
        a = np.linalg.solve(kuu, k(p["z"], x))
        for shift, factor in zip(copies * p["site_shift"], np.tril(p["site_chol"]), strict=True):
            spread = np.eye(len(kuu)) + copies * kuu @ factor @ factor.T
            cov = np.linalg.solve(spread, kuu)
            means.append(a.T @ cov @ shift)
            variances.append(k.diag(x) - np.sum(a * ((kuu - cov) @ a), axis=0))
            log_mass += (shift @ cov @ shift - np.linalg.slogdet(spread)[1]) / 2
        return np.array(means).T, np.array(variances).T, log_mass

    def output_moments(x: Array, copies: int) -> Array:
        hidden_mean, hidden_var, _ = conditional(first, x, copies)
        nodes, weights = hermite()
        grid = np.indices((len(nodes),) * hidden_mean.shape[1]).reshape(hidden_mean.shape[1], -1).T
        mass, rows = weights[grid].prod(axis=1), []
        for m, v in zip(hidden_mean, hidden_var + np.exp(first["log_noise"]), strict=True):
            mean, var, _ = conditional(second, m + np.sqrt(v) * nodes[grid], copies)
            rows.append(np.r_[mass @ mean, mass @ (var + mean**2) - (mass @ mean) ** 2])
        return np.array(rows).T

    mean, var = output_moments(inputs["x"], n - 1)
    if inputs["likelihood"] == "probit":
        log_z = special.log_ndtr(inputs["y"] * mean / np.sqrt(1 + var))
    else:
        log_z = stats.norm.logpdf(inputs["y"], mean, np.sqrt(var + np.exp(params["log_noise"])))
    post, cavity = (sum(conditional(p, p["z"], c)[2] for p in (first, second)) for c in (n, n - 1))
    test_mean, test_var = output_moments(inputs["x_test"], n)
    energy = n * log_z.mean() + (1 - n) * post + n * cavity
    return {
        "energy": energy,
        "log_z": log_z,
        "layer1.test_mean": test_mean,
        "layer1.test_var": test_var,
    }


def aep_case(rng: Rng, sizes: Sizes, likelihood: str) -> Case:
    inputs = problem(rng, sizes.deep_rows, sizes.deep_inputs, 3, likelihood)
    inputs |= {"kernel": "rbf", "n_total": sizes.deep_total}
    params = {"log_noise": normal(rng, mean=-1.5, sd=0.2)} if likelihood == "gaussian" else {}
    count = sizes.inducing - 1
    for layer, (fan_in, fan_out) in enumerate(((sizes.deep_inputs, 2), (2, 1))):
        p = draw_params(rng, "rbf", fan_in, "gaussian" if layer == 0 else "")
        p["z"] = spread_points(rng, count, fan_in)
        p["site_shift"] = normal(rng, fan_out, count, sd=0.1)
        p["site_chol"] = np.array([lower_factor(rng, count, 0.3) for _ in range(fan_out)])
        params |= {f"layer{layer}.{key}": value for key, value in p.items()}
    expected = aep_torch(inputs, tensors(params))
    expected["gradient"] = autograd(lambda p: aep_torch(inputs, p)["energy"], params)
    case = Case(likelihood, "PyTorch autograd", 1e-8, inputs, params, expected)
    case.check("NumPy with quadrature", aep_numpy(inputs, params))
    gradient = numeric_gradient(lambda p: aep_torch(inputs, tensors(p))["energy"].item(), params)
    case.check("finite differences", {"gradient": gradient}, 1e-6)
    return case


def aep_cases(rng: Rng, sizes: Sizes) -> Iterator[Case]:
    for likelihood in ("gaussian", "probit"):
        yield aep_case(rng, sizes, likelihood)


# ---------------------------------------------------------------- command line

FILES: dict[str, Callable[[Rng, Sizes], Iterator[Case]]] = {
    "kernels": kernel_cases,
    "exact_gp": exact_cases,
    "cg": cg_cases,
    "non_gaussian": latent_cases,
    "probit_truth": truth_cases,
    "sparse": sparse_cases,
    "vff": vff_cases,
    "dgp_rff": rff_cases,
    "dgp_ep": aep_cases,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sizes", choices=SIZES, default="standard")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--only", choices=FILES, nargs="+", default=list(FILES))
    args = parser.parse_args()
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    args.out.mkdir(parents=True, exist_ok=True)
    dump = partial(json.dumps, separators=(",", ":"), allow_nan=False)
    header = {
        "seed": args.seed,
        "sizes": args.sizes,
        "libraries": {n: version(n) for n in LIBRARIES},
    }
    for name in args.only:
        rng = np.random.default_rng([args.seed, list(FILES).index(name)])
        lines = []
        for case in FILES[name](rng, SIZES[args.sizes]):
            print(f"{name}/{case.name}: {case.checks}", flush=True)
            lines.append(dump(plain(vars(case))))
        text = dump(header)[:-1] + ',"cases":[\n' + ",\n".join(lines) + "\n]}\n"
        (args.out / f"{name}.json").write_text(text)


if __name__ == "__main__":
    main()
