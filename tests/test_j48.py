"""C4.5 against Weka's J48 itself. Needs a JDK, and Debian's `weka` or a jar named by $WEKA_JAR."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest

from hornbeam import C45Classifier

SETTINGS = {
    "default": ("", {}),
    "unpruned": ("-U", {"confidence": None}),
    "no_raising": ("-S", {"subtree_raising": False}),
    "strict": ("-C 0.1 -M 5", {"confidence": 0.1, "min_samples_leaf": 5}),
}
LARGE = ("adult", "letter")
JOBS = [
    (name, setting)
    for name in datasets.SUITE
    for setting in SETTINGS
    if setting == "default" or name not in LARGE
]

BRANCH = re.compile(r"((?:\|   )*)a(\d+) (<=|>|=) ([^:]+)(?:: c(\d+) \(([^/)]+)/?([^)]*)\))?")


@cache
def load(name):
    """A set with plain names, its labels, and rows to ask about, half of them with extra gaps."""
    X, y = datasets.suite(name)
    X = pd.DataFrame({f"a{at}": plain(X[column]) for at, column in enumerate(X)})
    rng = np.random.default_rng(0)
    asked = X.iloc[rng.permutation(len(X))[:400]]
    asked = pd.concat([asked, asked.mask(rng.random(asked.shape) < 0.2)], ignore_index=True)
    return X, y.astype("category").cat.codes.to_numpy(), asked


def plain(values):
    if not pd.api.types.is_numeric_dtype(values):
        levels = values.astype("category")
        return levels.cat.rename_categories([f"v{at}" for at in range(values.nunique())])
    # J48 will not cut between values within 1e-5 of each other, and Hornbeam will, by design.
    # Where a column comes near that, both are given it in whole millionths.
    if (np.diff(np.unique(values.dropna())) < 1e-4).any():
        return (values * 1e6).round()
    return values.astype(float)


def write_arff(path, X, y, n_classes):
    lines = ["@relation table"]
    for name, values in X.items():
        nominal = values.dtype == "category"
        kind = "{" + ",".join(values.cat.categories) + "}" if nominal else "numeric"
        lines.append(f"@attribute {name} {kind}")
    lines += ["@attribute class {" + ",".join(f"c{at}" for at in range(n_classes)) + "}", "@data"]
    rows = X.assign(label=y).to_csv(header=False, index=False, na_rep="?")
    path.write_text("\n".join([*lines, rows]))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    jar = Path(os.environ.get("WEKA_JAR") or "/usr/share/java/weka.jar").resolve()
    if not (jar.is_file() and shutil.which("java") and shutil.which("javac")):
        pytest.skip("needs a JDK and Weka: install Debian's weka, or set WEKA_JAR")
    folder = tmp_path_factory.mktemp("j48")
    for name in datasets.SUITE:
        X, y, asked = load(name)
        write_arff(folder / f"{name}.arff", X, [f"c{label}" for label in y], y.max() + 1)
        write_arff(folder / f"{name}.ask.arff", asked, None, y.max() + 1)
    jobs = (f"{name}\t{name}.{setting}\t{SETTINGS[setting][0]}\n" for name, setting in JOBS)
    (folder / "jobs").write_text("".join(jobs))
    source = Path(__file__).resolve().with_name("RunJ48.java")
    subprocess.run(["java", "-cp", jar, source, "jobs"], cwd=folder, check=True)
    return folder


def printed_branches(text):
    """For each line of J48's tree: (depth, column, relation, level, class), and its numbers."""
    for match in filter(None, map(BRANCH.fullmatch, text.splitlines())):
        indent, column, relation, value, label, weight, errors = match.groups()
        level, cut = (value, 0.0) if relation == "=" else (None, float(value))
        shape = (len(indent) // 4, int(column), relation, level, label and int(label))
        yield shape, (cut, float(weight or 0), float(errors or 0))


def model_branches(model, node=0, depth=0):
    for child, selector in enumerate(model.branches(node), model.nodes["first_child"][node]):
        if selector.levels is not None:
            (code,) = selector.levels
            relation, level, cut = "=", model.schema.columns[selector.column].levels[code], 0.0
        elif selector.above is None:
            relation, level, cut = "<=", None, selector.at_most
        else:
            relation, level, cut = ">", None, selector.above
        label, weight, errors = None, 0.0, 0.0
        if model.nodes["n_children"][child] == 0:
            label, weight = int(model.verdicts[child]), model.weights[child]
            errors = weight - model.totals[child, label]
        yield (depth, selector.column, relation, level, label), (cut, weight, errors)
        yield from model_branches(model, child, depth + 1)


@pytest.mark.parametrize(("name", "setting"), JOBS)
def test_same_tree_and_probabilities(results, name, setting):
    X, y, asked = load(name)
    model = C45Classifier(**SETTINGS[setting][1]).fit(X, y).model_
    printed = (results / f"{name}.{setting}.tree").read_text()
    assert len(model.nodes) == int(re.search(r"Size of the tree\s*:\s*(\d+)", printed)[1])

    shapes, numbers = zip(*model_branches(model), strict=True)
    their_shapes, their_numbers = zip(*printed_branches(printed), strict=True)
    assert shapes == their_shapes
    differences = np.abs(np.subtract(numbers, their_numbers))
    assert differences[:, 0].max() <= 5.01e-7  # J48 prints six places of a cut
    assert differences[:, 1:].max() <= 5.01e-3  # and two of a weight

    rates = np.loadtxt(results / f"{name}.{setting}.rates")
    np.testing.assert_allclose(model.predict_proba(asked), rates, atol=1e-9)
