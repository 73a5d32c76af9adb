"""Score `arcgp train` with no flags on tables, beside scikit-learn's boosted trees.

Each folder holds train.csv.gz and test.csv.gz, with the target last. The result is Markdown.
"""

from __future__ import annotations

import argparse
import json
import math
import statistics
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_predict

Scores = dict[str, float]


def arcgp(binary: str, folder: Path, seed: int) -> Scores:
    """Return what the command prints for one seed."""
    files = [str(folder / "train.csv.gz"), "--test", str(folder / "test.csv.gz")]
    command = [binary, "train", *files, "--json", "--seed", str(seed)]
    scores: Scores = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return scores


def boosting(folder: Path, classify: bool) -> tuple[float, float]:
    """Return the error and the MNLL of HistGradientBoosting with its defaults.

    Text is one-hot encoded. A regression's density is normal, with the variance of its
    cross-validated residuals.
    """
    train, test = (pd.read_csv(folder / f"{part}.csv.gz") for part in ("train", "test"))
    both, n = pd.concat([train, test]), len(train)
    inputs = both.iloc[:, :-1]
    for name in inputs.columns[inputs.columns.str.lower() == "date"]:
        inputs[name] = pd.to_datetime(inputs[name]).astype("int64")
    x, y = pd.get_dummies(inputs).to_numpy(float), both.iloc[:, -1].to_numpy()
    if classify:
        model = HistGradientBoostingClassifier(random_state=0).fit(x[:n], y[:n])
        p = (model.predict_proba(x[n:]) * (y[n:, None] == model.classes_)).sum(1)
        return float(np.mean(model.predict(x[n:]) != y[n:])), float(-np.log(p.clip(1e-15)).mean())
    model = HistGradientBoostingRegressor(random_state=0)
    variance = np.mean((cross_val_predict(model, x[:n], y[:n], cv=5) - y[:n]) ** 2)
    square = np.mean((model.fit(x[:n], y[:n]).predict(x[n:]) - y[n:]) ** 2)
    return math.sqrt(square), (math.log(2 * math.pi * variance) + square / variance) / 2


def summary(runs: list[Scores], key: str) -> str:
    """Return the mean over the seeds, and its standard error if there are several."""
    if key not in runs[0]:
        return ""
    values = [run[key] for run in runs]
    error = f" ± {statistics.stdev(values) / math.sqrt(len(values)):.1g}" if values[1:] else ""
    return number(statistics.mean(values)) + error


def number(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 10 else f"{value:,.{2 if abs(value) < 100 else 0}f}"


def main() -> None:
    p = argparse.ArgumentParser(description=__doc__)
    p.add_argument("folders", nargs="+", type=Path)
    p.add_argument("--arcgp", default="arcgp", help="the command to run")
    p.add_argument("--seeds", type=int, default=3, help="runs on each table")
    args = p.parse_args()
    print("| Table | Error | MNLL | 95% coverage | Slowest fit, s | Trees' error | Trees' MNLL |")
    print("|---|---|---|---|---|---|---|")
    for folder in args.folders:
        runs = [arcgp(args.arcgp, folder, seed) for seed in range(args.seeds)]
        classify = "error_rate" in runs[0]
        keys = ("error_rate" if classify else "rmse", "mnll", "coverage95")
        seconds = max(run["train_seconds"] for run in runs)
        cells = [folder.name, *(summary(runs, key) for key in keys), f"{seconds:.1f}"]
        print("|", " | ".join([*cells, *map(number, boosting(folder, classify))]), "|", flush=True)


if __name__ == "__main__":
    main()
