"""Each command as a whole process, beside the script that a user of scikit-learn would write."""

import pickle
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import polars as pl

import hornbeam
from benchmarks.sweep.estimators import Result, sklearn_model
from benchmarks.sweep.peers import Time, seconds
from benchmarks.tables import Table

_READ = """import pickle, pandas as pd, sklearn.metrics, sklearn.tree as t
X = pd.read_csv("table.csv"); y = X.pop("y")
for name in X.select_dtypes(exclude="number"): X[name] = X[name].astype("category").cat.codes
"""
_LOAD = 'tree = pickle.load(open("tree.pickle", "rb"))\n'
_SCRIPTS = {
    "fit": _READ + "print(t.export_text(t.DecisionTreeClassifier().fit(X, y), max_depth=999))",
    "predict": _READ + _LOAD + "print(pd.Series(tree.predict(X)).to_csv(index=False))",
    "judge": _READ + _LOAD + "print(sklearn.metrics.classification_report(y, tree.predict(X)))",
    "describe": _READ + "print(X.describe())",
    "path": _READ + _LOAD + "print(tree.decision_path(X[:1]))",
    "print": "import pickle, sklearn.tree as t\n" + _LOAD + "print(t.export_text(tree))",
}
_FULL = "--learner cart --no-prune --classification"
_COMMANDS = {
    "inspect table.csv --classification": "describe",
    f"fit table.csv {_FULL} --no-evaluate": "fit",
    f"trace table.csv {_FULL}": "fit",
    "predict model.json table.csv": "predict",
    "evaluate model.json table.csv": "judge",
    "report model.json table.csv --out report.html": "judge",
    "explain model.json table.csv --row 1": "path",
    "show model.json": "print",
    "export model.json --to sql": "print",
    "export model.json --to python": "print",
    "export model.json --to onnx --out model.onnx": "print",
    "export model.json --to svg": "print",
}


def sweep(table: Table, only: str, folder: Path) -> Iterator[Result]:
    """The model is BCT's if the sweep has made that, and else a tree of depth 8."""
    chosen = {line: script for line, script in _COMMANDS.items() if re.search(only, f"cli {line}")}
    if not chosen:
        return
    pl.from_pandas(table.X.assign(y=table.y.astype(int))).write_csv(folder / "table.csv")
    (folder / "tree.pickle").write_bytes(pickle.dumps(sklearn_model(table)))
    if (folder / "bct.json").exists():
        (folder / "bct.json").rename(folder / "model.json")
    else:
        tree = hornbeam.CARTClassifier(prune=False, max_depth=8).fit(table.X, table.y.astype(int))
        hornbeam.save(tree, folder / "model.json")

    @cache
    def time(*arguments: str) -> float:
        command = [sys.executable, *arguments]
        return seconds(
            partial(subprocess.run, command, cwd=folder, capture_output=True, check=True)
        )

    for line, script in chosen.items():
        words = line.split()
        ours, theirs = time("-m", "hornbeam", *words), time("-c", _SCRIPTS[script])
        work = " ".join(words[:1] + words[2:4] * (words[0] == "export"))
        yield Result(f"cli: {work}", ours, "pandas and scikit-learn", Time(theirs))
