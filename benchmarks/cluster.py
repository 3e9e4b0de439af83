"""Measure CART on a local cluster of worker processes: speed, scaling, traffic and memory."""

import argparse
import multiprocessing
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import cycle, product
from pathlib import Path
from time import perf_counter
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, wait

import hornbeam
from benchmarks import machine
from benchmarks.boosters import DEPTH
from benchmarks.report import print_headings, print_row
from benchmarks.tables import COLUMNS, numeric
from benchmarks.timing import REPEATS
from hornbeam.cluster.session import local_cluster

ROWS, PARTITIONS, JUDGED_ROWS = 10_000_000, 10, 400_000
WORKER_MEMORY, SMALL_PARTITION, SPILLED_DEPTH = 10**9, 250_000, 3


def save_table(folder: Path) -> None:
    table = numeric(ROWS, "float32")
    np.save(folder / "X.npy", table.X)
    np.save(folder / "y.npy", table.y)


def partition(at: int, folder: Path, size: int) -> pd.DataFrame:
    """Past the end of the saved table its rows come again, with noise added."""
    lap, start = divmod(at * size, ROWS)
    X, y = (
        np.load(folder / name, mmap_mode="r")[start : start + size] for name in ("X.npy", "y.npy")
    )
    noise = np.random.default_rng(at).random(size, np.float32) / 10 * (lap > 0)
    return pd.DataFrame(
        {f"x{i}": X[:, i] + np.roll(noise, i) for i in range(COLUMNS)} | {"y": y + 0}
    )


