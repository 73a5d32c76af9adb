"""Flags, data, timing and scoring shared by the peer implementations."""

from __future__ import annotations

import argparse
import gzip
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Table: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]

MAX_CLASSES = 20  # an integer target with more distinct values is a regression target


@dataclass(frozen=True)
class Data:
    """Scaled inputs, with standardised targets (regression) or one-hot rows."""

    x: Floats
    y: Floats
    x_test: Floats
    y_test: Floats
    classify: bool
    y_scale: float = 1.0


def parser(description: str | None) -> argparse.ArgumentParser:
    """Return the flags that every peer takes."""
    p = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    source = p.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, help="folder with {train,test}.csv.gz or IDX files")
    source.add_argument("--synthetic", metavar="ROWS,INPUTS,CLASSES", help="0 classes: regression")
    p.add_argument("--features", type=int, default=100, help="random features or inducing points")
    p.add_argument("--hidden", type=int, default=3, help="GPs in the hidden layer")
    p.add_argument("--batch", type=int, default=200, help="rows per step")
    p.add_argument("--mc", type=int, default=1, help="Monte Carlo samples per training row")
    p.add_argument("--mc-test", type=int, default=100, help="Monte Carlo samples per test row")
    p.add_argument("--steps", type=int, default=20_000, help="Adam steps, in whole blocks")
    p.add_argument("--seconds", type=float, default=np.inf, help="stop early after this long")
    p.add_argument("--block", type=int, default=100, help="steps per timed block")
    p.add_argument("--lr", type=float, default=0.01, help="Adam step size")
    p.add_argument("--scaling", choices=["standard", "robust"], default="standard", help="inputs")
    p.add_argument("--threads", type=int, default=1, help="CPUs to run on")
    p.add_argument("--seed", type=int, default=0, help="random seed")
    p.add_argument("--serve", action="store_true", help="time steps on request, for ../compare")
    return p


