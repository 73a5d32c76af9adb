"""Score `arcgp train` with no flags on tables, beside LightGBM, CatBoost and an older arcgp.

Each folder holds train.csv.gz and test.csv.gz, with the target last. The tables go to standard
output as Markdown. Results are kept in the file --results, and a contender that it has for a
table is not run again.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import coverage_groups
import picture

Result = dict[str, Any]
Results = dict[str, dict[str, Result]]  # by table, then by contender

PEERS = ("lightgbm", "catboost")


def run(command: list[str]) -> tuple[Result, float]:
    """Return the JSON that a command prints, and its user and system seconds."""
    before = os.times()
    output = subprocess.run(command, check=True, capture_output=True).stdout
    after = os.times()
    used = after.children_user + after.children_system
    return json.loads(output), used - before.children_user - before.children_system


def arcgp(binary: str, folder: Path, flags: list[str], groups: bool = False) -> Result:
    """Train and test once. The CPU time is that of the whole command."""
    train, test = folder / "train.csv.gz", folder / "test.csv.gz"
    with tempfile.TemporaryDirectory() as scratch:
        model = str(Path(scratch, "model.npz"))
        command = [binary, "train", str(train), "--test", str(test), "--json", "-o", model]
        printed, seconds = run(command + flags)
        result = {
            "error": printed.get("rmse", printed.get("error_rate")),
            "mnll": printed["mnll"],
            "cpu_seconds": seconds,
        }
        if groups and "rmse" in printed:
            result["coverage"] = coverage_groups.measure(binary, model, train, test)
    return result


def contend(name: str, folder: Path, args: argparse.Namespace) -> Result:
    if name in PEERS:
        files = [str(folder / f"{part}.csv.gz") for part in ("train", "test")]
        script = Path(__file__).with_name("trees.py")
        return run([sys.executable, str(script), name, *files])[0]
    if name == "older":
        return arcgp(args.older, folder, [])
    if name == "default":
        return arcgp(args.arcgp, folder, [], groups=True)
    return arcgp(args.arcgp, folder, name.split())


def print_table(results: Results, contenders: list[str]) -> None:
    measures = {"error": "Error", "mnll": "MNLL", "cpu_seconds": "CPU s"}
    heads = [f"{title}: {name}" for title in measures.values() for name in contenders]
    print("| Table |", " | ".join(heads), "|")
    print("|---|" + "--:|" * len(heads))
    for table, own in results.items():
        cells = [f"{own[name][measure]:.4g}" for measure in measures for name in contenders]
        print(f"| {table} |", " | ".join(cells), "|")


def print_summary(results: Results) -> None:
    def mean_ratio(measure: str, others: tuple[str, ...]) -> str:
        ratios = {
            table: own["default"][measure] / min(own[name][measure] for name in others)
            for table, own in results.items()
        }
        worst = max(ratios, key=lambda table: ratios[table])
        mean = statistics.geometric_mean(ratios.values())
        return f"{mean:.3f} as a geometric mean, and {ratios[worst]:.3f} on {worst}"

    print("\nError over the better peer's:", mean_ratio("error", PEERS))
    for peer in PEERS:
        print(f"CPU time over {peer}'s:", mean_ratio("cpu_seconds", (peer,)))
    if all("older" in own for own in results.values()):
        print("Error over the older arcgp's:", mean_ratio("error", ("older",)))
        print("CPU time over the older arcgp's:", mean_ratio("cpu_seconds", ("older",)))
        changes = [own["default"]["mnll"] - own["older"]["mnll"] for own in results.values()]
        print(f"MNLL less the older arcgp's: {math.fsum(changes) / len(changes):+.3f} on average")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--arcgp", default="arcgp", help="the command to score")
    parser.add_argument("--older", help="another build, to compare with")
    parser.add_argument("--times", nargs="*", default=[], help="budgets to try too, such as 1s")
    parser.add_argument("--results", type=Path, default=Path("accuracy.json"))
    parser.add_argument("--picture", help="draw error against CPU time in this PNG file")
    args = parser.parse_args()

    contenders = ["default", *(["older"] if args.older else []), *PEERS]
    budgets = [f"--time {time}" for time in args.times]
    kept: Results = json.loads(args.results.read_text()) if args.results.exists() else {}
    for folder in args.folders:
        own = kept.setdefault(folder.name, {})
        for name in contenders + budgets:
            if name not in own:
                own[name] = contend(name, folder, args)
                args.results.write_text(json.dumps(kept))

    results = {folder.name: kept[folder.name] for folder in args.folders}
    print_table(results, contenders)
    print_summary(results)
    coverage_groups.print_table({t: own["default"].get("coverage") for t, own in results.items()})
    if args.picture:
        picture.draw(args.picture, results, ["default", *budgets])


if __name__ == "__main__":
    main()
