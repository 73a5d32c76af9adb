"""Dense linear algebra by NumPy, and by SciPy for LU, which NumPy lacks."""

from __future__ import annotations

import argparse
from collections.abc import Callable

import numpy as np
import scipy.linalg

import common


def calls(rows: int, cols: int) -> dict[str, Callable[[], object]]:
    """Return the counterparts of the worker's gonum calls, on matrices of the same kinds."""
    random = np.random.default_rng(1)
    a, b = random.uniform(-1, 1, (rows, cols)), random.uniform(-1, 1, (cols, cols))
    symmetric = np.triu(b) + np.triu(b, 1).T
    definite = symmetric + (cols + 1) * np.eye(cols)
    target, result = np.ones(rows), np.empty((rows, cols))
    return {
        "mul": lambda: np.matmul(a, b, out=result),
        "mul-symmetric": lambda: np.matmul(symmetric, a, out=result),
        "cholesky": lambda: np.linalg.cholesky(definite),
        "lu": lambda: scipy.linalg.lu_factor(a, check_finite=False),
        "inverse": lambda: np.linalg.inv(a),
        "least-squares": lambda: np.linalg.lstsq(a, target),
        "eigen": lambda: np.linalg.eigh(symmetric),
        "svd": lambda: np.linalg.svd(a, full_matrices=False),
    }


def main() -> None:
    """Serve timings of one call."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("call", choices=calls(1, 1))
    parser.add_argument("rows", type=int)
    parser.add_argument("cols", type=int)
    args = parser.parse_args()
    common.limit_cpus(1)
    common.serve(calls(args.rows, args.cols)[args.call])


if __name__ == "__main__":
    main()