def limit_cpus(count: int) -> None:
    """Pin the process to its first `count` allowed CPUs; call before any thread pool starts."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])


def load(args: argparse.Namespace) -> Data:
    """Read or synthesise the data set that the flags name."""
    if args.synthetic:
        return _synthetic(*map(int, args.synthetic.split(",")))
    if not (args.data / "train.csv.gz").exists():
        return _images(args.data)
    return from_tables(*read_tables(args.data), args.scaling)


def read_tables(folder: Path) -> tuple[Table, Table]:
    """Read the training and test tables; a text column becomes one indicator per level."""
    train, test = (
        np.loadtxt(folder / f"{part}.csv.gz", dtype=object, delimiter=",", skiprows=1)
        for part in ("train", "test")
    )
    columns = []
    for column in np.concatenate([train, test]).T:
        try:
            columns.append(column.astype(np.float64))
        except ValueError:
            columns.extend(column == level for level in np.unique(column[: len(train)]))
    table = np.column_stack(columns)
    return table[: len(train)], table[len(train) :]


def from_tables(train: Table, test: Table, scaling: str) -> Data:
    """Scale two raw tables (target last) with the statistics of the first."""
    inputs = train[:, :-1], test[:, :-1]
    x, x_test = _standardise(*(_tame(*inputs) if scaling == "robust" else inputs))
    y, y_test = train[:, -1:], test[:, -1:]
    labels = np.unique(y)
    if len(labels) <= MAX_CLASSES and np.all(labels == labels.round()):
        return Data(x, _f32(y == labels), x_test, _f32(y_test == labels), classify=True)
    mean, sd = y.mean(), float(y.std())
    return Data(x, _f32((y - mean) / sd), x_test, _f32((y_test - mean) / sd), False, sd)


def _f32(values: NDArray[np.generic]) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float32)


def _tame(x: Table, x_test: Table) -> tuple[Table, Table]:
    """Compress heavy-tailed columns with asinh, and clip outliers at 8 robust deviations."""
    core = x.clip(*np.quantile(x, [0.01, 0.99], axis=0))
    sd = np.where(np.ptp(core, axis=0) > 0, core.std(0), x.std(0))
    sd[sd == 0] = 1
    heavy = (((core - core.mean(0)) / sd) ** 4).mean(0) > 8
    median = np.median(x, axis=0)

    def transform(rows: Table) -> Table:
        z = (rows - median) / sd
        return np.where(heavy, np.arcsinh(z / 0.3), z).clip(-8, 8)

    return transform(x), transform(x_test)


def _standardise(x: Table, x_test: Table) -> tuple[Floats, Floats]:
    mean, sd = x.mean(0), x.std(0)
    sd[sd == 0] = 1
    return _f32((x - mean) / sd), _f32((x_test - mean) / sd)


def _synthetic(rows: int, inputs: int, classes: int) -> Data:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows + 1000, inputs), dtype=np.float32)
    f = np.sin(x @ _f32(rng.standard_normal((inputs, max(classes, 1))) / np.sqrt(inputs)))
    f += 0.1 * rng.standard_normal(f.shape, dtype=np.float32)
    y = _f32(np.eye(classes)[f.argmax(1)] if classes else f)
    return Data(x[:rows], y[:rows], x[rows:], y[rows:], classify=classes > 0)


def _images(folder: Path) -> Data:
    def read(stem: str) -> NDArray[np.uint8]:
        raw = gzip.decompress((folder / f"{stem}-ubyte.gz").read_bytes())
        shape = np.frombuffer(raw, ">u4", count=raw[3], offset=4)
        return np.frombuffer(raw, np.uint8, offset=4 + shape.nbytes).reshape(shape[0], -1)

    x, x_test = (_f32(_f32(read(f"{part}-images-idx3")) / 255) for part in ("train", "t10k"))
    y, y_test = (_f32(read(f"{part}-labels-idx1") == np.arange(10)) for part in ("train", "t10k"))
    return Data(x, y, x_test, y_test, classify=True)


def batches(rows: int, batch: int, block: int, seed: int) -> Iterator[Indices]:
    """Yield (block, batch) arrays of row numbers, cut from an endless run of shuffled epochs."""
    rng = np.random.default_rng(seed)
    need = block * batch
    queue = np.empty(0, np.int64)
    while True:
        epochs = -((len(queue) - need) // rows)
        queue = np.concatenate([queue, *(rng.permutation(rows) for _ in range(epochs))])
        yield queue[:need].reshape(block, batch).astype(np.int32)
        queue = queue[need:]


def process_age() -> float:
    """Return the seconds since this process started (Linux)."""
    ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    return time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")


def serve(work: Callable[[], object], operations: int = 1) -> NoReturn:
    """For each line of standard input, call `work` and print its seconds per operation."""
    for _ in sys.stdin:
        start = time.perf_counter()
        work()
        print((time.perf_counter() - start) / operations, flush=True)
    sys.exit()


def train(args: argparse.Namespace, rows: int, run: Callable[[Indices], None]) -> dict[str, float]:
    """Time `run`, which takes one step per row of its argument, block by block."""
    source = batches(rows, args.batch, args.block, args.seed)
    if args.serve:
        serve(lambda: run(next(source)), args.block)
    times: list[float] = []
    while len(times) * args.block < args.steps and sum(times) < args.seconds:
        start = time.perf_counter()
        run(next(source))
        times.append(time.perf_counter() - start)
    return {
        "steps": len(times) * args.block,
        "us_per_step": 1e6 * min(times) / args.block,
        "us_per_step_median": 1e6 * float(np.median(times)) / args.block,
        "train_s": sum(times),
        "train_peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def score(data: Data, mean: Floats, log_density: Floats) -> dict[str, float]:
    """Score predictive means (or class probabilities) and log densities, in original units."""
    mnll = float(np.log(data.y_scale) - log_density.mean())
    if data.classify:
        return {"error_rate": float(np.mean(mean.argmax(1) != data.y_test.argmax(1))), "mnll": mnll}
    return {"rmse": data.y_scale * float(np.sqrt(np.mean((mean - data.y_test) ** 2))), "mnll": mnll}


def report(peer: str, args: argparse.Namespace, results: dict[str, float]) -> None:
    """Print the run as one line of JSON."""
    shape = {k: getattr(args, k) for k in ("kernel", "features", "hidden", "batch", "mc", "seed")}
    numbers = {k: round(v, 4) for k, v in (results | {"wall_s": process_age()}).items()}
    name = args.synthetic or args.data.name
    print(json.dumps({"peer": peer, "data": name} | shape | numbers), flush=True)
