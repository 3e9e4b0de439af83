"""Saved models give their answers for ever. Add to `models`, and never change what is there.

Beside each model, `rows.csv` has a column of its predictions, and may have its first class's rate.
"""

from pathlib import Path

import pytest

import hornbeam
from hornbeam.learn.catalogue import LEARNERS
from hornbeam.model.file import dumps, loads

SAVED = sorted((Path(__file__).parent / "models").rglob("*.json"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_a_saved_model_gives_its_answers(path):
    model, rows = hornbeam.load(path), hornbeam.read_table(path.with_name("rows.csv"))
    assert model.predict(rows).tolist() == pytest.approx(rows[path.stem].to_list())
    if (rate := f"{path.stem} rate") in rows.columns:
        assert model.predict_proba(rows)[:, 0] == pytest.approx(rows[rate].to_list(), abs=1e-9)
    assert loads(dumps(model)) == model


def test_every_kind_of_model_is_kept():
    models = list(map(hornbeam.load, SAVED))
    assert {model.learner.lower().replace(".", "") for model in models} == set(LEARNERS)
    assert {model.ordered for model in models if isinstance(model, hornbeam.Rules)} == {True, False}
    tested = [model.schema.columns[at] for model in models for at in model.used_columns]
    assert {each.kind for each in tested} == {"number", "date", "datetime", "nominal", "ordinal"}
    assert {each.width for each in tested} == {32, 64}
    assert any(not model.schema.classes for model in models)
    assert any(model.stakes.costs for model in models)
    assert any(model.stakes.class_weights for model in models)
