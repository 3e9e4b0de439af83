"""The picture says what the text says, marks the way that `predict` goes, and can be read."""

import json
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sklearn
from browser import probe
from test_cli import run  # noqa: F401
from test_exports import LEARNERS, case

import hornbeam
from hornbeam.present.diagram import Diagram

SAVED = Path(__file__).parent / "models" / "cart.json"
MARKUP = "</script><img src=x>&lt;\\N"


@cache
def wordy():
    """Long names, long sets of values, wide letters, markup and many classes."""
    rng = np.random.default_rng(0)
    values = np.array([f"{'W' * (at % 9)}値{at} {MARKUP * (at == 3)}é" for at in range(60)])
    codes = rng.integers(60, size=400)
    X = {"a_very_long_name_" * 6: values[codes], MARKUP: rng.random(400)}
    y = [f"{'MW' * 4 * (code % 12)} {MARKUP} {code % 12}" for code in codes + (X[MARKUP] > 0.5)]
    return hornbeam.CARTClassifier(prune=False, max_depth=4).fit(X, y), X, y


def boxes(svg):
    return [
        g for g in ElementTree.fromstring(svg).iterfind(".//{*}g") if "box" in g.get("class", "")
    ]


def marked(svg):
    return [at for at, box in enumerate(boxes(svg)) if "path" in box.get("class")]


def text(element):
    return "".join(line.text for line in element.iterfind(".//{*}text"))


@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in ("find-s", "space")])
def test_the_picture_has_the_printed_words(name):
    model = case(name, 0)[0]
    drawn = boxes(hornbeam.to_svg(model))[1:]
    for box, line in zip(drawn, str(model).split("\n")[1:], strict=False):
        words, _, leaf = re.sub(r"^(\|   )*", "", line).partition(" -> ")
        assert text(box).startswith(words + leaf.replace(" (", "", 1)[:-1])
    assert sum(box.find(".//{*}rect") is not None for box in drawn) == str(model).count(" -> ")


def test_a_version_space_is_drawn_as_its_unanimous_answer():
    X = {"drink": ["tea", "tea", "milk"], "heat": ["cold", "hot", "hot"]}
    svg = hornbeam.to_svg(hornbeam.CandidateElimination().fit(X, ["no", "yes", "yes"]))
    assert [*map(text, boxes(svg))] == ["3 rows", "if heat = hotyes2 rows", "otherwiseno1 row"]


@pytest.mark.parametrize("name", LEARNERS)
def test_the_path_ends_where_the_row_does(name):
    model, rows = case(name, 0)
    diagram, rows = Diagram(model), rows[-12:]
    arrivals = model.arrive(rows, None)
    for at, leaf in enumerate(arrivals.leaves):
        path = [diagram.boxes[box] for box in marked(hornbeam.to_svg(model, rows[at]))]
        ends = [box.part for box in path if box.verdict]
        assert leaf in ends
        assert len(ends) == 1 or at in arrivals.divided


@pytest.mark.parametrize("shape", [dict, pd.Series, lambda row: [*row.values()]])
@pytest.mark.parametrize(("x", "path"), [(2.0, [0, 1]), (2.001, [0, 2])])
def test_a_row_in_any_shape_at_a_threshold(shape, x, path):
    tree = hornbeam.CARTClassifier(prune=False, min_samples_leaf=1).fit({"x": [1, 3]}, ["a", "b"])
    assert marked(hornbeam.to_svg(tree, shape({"x": x}))) == path


def test_edges_are_as_wide_as_their_rows():
    tree = hornbeam.CARTClassifier(prune=False).fit({"x": [1] * 30 + [2] * 10}, [0] * 30 + [1] * 10)
    widths = [box.find("{*}path").get("stroke-width") for box in boxes(hornbeam.to_svg(tree))]
    assert widths == ["24", "18", "6"]


def test_folding_keeps_the_path_open():
    model, rows = case("cart", 0)
    folded, whole = (hornbeam.to_svg(model, rows[0], max_leaves=most) for most in (2, None))
    assert len(marked(folded)) == len(marked(whole))
    assert len(boxes(folded)) < len(boxes(whole))
    assert " leaves<" in folded


def test_bad_arguments_are_named():
    model, rows = case("cart", 0)
    with pytest.raises(hornbeam.HornbeamError, match="one row, but this has 2"):
        hornbeam.to_svg(model, rows[:2])
    with pytest.raises(hornbeam.HornbeamError, match="max_leaves"):
        hornbeam.to_svg(model, max_leaves=0)


def test_nothing_overlaps(tmp_path):
    models = {name: case(name, 0)[0] for name in LEARNERS} | {"wordy": wordy()[0]}
    jobs = {name: (hornbeam.to_svg(model), "overlaps", None) for name, model in models.items()}
    for name, found in probe(tmp_path, jobs).items():
        assert (name, found["faults"], found["shapes"] > 5) == (name, [], True)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("name", ["wordy", "regression", "set", "space"])
def test_graphviz_draws_the_same_words(name):
    model = wordy()[0].model_ if name == "wordy" else case(name, 0)[0]
    source = hornbeam.to_dot(model).encode()
    graph = json.loads(subprocess.check_output(["dot", "-Tjson"], input=source))

    def drawn(shapes):
        return sorted("".join(op.get("text", "") for op in each["_ldraw_"]) for each in shapes)

    own = Diagram(model).boxes
    assert drawn(graph["edges"]) == sorted(box.words for box in own[1:])
    assert drawn(graph["objects"]) == sorted(box.verdict + box.support for box in own)


def test_notebooks_draw_models_and_fitted_estimators():
    estimator = wordy()[0]
    svg = hornbeam.to_svg(estimator)
    for shown in (estimator, estimator.model_):
        assert shown._repr_mimebundle_(include=None, exclude=None)["image/svg+xml"] == svg
        assert svg in shown._repr_mimebundle_()["text/html"]
    assert "image/svg+xml" not in hornbeam.CARTClassifier()._repr_mimebundle_()
    with sklearn.config_context(display="text"):
        assert [*estimator._repr_mimebundle_()] == ["text/plain"]


@pytest.mark.parametrize("to", ["svg", "dot"])
def test_the_command_exports_pictures(run, to):  # noqa: F811
    picture = getattr(hornbeam, f"to_{to}")(hornbeam.load(SAVED))
    assert run("export", SAVED, "--to", to)[:2] == (0, picture)