def table(folder: Path, rows: int, size: int) -> Any:
    meta = partition(0, folder, 1)[:0]
    return dd.from_map(partition, range(rows // size), folder=folder, size=size, meta=meta)


def in_memory(folder: Path, rows: int) -> tuple[Any, Any]:
    """Evenly placed, since the peers train where the partitions lie."""
    parts, client = table(folder, rows, rows // PARTITIONS).to_delayed(), Client.current()
    places = cycle(client.nthreads())
    held = [client.compute(part, workers=next(places)) for part in parts]
    wait(held)
    frame = dd.from_delayed(held, partition(0, folder, 1)[:0]).persist()
    wait(frame)
    return frame.drop(columns="y"), frame["y"]


@contextmanager
def workers(count: int, **memory: int) -> Iterator[Client]:
    with local_cluster(count, **memory) as cluster, Client(cluster) as client:
        yield client


def cart(X: Any, y: Any, depth: int = DEPTH) -> int:
    return hornbeam.CARTClassifier(prune=False, max_depth=depth).fit(X, y).get_n_leaves()


def lightgbm(X: Any, y: Any) -> int:
    from lightgbm import DaskLGBMClassifier

    options = {"max_depth": DEPTH, "num_leaves": 2**DEPTH, "force_col_wise": True, "verbosity": -1}
    booster = DaskLGBMClassifier(n_estimators=1, **options).fit(X, y).booster_
    return booster.dump_model()["tree_info"][0]["num_leaves"]


def xgboost(X: Any, y: Any) -> int:
    from xgboost import dask as xgb

    client, options = Client.current(), {"objective": "binary:logistic", "max_depth": DEPTH}
    trained = xgb.train(client, options, xgb.DaskQuantileDMatrix(client, X, y), num_boost_round=1)
    return trained["booster"].get_dump()[0].count("leaf=")


def seconds(fit: Callable[[Any, Any], int], X: Any, y: Any) -> float:
    """The best of a few runs, after one to warm up."""
    times = []
    for _ in range(1 + REPEATS):
        began = perf_counter()
        fit(X, y)
        times.append(perf_counter() - began)
    return min(times[1:])


def speed(folder: Path) -> None:
    with workers(2):
        X, y = in_memory(folder, ROWS)
        ours, theirs = (
            seconds(cart, X, y),
            {peer: seconds(peer, X, y) for peer in (lightgbm, xgboost)},
        )
    for peer, time in theirs.items():
        print_row(
            f"Beside {peer.__name__}",
            f"{ours:.2f} s and {time:.2f} s",
            f"{time / ours:.2f}x as fast",
        )


def scaling(folder: Path) -> None:
    times = {}
    for count, rows in ((2, ROWS // 5), *product((1, 2), (ROWS, 2 * ROWS))):
        with workers(count):
            times[count, rows] = seconds(cart, *in_memory(folder, rows))
    for rows in (ROWS, 2 * ROWS):
        one, two = times[1, rows], times[2, rows]
        work = f"Two workers, and one, at {rows // 10**6}M"
        print_row(work, f"{two:.2f} s and {one:.2f} s", f"{one / two:.2f}x as fast")
    few, many = times[2, ROWS // 5], times[2, 2 * ROWS]
    print_row("20M rows, and 2M", f"{many:.2f} s and {few:.2f} s", f"{many / few:.1f}x as long")


def traffic(folder: Path) -> None:
    """All that crosses the loopback interface, Dask's own messages included. Linux only."""
    with workers(2):
        (X, y), before = in_memory(folder, ROWS), 0.0
        for depth in range(1, DEPTH + 1):
            sent = []
            for _ in range(REPEATS):  # the least, since Dask may also move a partition
                start = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
                cart(X, y, depth)
                sent.append((psutil.net_io_counters(pernic=True)["lo"].bytes_sent - start) / 1e6)
            print_row(f"Level {depth}", f"{min(sent) - before:.1f} MB", "")
            before = min(sent)


def memory(folder: Path) -> None:
    """The client's process also runs the scheduler."""
    for times in (0.4, 4):
        rows = (
            round(times * 2 * WORKER_MEMORY / (4 * COLUMNS) / SMALL_PARTITION + 0.5)
            * SMALL_PARTITION
        )
        with workers(2, memory=2 * WORKER_MEMORY):
            warm_up = table(folder, 2_000_000, SMALL_PARTITION)
            cart(warm_up.drop(columns="y"), warm_up["y"])
            frame, began = table(folder, rows, SMALL_PARTITION), perf_counter()
            with resident_sizes() as sizes:
                cart(frame.drop(columns="y"), frame["y"], SPILLED_DEPTH)
            taken = f"{perf_counter() - began:.0f} s"
        work = f"{rows / 1e6:.0f}M rows, {times}x the workers' memory"
        print_row(
            work, taken, f"client: {sizes[0] / 1e6:.0f} MB, and at most {max(sizes) / 1e6:.0f}"
        )


def accuracy(folder: Path) -> None:
    """Of the two learners that may differ, with room in a task for a fifth of the rows."""
    train, test = (partition(at, folder, JUDGED_ROWS) for at in (0, 1))
    room = JUDGED_ROWS // 5 * (100 + 32 * COLUMNS)
    for kind in (hornbeam.C45Classifier, hornbeam.BCTClassifier):
        local = kind().fit(train.drop(columns="y"), train["y"])
        with workers(2), dask.config.set({"hornbeam.task-memory": room}):
            spread = kind().fit(dd.from_pandas(train, PARTITIONS), "y")
        scores = (
            f"{each.score(test, test['y']):.2%} with {each.model_.n_conditions:,} conditions"
            for each in (local, spread)
        )
        print_row(f"{kind.__name__}, on one machine and on the cluster", *scores)


@contextmanager
def resident_sizes() -> Iterator[list[int]]:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.05):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    yield sizes
    done.set()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument("--only", default="", help="speed, scaling, traffic, memory or accuracy")
    only = parser.parse_args().only
    print(machine.describe(with_peers=True), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(save_table, Path(folder)).result()
        print_headings("Work", "Measured", "Result")
        for measure in (speed, scaling, traffic, memory, accuracy):
            if re.search(only, measure.__name__):
                measure(Path(folder))


if __name__ == "__main__":
    main()
