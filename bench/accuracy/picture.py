"""Error against CPU time, with a panel for each table."""

from __future__ import annotations

import math
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

COLUMNS = 4

# Okabe and Ito's colours, which the colour-blind can tell apart.
OURS = "#d55e00"
PEERS = {"lightgbm": ("LightGBM", "#0072b2", "s"), "catboost": ("CatBoost", "#009e73", "^")}


def draw(path: str, results: dict[str, dict[str, dict[str, Any]]], ours: list[str]) -> None:
    """Draw the contenders named in ours, of which the first is the default, and the peers."""
    rows = math.ceil(len(results) / COLUMNS)
    figure = Figure(figsize=(2.6 * COLUMNS, 2.2 * rows + 0.4), layout="constrained")
    for i, (table, own) in enumerate(results.items()):
        axes = figure.add_subplot(rows, COLUMNS, i + 1)
        points = [(own[name]["cpu_seconds"], own[name]["error"]) for name in ours]
        axes.plot(*points[0], "o", color=OURS, markersize=8, label="arcgp, no flags")
        for k, point in enumerate(points[1:]):
            label = None if k else "arcgp, " + " and ".join(ours[1:])
            axes.plot(*point, "o", color=OURS, markerfacecolor="none", label=label)
        for name, (label, colour, mark) in PEERS.items():
            axes.plot(own[name]["cpu_seconds"], own[name]["error"], mark, color=colour, label=label)
        axes.set(title=table, xscale="log", xlim=(0.05, 100))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(y=0.25)
        axes.grid(alpha=0.3)
    figure.supylabel("RMSE or error rate")
    figure.supxlabel("CPU seconds")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=100)
