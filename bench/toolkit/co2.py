"""Compare `arcgp train --method exact` with scikit-learn on the Mauna Loa CO2 series.

Both fit the kernel of scikit-learn's example (Rasmussen and Williams, section 5.4.3) from the
same starting values, on one thread. The data are R's `co2`, so Rscript must be on the path.
The result is Markdown.
"""

from __future__ import annotations

import argparse
import json
import math
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ExpSineSquared, RationalQuadratic, WhiteKernel
from threadpoolctl import threadpool_limits

Table = NDArray[np.float64]  # the year, and then the concentration

KERNEL = (
    "rbf(length~50, variance~2500)"
    " + rbf(length~100, variance~4) * periodic(period=1, length~1)"
    " + rq(length~1, alpha~1, variance~0.25)"
    " + rbf(length~0.1, variance~0.01)"
)


@dataclass
class Result:
    rmse: float
    mnll: float
    seconds: float  # of CPU


def load() -> Table:
    """Return the monthly series."""
    script = "cat(rbind(time(co2), co2))"
    command = ["Rscript", "-e", "options(digits = 12)", "-e", script]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return np.array(text.split(), dtype=np.float64).reshape(-1, 2)


def children_seconds() -> float:
    """Return the CPU time of the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def arcgp(binary: str, train: Table, test: Table) -> Result:
    """Time the whole command, with its reading, saving and scoring."""
    with tempfile.TemporaryDirectory() as folder:
        for name, table in {"train.csv": train, "test.csv": test}.items():
            np.savetxt(Path(folder, name), table, delimiter=",", header="t,co2", comments="")
        command = [binary, "train", "train.csv", "--test", "test.csv", "--json", "--threads", "1"]
        command += ["--method", "exact", "--kernel", KERNEL]
        start = children_seconds()
        output = subprocess.run(command, check=True, capture_output=True, cwd=folder).stdout
        seconds = children_seconds() - start
    scores = json.loads(output)
    return Result(scores["rmse"], scores["mnll"], seconds)


def scikit_learn(train: Table, test: Table) -> Result:
    """Time the fit alone."""
    kernel = (
        2500 * RBF(50)
        + 4 * RBF(100) * ExpSineSquared(1, 1, periodicity_bounds="fixed")
        + 0.25 * RationalQuadratic(1, 1)
        + 0.01 * RBF(0.1)
        + WhiteKernel(0.01, noise_level_bounds=(1e-5, 1e5))
    )
    centre = train[:, 1].mean()
    with threadpool_limits(1):
        start = time.process_time()
        model = GaussianProcessRegressor(kernel).fit(train[:, :1], train[:, 1] - centre)
        seconds = time.process_time() - start
    mean, sd = model.predict(test[:, :1], return_std=True)
    error = test[:, 1] - centre - mean
    mnll = np.mean((error / sd) ** 2 + np.log(2 * math.pi * sd**2)) / 2
    return Result(math.sqrt(np.mean(error**2)), float(mnll), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the arcgp command")
    binary = str(parser.parse_args().binary.resolve())
    table = load()
    row = np.arange(len(table))
    print("| Test rows | Program | RMSE | MNLL | CPU seconds |\n|---|---|---|---|---|")
    for name, held in {
        "every fifth month": row % 5 == 2,
        "the last 5 years": row >= len(table) - 60,
        "the last 10 years": row >= len(table) - 120,
    }.items():
        train, test = table[~held], table[held]
        results = {"arcgp": arcgp(binary, train, test), "scikit-learn": scikit_learn(train, test)}
        for program, r in results.items():
            print(f"| {name} | {program} | {r.rmse:.3f} | {r.mnll:.3f} | {r.seconds:.2f} |")


if __name__ == "__main__":
    main()
