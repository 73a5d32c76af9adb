"""Compare `arcgp train --method exact --noise-sd` with scikit-learn on rows of known noise.

Both fit a Matérn 5/2 kernel with a length scale for each input, and a learned noise beside the
known one, on one thread. Test rows have their known noise too. The result is Markdown.
"""

from __future__ import annotations

import argparse
import json
import math
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from co2 import Result, children_seconds
from numpy.typing import NDArray
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from threadpoolctl import threadpool_limits

Table = NDArray[np.float64]  # three inputs, the noise sd, and the target


def generate(rows: int, seed: int) -> Table:
    """Return rows whose noise sd spans a factor of 30."""
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, (rows, 3))
    sd = np.exp(random.uniform(math.log(0.03), math.log(0.9), rows))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * np.cos(x[:, 2]) + sd * random.standard_normal(rows)
    return np.column_stack([x, sd, y])


def arcgp(binary: str, train: Table, test: Table) -> Result:
    """Time the whole command, with its reading."""
    with tempfile.TemporaryDirectory() as folder:
        for name, table in {"train.csv": train, "test.csv": test}.items():
            np.savetxt(Path(folder, name), table, delimiter=",", header="a,b,c,sd,y", comments="")
        command = [binary, "train", "train.csv", "-o", "model.npz", "--threads", "1"]
        command += ["--method", "exact", "--noise-sd", "sd"]
        start = children_seconds()
        subprocess.run(command, check=True, capture_output=True, cwd=folder)
        seconds = children_seconds() - start
        command = [binary, "eval", "model.npz", "test.csv", "--json"]
        output = subprocess.run(command, check=True, capture_output=True, cwd=folder).stdout
    scores = json.loads(output)
    return Result(scores["rmse"], scores["mnll"], seconds)


def scikit_learn(train: Table, test: Table) -> Result:
    """Time the fit alone."""
    kernel = 1.0 * Matern(np.ones(3), nu=2.5) + WhiteKernel(0.01)
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the learned noise rightly ends at its bound
        start = time.process_time()
        model = GaussianProcessRegressor(kernel, alpha=train[:, 3] ** 2)
        model.fit(train[:, :3], train[:, 4])
        seconds = time.process_time() - start
    mean, sd = model.predict(test[:, :3], return_std=True)
    error, variance = test[:, 4] - mean, sd**2 + test[:, 3] ** 2
    mnll = np.mean(error**2 / variance + np.log(2 * math.pi * variance)) / 2
    return Result(math.sqrt(np.mean(error**2)), float(mnll), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the arcgp command")
    binary = str(parser.parse_args().binary.resolve())
    test = generate(2000, 0)
    print("| Training rows | Program | RMSE | MNLL | CPU seconds |\n|---|---|---|---|---|")
    for rows in (300, 1000):
        train = generate(rows, rows)
        results = {"arcgp": arcgp(binary, train, test), "scikit-learn": scikit_learn(train, test)}
        for program, r in results.items():
            print(f"| {rows} | {program} | {r.rmse:.3f} | {r.mnll:.3f} | {r.seconds:.2f} |")


if __name__ == "__main__":
    main()
