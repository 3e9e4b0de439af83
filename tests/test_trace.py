"""A trace shows the real learner's work, and changes nothing."""

import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from datasets import play_tennis
from sklearn.datasets import load_iris

import hornbeam
from hornbeam import (
    AQClassifier,
    BCTClassifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    CN2Classifier,
    HornbeamError,
    ID3Classifier,
)


def steps(estimator, X, y, kind=None, **options):
    found = hornbeam.trace(estimator, X, y, **options).steps
    return [step for step in found if kind in (None, step.kind)]


def column(step, key):
    return [row[key] for row in step.table]


def messy(n_rows):
    rng = np.random.default_rng(n_rows)
    X = pd.DataFrame({"a": rng.normal(size=n_rows), "b": rng.integers(5, size=n_rows) * 1.0})
    X["c"] = rng.choice(["u", "v", "w", None], n_rows)
    X["d"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(9, size=n_rows), "D")
    y = (X["a"] > 0).astype(int) + (X["c"] == "u") + (rng.random(n_rows) < 0.2)
    X.loc[rng.random(n_rows) < 0.1, "a"] = np.nan
    return X, y


@pytest.mark.parametrize("n_rows", [2, 60, 1500])
@pytest.mark.parametrize(
    "estimator",
    [
        ID3Classifier(prune=True, max_conditions=9),
        C45Classifier(),
        C45Classifier(subsets=True, class_weight="balanced"),
        CARTClassifier(),
        CARTClassifier(max_features=1, ccp_alpha=0.002, max_leaf_nodes=30),
        CARTRegressor(),
        BCTClassifier(),
        BCTClassifier(class_weight="balanced", max_conditions=3),
        BCTClassifier(prune=False),
        CN2Classifier(),
        CN2Classifier(criterion="entropy", ordered=False, max_selectors=2),
        AQClassifier(),
    ],
    ids=repr,
)
def test_the_model_is_that_of_fit_and_the_trace_is_bounded(estimator, n_rows):
    X, y = messy(n_rows)
    trace = hornbeam.trace(estimator, X, y, max_steps=4)
    assert trace.model == estimator.fit(X, y).model_
    kinds = [step.kind for step in trace.steps]
    assert all(kinds.count(kind) <= 4 for kind in kinds)
    assert all(len(step.table) <= 30 for step in trace.steps)
    assert len(json.loads(trace.to_json())["steps"]) == len(kinds)
    assert str(trace).endswith(str(trace.model))


def test_id3_shows_the_textbook_gains():
    root, overcast, rain, *_, sunny, _, _ = steps(ID3Classifier(), *play_tennis())
    assert root.facts["entropy"] == pytest.approx(0.940286, abs=1e-6)
    assert column(root, "gain") == pytest.approx([0.246750, 0.029223, 0.151836, 0.048127], abs=1e-6)
    assert column(root, "note") == ["chosen", None, None, None]
    assert (overcast.title, rain.title) == ("Leaf: outlook = overcast", "Node: outlook = rain")
    assert overcast.outcome == "Stop: all rows have one class. The answer is yes."
    assert column(sunny, "gain") == pytest.approx([0.570951, 0.970951, 0.019973], abs=1e-6)
    assert sunny.facts["no valid test"] == ["outlook"]


def test_a_day_column_wins_on_gain_but_has_a_large_split_information():
    X, y = play_tennis()
    X.insert(0, "day", [f"D{day}" for day in range(14)])
    assert steps(ID3Classifier(), X, y)[0].outcome.startswith("Split on day")
    day, outlook, *_ = steps(C45Classifier(min_samples_leaf=1), X, y)[0].table
    assert day["split information"] == pytest.approx(np.log2(14))
    assert day["gain ratio"] == pytest.approx(0.940286 / np.log2(14))
    assert outlook["gain ratio"] == pytest.approx(0.156428, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"significance": 0.05}, "no test is significant"),
        ({"min_gain": 0.3}, "no test gains enough"),
        ({"max_depth": 0}, "the depth is at its limit"),
        ({"min_samples_leaf": 8}, "large enough"),
    ],
)
def test_why_growth_stopped(options, reason):
    (leaf,) = steps(ID3Classifier(**options), *play_tennis())
    assert reason in leaf.outcome


def test_c45_shows_ratios_and_estimated_errors():
    X, y = play_tennis(numeric=True)
    humidity = steps(C45Classifier(), X, y, "node")[-1].table[1]
    assert humidity["test"] == "humidity <= 75"
    assert [humidity["gain"], humidity["gain ratio"]] == pytest.approx([0.771, 0.794], abs=1e-3)
    root = steps(C45Classifier(), X, y, "estimate")[-1]
    assert root.facts["estimated errors as a leaf"] == pytest.approx(5 + 1.76112, abs=1e-5)
    assert root.outcome == "The subtree stays."


