"""Tables for the tests. Public sets come from the folder that $HORNBEAM_DATA names."""

import csv
import json
import os
from pathlib import Path

import pandas as pd
import pytest

SUITE = (  # noqa: SIM905
    "adult audiology breast-cancer car credit-a credit-g diabetes glass heart-c hypothyroid iris "
    "kr-vs-kp labor letter lymphography mushroom nursery primary-tumor segment soybean splice "
    "tic-tac-toe vehicle vote zoo"
).split()

# Quinlan (1986), with the temperatures and humidities of Quinlan (1993).
_DAYS = [
    ("sunny", "hot", 85, "high", 85, "weak", "no"),
    ("sunny", "hot", 80, "high", 90, "strong", "no"),
    ("overcast", "hot", 83, "high", 78, "weak", "yes"),
    ("rain", "mild", 70, "high", 96, "weak", "yes"),
    ("rain", "cool", 68, "normal", 80, "weak", "yes"),
    ("rain", "cool", 65, "normal", 70, "strong", "no"),
    ("overcast", "cool", 64, "normal", 65, "strong", "yes"),
    ("sunny", "mild", 72, "high", 95, "weak", "no"),
    ("sunny", "cool", 69, "normal", 70, "weak", "yes"),
    ("rain", "mild", 75, "normal", 80, "weak", "yes"),
    ("sunny", "mild", 75, "normal", 70, "strong", "yes"),
    ("overcast", "mild", 72, "high", 90, "strong", "yes"),
    ("overcast", "hot", 81, "normal", 75, "weak", "yes"),
    ("rain", "mild", 71, "high", 80, "strong", "no"),
]


def play_tennis(*, numeric=False):
    days = pd.DataFrame(_DAYS)[[0, 1 + numeric, 3 + numeric, 5, 6]]
    days.columns = ["outlook", "temperature", "humidity", "wind", "play"]
    return _target_last(days)


def data_file(name):
    """Skips the test if the file is not there."""
    folder = os.environ.get("HORNBEAM_DATA")
    if not folder or not Path(folder, name).exists():
        pytest.skip("needs the public data sets: set HORNBEAM_DATA to their folder")
    return Path(folder, name)


def suite(name):
    spec = _index("suite")[name]
    return _read(f"suite/{spec['file']}", [*spec["categorical"], spec["target"]])


def regression(name):
    spec = _index("regression")[name]
    return _read(f"regression/{spec['file']}", spec["categorical"])


def monks(problem, part):
    spec = _index("monks")[f"monks-{problem}"]
    return _read(f"monks/{spec[part]['file']}", [*spec["categorical"], spec["target"]])


def arff(name):
    """One of Weka's plain sample files, with its levels declared in the file's order."""
    levels, rows = {}, []
    for line in data_file(f"formats/arff/{name}.arff").read_text("utf-8").splitlines():
        if line.lower().startswith("@attribute"):
            _, column, kind = line.strip().split(maxsplit=2)
            levels[column.strip("'")] = _cells(kind[1:-1]) if kind.startswith("{") else None
        elif line.strip() and line[0] not in "%@":
            rows.append([None if cell == "?" else cell for cell in _cells(line)])
    frame = pd.DataFrame(rows, columns=list(levels))
    for column, declared in list(levels.items())[:-1]:
        frame[column] = frame[column].astype(pd.CategoricalDtype(declared) if declared else float)
    return _target_last(frame)


def _cells(line):
    return [cell.strip() for cell in next(csv.reader([line], quotechar="'", skipinitialspace=True))]


def _index(folder):
    return json.loads(data_file(f"{folder}/{folder}.json").read_text("utf-8"))


def _read(name, text_columns):
    types = dict.fromkeys(text_columns, str)
    frame = pd.read_csv(data_file(name), dtype=types, keep_default_na=False, na_values=[""])
    return _target_last(frame)


def _target_last(frame):
    return frame.iloc[:, :-1], frame.iloc[:, -1]
