"""Peers in R, Java and Orange. Each loads the table, times its own fits, and prints the best."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.tables import Table
from benchmarks.timing import (
    LONG_SECONDS,
    REPEATS,
    WARM_UP_ROWS,
    Measurement,
    Skipped,
    with_leaves,
    with_rules,
)

HERE = Path(__file__).parent
DEBIAN_WEKA = "/usr/share/java/weka.jar"
NO_PACKAGE = 3  # The exit status of a runner whose learner is not installed.
LIKE_ORANGE = {
    "criterion": "entropy",
    "star_size": 5,
    "max_selectors": 5,
    "value_sets": False,
    "prune": False,
}


def time_r(learner: str, table: Table, once: bool = False) -> Measurement:
    """Time `c50`, `rpart-cv`, `rpart-surrogates` or `rpart-defaults`."""
    return with_leaves(*_time([*_r(), learner], table, once))


def time_j48(table: Table) -> Measurement:
    return with_leaves(*_time([*_java(), "J48"], table))


def time_jrip(table: Table, once: bool = False) -> Measurement:
    return with_rules(*_time([*_java(), "JRip"], table, once))


def time_orange_cn2(table: Table) -> Measurement:
    """Orange's ordered CN2 with the settings of `LIKE_ORANGE`."""
    return with_rules(*_time(_orange(), table))


def score_rpart(table: Table, folds: np.ndarray) -> tuple[float, float]:
    """The held-out accuracy and the mean number of conditions."""
    table = Table(pd.concat([pd.Series(folds), table.X], axis=1), table.y)
    accuracy, conditions = _run(_r("score_rpart.R"), table)
    return float(accuracy), float(conditions)


def versions() -> list[str]:
    """Name the versions of those peers that are installed."""
    found = []
    for command in (_r, _java, _orange):
        try:
            found += _output([*command(), "versions"]).splitlines()
        except Skipped:
            continue
    return found


def _r(script: str = "fit.R") -> list[str]:
    rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if rscript is None:
        raise Skipped("no Rscript; set RSCRIPT")
    return [rscript, str(HERE / script)]


def _java() -> list[str]:
    jar = os.environ.get("WEKA_JAR", DEBIAN_WEKA)
    if not Path(jar).is_file():
        raise Skipped("no weka.jar; set WEKA_JAR")
    if not (shutil.which("java") and shutil.which("javac")):
        raise Skipped("no JDK")  # Running a source file takes the compiler.
    return ["java", "-cp", jar, str(HERE / "FitWeka.java")]


def _orange() -> list[str]:
    python = shutil.which(os.environ.get("ORANGE_PYTHON", sys.executable))
    if python is None:
        raise Skipped("ORANGE_PYTHON names no program")
    return [python, "-P", str(HERE / "fit_orange.py")]


def _time(command: list[str], table: Table, once: bool = False) -> tuple[float, int]:
    """`once` warms up on few rows, and repeats only a fit that takes under a second."""
    protocol = (300, REPEATS, 1.0) if once else (WARM_UP_ROWS, REPEATS, LONG_SECONDS)
    seconds, size = _run(command, table, *protocol)
    return float(seconds), int(size)


def _run(command: list[str], table: Table, *arguments: object) -> list[str]:
    """The last two words that a command prints."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.arff")
        _write_arff(table, path)
        return _output([*command, *map(str, (path, *arguments))]).split()[-2:]


def _output(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == NO_PACKAGE:
        raise Skipped(done.stdout.strip())
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def _write_arff(table: Table, path: Path) -> None:
    """Write the table, class last, with plain names and values that no reader needs quoted."""
    header, columns = ["@relation table"], []
    for index, (_, column) in enumerate(pd.concat([table.X, table.y], axis=1).items()):
        kind = "numeric"
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels = [f"v{code}" for code in range(len(column.cat.categories))]
            column = column.cat.rename_categories(levels)
            kind = "{" + ",".join(levels) + "}"
        header.append(f"@attribute x{index} {kind}")
        columns.append(column)
    path.write_text("\n".join([*header, "@data", ""]), "utf-8")
    pd.concat(columns, axis=1).to_csv(path, mode="a", header=False, index=False, na_rep="?")