def test_cart_shows_a_tie_and_its_pruning():
    X, y = load_iris(return_X_y=True, as_frame=True)
    assert column(steps(CARTClassifier(), X, y)[0], "note") == [None, None, "chosen", "tied"]
    path, cuts = steps(CARTClassifier(), X, y, "pruning")
    assert column(path, "conditions") == [8, 6, 3, 2, 1, 0]
    assert np.multiply(column(path, "alpha"), 1.5) == pytest.approx(
        [0, 0.005, 0.01, 0.02, 0.44, 0.5]
    )
    size = column(path, "conditions")[column(path, "note").index("chosen")]
    assert column(cuts, "decision").count("stays") == size


def test_a_bounded_trace_keeps_the_largest_nodes_and_counts_the_rest():
    X, y = messy(1500)
    trace = hornbeam.trace(CARTClassifier(prune=False), X, y, max_steps=3)
    assert len(trace.steps) + sum(trace.omitted.values()) == len(trace.model.nodes)
    assert sorted(step.facts["rows"] for step in trace.steps) == sorted(trace.model.weights)[-3:]


def test_cn2_shows_its_beam():
    search, rule, *_ = steps(CN2Classifier(criterion="laplace", star_size=2), *play_tennis())
    best = search.table[0]
    assert best["complex"] == "outlook = overcast"
    assert [best["Laplace"], best["likelihood ratio"]] == pytest.approx([5 / 6, 3.534662])
    assert column(search, "step")[:3] == [1, 1, 2]
    assert rule.facts == {"covers": "4 yes", "rows left": "5 no, 5 yes"}


def test_bct_shows_gain_and_significance():
    root = steps(BCTClassifier(significance=0.05), *play_tennis())[0]
    best = next(row for row in root.table if row["step"] == 2)
    gain = 0.940286 - 11 / 14 * 0.684038  # three rows of no, against 2 no and 9 yes
    assert (best["passes"], best["note"]) == ("3 no", "best so far")
    assert [best["gain"], best["G"]] == pytest.approx([gain, 2 * np.log(2) * 14 * gain], abs=1e-4)


def test_aq_shows_the_star_after_each_negative():
    X, y = play_tennis()
    seed, *stars = steps(AQClassifier(prune=False, maxstar=2), X, y)[:3]
    number = int(seed.title.split("row ")[1].split()[0])
    assert ", ".join(X.iloc[number - 1]) in seed.title
    assert y[number - 1] == "no"
    assert all(y[int(star.title.split("row ")[1].split()[0]) - 1] == "yes" for star in stars)
    assert all(1 <= len(star.table) <= 2 for star in stars)
    assert 9 > stars[0].table[0]["negatives"] > stars[1].table[0]["negatives"]


def test_text_stays_text():
    X = pd.DataFrame({"<b>|\x1b[2J": ["<script>", "[a](b)"], "_x_": ["u", "v"]})
    trace, tags = hornbeam.trace(ID3Classifier(), X, ["<i>", "*"]), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(trace._repr_html_())
    assert not {"b", "i", "script"} & set(tags)
    prose = trace.to_markdown().split("### Result")[0]
    assert all(mark in prose for mark in (r"\<script>", r"\[a\]", r"\<b>\|", r"\_x\_", r"\*"))
    assert "\x1b" not in str(trace) + trace.to_markdown() + trace.to_json()


def test_bad_arguments():
    with pytest.raises(HornbeamError, match="max_steps"):
        hornbeam.trace(ID3Classifier(), *play_tennis(), max_steps=0)
    with pytest.raises(HornbeamError, match="estimators"):
        hornbeam.trace("id3", *play_tennis())


def test_a_winner_is_not_said_to_beat_a_test_that_was_set_aside():
    X = {"id": list("abcdefghijkl"), "x": list("uuuuuuvvvvvv")}
    root = steps(ID3Classifier(significance=0.05), X, list("pppppqqqqqqq"))[0]
    assert column(root, "note") == ["not significant", "chosen"]
    assert "not significant are set aside" in root.outcome


def test_a_hypothesis_over_thousands_of_columns_is_cut_short():
    X = {f"c{at}": ["u", "v", "w"] for at in range(2000)}
    found = steps(hornbeam.FindS(), X, [True, True, False])
    assert len(repr(found)) < 10_000
