"""Random features in float32, forward or backward, in JAX."""

from __future__ import annotations

import argparse

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import common
from dgp_jax import cos_sin

SCALE = 0.5
WORK = 2e8  # multiply-adds in one timed block, with a map counted as 20


def forward(x: Array, omega: Array, *, rbf: bool) -> Array:
    """Return the features of x."""
    z = x @ omega
    return SCALE * (jnp.concatenate(cos_sin(z), axis=1) if rbf else jnp.maximum(z, 0))


def backward(x: Array, omega: Array, phi: Array, d: Array, *, rbf: bool) -> tuple[Array, Array]:
    """Return the gradients for x and omega, from the stored features and their gradient."""
    n = omega.shape[1]
    cos, sin = phi[:, :n], phi[:, n:]
    dz = cos * d[:, n:] - sin * d[:, :n] if rbf else jnp.where(phi > 0, SCALE * d, 0)
    return dz @ omega.T, x.T @ dz


def main() -> None:
    """Serve timings of one direction of one map."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("direction", choices=["forward", "backward"])
    parser.add_argument("map", choices=["arccos", "rbf"])
    for size in ("rows", "frequencies", "inputs"):
        parser.add_argument(size, type=int)
    args = parser.parse_args()
    common.limit_cpus(1)
    rbf = args.map == "rbf"
    random = np.random.default_rng(1)
    x = jnp.float32(random.uniform(-1, 1, (args.rows, args.inputs)))
    omega = jnp.float32(random.uniform(-1, 1, (args.inputs, args.frequencies)))
    phi = forward(x, omega, rbf=rbf)
    calls = max(1, int(WORK / (args.rows * args.frequencies * (args.inputs + 20))))

    # Each pass changes one element of an input, so that none can be hoisted from the loop.
    def forward_pass(_: int, state: tuple[Array, ...]) -> tuple[Array, ...]:
        x, omega, phi = state
        x = x.at[0, 0].set(phi[0, 0])
        return x, omega, forward(x, omega, rbf=rbf)

    def backward_pass(_: int, state: tuple[Array, ...]) -> tuple[Array, ...]:
        x, omega, phi, d, dx, d_omega = state
        d = d.at[0, 0].set(jnp.sign(dx[0, 0] + d_omega[0, 0]))
        return x, omega, phi, d, *backward(x, omega, phi, d, rbf=rbf)

    is_forward = args.direction == "forward"
    start = (x, omega, phi) if is_forward else (x, omega, phi, phi, x, omega)
    body = forward_pass if is_forward else backward_pass
    block = jax.jit(lambda state: jax.lax.fori_loop(0, calls, body, state), donate_argnums=0)
    states = [jax.tree.map(jnp.copy, start)]
    common.serve(lambda: states.append(jax.block_until_ready(block(states.pop()))), calls)


if __name__ == "__main__":
    main()
