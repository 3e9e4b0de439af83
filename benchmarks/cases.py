"""What is measured, against whom, and the targets. Nothing is loaded until a case runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import concepts, external, memory, reading, reasons, startup, tables
from benchmarks.boosters import BOOSTERS, DEPTH
from benchmarks.estimators import Learner, cart_pair, ours
from benchmarks.tables import COLUMNS, Table
from benchmarks.timing import Measurement

DTYPES = {"f32": "float32", "f64": "float64"}
SKLEARN = "scikit-learn"


@dataclass(frozen=True)
class Peer:
    name: str
    measure: Callable[[], Measurement]
    speedup: float | None = None  # Hornbeam must be at least this many times as fast,
    slowdown: float | None = None  # or may take at most this many times as long.


@dataclass(frozen=True)
class Case:
    name: str
    work: str
    measure: Callable[[], Measurement]
    peers: tuple[Peer, ...] = ()
    speedup_on_fastest: float | None = None
    max_bytes: float | None = None  # Set if the case measures memory, not time.


def all_cases(data: Path | None, scale: float) -> list[Case]:
    large, medium = tables.scaled(1_000_000, scale), tables.scaled(100_000, scale)
    return [
        *_large_cases(large, medium),
        *_variant_cases(medium),
        *_public_cases(data, scale),
        *_rule_cases(data, scale),
        *_concept_cases(large),
        *_reason_cases(data, scale),
        _reading_case(large),
        *_small_cases(),
        *_memory_cases(large),
        *_startup_cases(),
    ]


def _large_cases(rows: int, slice_rows: int) -> Iterator[Case]:
    for suffix, dtype in DTYPES.items():
        table = partial(tables.numeric, rows, dtype)
        shape = f"{rows:,} x {COLUMNS} {dtype}"
        full = cart_pair(table)
        shallow = cart_pair(partial(_head, table, slice_rows), max_depth=DEPTH)
        yield _fit_case(f"full-{suffix}", f"CART, full, {shape}", full, 50)
        if suffix == "f32":
            bct = Learner(ours("BCTClassifier"), table)
            yield _fit_case("bct-large", f"BCT beside a full tree, {shape}", (bct, full[1]), 2)
        yield _depth_case(f"depth8-{suffix}", shape, table)
        for name, tree, pair in (("deep", "full", full), ("shallow", f"depth-{DEPTH}", shallow)):
            work = f"predict, {tree} tree, {shape}"
            yield _predict_case(f"predict-{name}-{suffix}", work, pair, table, 2)


def _variant_cases(rows: int) -> Iterator[Case]:
    variants = (
        ("10-classes", "10 classes", {}),
        ("weights", "fractional weights", {}),
        ("gaps", "10% gaps", {}),
        ("entropy", "entropy", {"criterion": "entropy"}),
        ("regression", "regression", {"kind": "Regressor"}),
    )
    for variant, words, options in variants:
        for suffix, dtype in DTYPES.items():
            pair = cart_pair(partial(tables.numeric, rows, dtype, variant), **options)
            work = f"CART, full, {words}, {rows:,} x {COLUMNS} {dtype}"
            yield _fit_case(f"{variant}-{suffix}", work, pair, 20)


def _public_cases(data: Path | None, scale: float) -> Iterator[Case]:
    census = partial(tables.public, data, "census-income", scale)
    yield _depth_case("depth8-census-income", "census-income", census)
    for name in ("adult", "letter"):
        table = partial(tables.public, data, name, scale)
        peers = (
            _peer("rpart, cp=0, ten folds", partial(external.time_r, "rpart-cv"), table, 5),
            _peer("rpart, defaults, ten folds", partial(external.time_r, "rpart-defaults"), table),
        )
        cart = Learner(ours("CARTClassifier"), table)
        yield Case(f"pruned-{name}", f"CART, cross-validated pruning, {name}", cart.time_fit, peers)
    for name in ("adult", "letter", "census-income"):
        table = partial(tables.public, data, name, scale)
        peers = (
            _peer("J48, warm JVM", external.time_j48, table, 10),
            _peer("C5.0", partial(external.time_r, "c50"), table, 4),
        )
        c45 = Learner(ours("C45Classifier"), table)
        yield Case(f"c45-{name}", f"C4.5, {name}", c45.time_fit, peers)


def _rule_cases(data: Path | None, scale: float) -> Iterator[Case]:
    for name in ("credit-g", "vehicle", "kr-vs-kp"):  # Orange is too slow for the large sets.
        table = partial(tables.public, data, name, scale)
        cn2 = Learner(ours("CN2Classifier", **external.LIKE_ORANGE), table)
        peer = _peer("Orange's CN2", external.time_orange_cn2, table, 100)
        yield Case(f"orange-{name}", f"CN2, entropy, unpruned, {name}", cn2.time_fit, (peer,))
    census = partial(tables.public, data, "census-income", scale)
    for learner in ("CN2", "AQ"):
        estimator, prefix = f"{learner}Classifier", learner.lower()
        for name in ("adult", "letter"):
            table = partial(tables.public, data, name, scale)
            peer = _peer("JRip, warm JVM", external.time_jrip, table, 5)
            fit = Learner(ours(estimator), table).time_fit
            yield Case(f"{prefix}-{name}", f"{learner}, {name}", fit, (peer,))
        fit = Learner(ours(estimator), census).time_fit
        yield Case(f"{prefix}-census-income", f"{learner}, census-income", fit)
        work = f"Extra peak memory, {learner}, census-income"
        measure = partial(memory.bytes_a_cell, census, estimator)
        yield Case(f"memory-{prefix}", work, measure, max_bytes=32)


def _concept_cases(rows: int) -> Iterator[Case]:
    for positives in ("many", "few"):
        encoding = partial(concepts.time_encoding, rows, positives)
        peer = Peer("encoding the table", encoding, slowdown=3)
        for name, estimator in (("find-s", "FindS"), ("version-space", "CandidateElimination")):
            work = f"{estimator}, {positives} positives, {rows:,} x {concepts.COLUMNS} nominal"
            fit = partial(concepts.time_concept, estimator, rows, positives)
            yield Case(f"{name}-{positives}", work, fit, (peer,))


def _reason_cases(data: Path | None, scale: float) -> Iterator[Case]:
    for name in ("adult", "letter"):
        table = partial(tables.public, data, name, scale)
        for learner in ("BCT", "C45", "CART", "CN2", "AQ"):
            time = partial(reasons.time_file, Learner(ours(f"{learner}Classifier"), table))
            peer = Peer("`predict` alone", partial(time, reasons=False), slowdown=5)
            work = f"`predict --reasons`, CPU time, {learner}, {name} as CSV"
            measure = partial(time, reasons=True)
            yield Case(f"reasons-{learner.lower()}-{name}", work, measure, (peer,))


def _reading_case(rows: int) -> Case:
    peer = Peer("`polars.read_csv`", partial(reading.time_polars, rows), slowdown=2)
    work = f"Read and encode a CSV file, {rows:,} x {COLUMNS}"
    return Case("read-csv", work, partial(reading.time_examples, rows), (peer,))


def _small_cases() -> Iterator[Case]:
    for name, words in (("array", "NumPy array"), ("frame", "pandas frame")):
        table = partial(tables.iris, as_frame=name == "frame")
        pair, row = cart_pair(table), partial(_head, table, 1)
        yield _fit_case(f"fit-150-{name}", f"fit, 150 rows, {words}", pair, 1)
        yield _predict_case(f"predict-one-{name}", f"predict, one row, {words}", pair, row, 1)


def _memory_cases(rows: int) -> Iterator[Case]:
    learners = (
        ("unpruned", "unpruned CART", "CARTClassifier", {"prune": False}, 16),
        ("cart", "default CART", "CARTClassifier", {}, 32),
        ("bct", "BCT", "BCTClassifier", {}, 32),
        ("c45", "C4.5", "C45Classifier", {}, 32),
        ("id3", "ID3", "ID3Classifier", {}, 32),
    )
    table = partial(tables.numeric, rows, "float64")
    for name, words, estimator, options, limit in learners:
        work = f"Extra peak memory, {words}, {rows:,} x {COLUMNS} float64"
        measure = partial(memory.bytes_a_cell, table, estimator, **options)
        yield Case(f"memory-{name}", work, measure, max_bytes=limit)


def _startup_cases() -> Iterator[Case]:
    runs = (
        ("warm", "whole process", startup.time_warm_fit, 1.5),
        ("first", "first run", startup.time_first_fit, 20),
    )
    for name, words, measure, limit in runs:
        peer = Peer("`import sklearn.tree`", startup.time_import, slowdown=limit)
        yield Case(f"cli-{name}", f"`hornbeam fit` on a small CSV, {words}", measure, (peer,))


def _fit_case(name: str, work: str, pair: tuple[Learner, Learner], speedup: float) -> Case:
    cart, sklearn = pair
    return Case(name, work, cart.time_fit, (Peer(SKLEARN, sklearn.time_fit, speedup),))


def _predict_case(
    name: str, work: str, pair: tuple[Learner, Learner], rows: Callable[[], Table], speedup: float
) -> Case:
    cart, sklearn = (partial(learner.time_predict, rows) for learner in pair)
    return Case(name, work, cart, (Peer(SKLEARN, sklearn, speedup),))


def _depth_case(name: str, words: str, table: Callable[[], Table]) -> Case:
    cart = Learner(ours("CARTClassifier", prune=False, max_depth=DEPTH), table)
    peers = tuple(_peer(booster, time, table) for booster, time in BOOSTERS.items())
    return Case(name, f"CART, depth {DEPTH}, {words}", cart.time_fit, peers, speedup_on_fastest=2)


def _peer(
    name: str,
    time: Callable[[Table], Measurement],
    table: Callable[[], Table],
    speedup: float | None = None,
) -> Peer:
    return Peer(name, lambda: time(table()), speedup)


def _head(table: Callable[[], Table], rows: int) -> Table:
    return table().head(rows)
