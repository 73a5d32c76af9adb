"""The coverage of 95% intervals within groups of test rows."""

from __future__ import annotations

import io
import subprocess
from pathlib import Path

import pandas as pd

LEAST_ROWS = 100  # of a group that is reported
RARE = 5  # training rows, below which a level is rare

Coverage = dict[str, tuple[float, int]]  # by group: the share covered, and the rows


def measure(binary: str, model: str, train_path: Path, test_path: Path) -> Coverage:
    command = [binary, "predict", model, str(test_path)]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    predicted = pd.read_csv(io.BytesIO(output))
    train, test = (
        pd.read_csv(path, keep_default_na=False, na_values=[""]) for path in (train_path, test_path)
    )
    y = test.pop(test.columns[-1])
    covered = (predicted["lower95"] <= y) & (y <= predicted["upper95"])

    groups = {"all": pd.Series(True, index=y.index)}
    for column in ("mean", "sd"):
        fifths = pd.qcut(predicted[column].rank(method="first"), 5, labels=False)
        groups |= {f"{column} {fifth + 1}": fifths == fifth for fifth in range(5)}
    groups["gaps"] = test.isna().any(axis=1)
    groups["rare"] = pd.Series(False, index=y.index)
    for name in test.select_dtypes(exclude=["number", "bool"]):
        counts = test[name].map(train[name].value_counts()).fillna(0)
        groups["rare"] |= test[name].notna() & (counts < RARE)
    return {
        name: (float(covered[rows].mean()), int(rows.sum()))
        for name, rows in groups.items()
        if rows.sum() >= LEAST_ROWS
    }


def print_table(tables: dict[str, Coverage | None]) -> None:
    def cell(coverage: Coverage, *groups: str) -> str:
        return " ".join(f"{100 * coverage[g][0]:.1f}" for g in groups if g in coverage)

    print("\n| Table | Rows | All | Fifths of the mean | Fifths of the sd | Gaps | Rare levels |")
    print("|---|--:|--:|---|---|--:|--:|")
    for table, coverage in tables.items():
        if not coverage:
            continue
        fifths = [cell(coverage, *(f"{c} {i}" for i in range(1, 6))) for c in ("mean", "sd")]
        others = [cell(coverage, "gaps"), cell(coverage, "rare")]
        cells = [str(coverage["all"][1]), cell(coverage, "all"), *fifths, *others]
        print(f"| {table} |", " | ".join(cells), "|")
