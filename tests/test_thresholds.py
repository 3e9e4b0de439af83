"""Cuts are short, tell all distinct values apart, and run as they are printed."""

import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam import BCTClassifier, C45Classifier, CARTClassifier
from hornbeam.model.file import dumps, loads

seeded = settings(derandomize=True, deadline=None, max_examples=250, database=None)


def printed_cut(tree):
    return re.search(r"<= (\S+)", str(tree.model_))[1]


def stump(low, high, dtype=np.float64, kind=CARTClassifier):
    X = np.array([[low], [high]], dtype)
    return kind(prune=False, min_samples_leaf=1).fit(X, [0, 1]), X


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (0.5, 0.7, "0.6"),
        (1, 2, "1.5"),
        (1.9, 3.0, "2.4"),
        (0.8, 1.6, "1"),
        (80, 130, "100"),
        (-3, 5, "0"),
        (-0.003, -0.001, "-0.002"),
        (1e-30, 3e-30, "2e-30"),
    ],
)
def test_the_cut_is_the_shortest_decimal_in_the_middle_half(low, high, cut, dtype):
    assert printed_cut(stump(low, high, dtype)[0]) == cut


@seeded
@given(st.integers(-(10**6), 10**6), st.integers(1, 10**5), st.integers(-40, 40))
def test_no_shorter_decimal_lies_in_the_middle_half(start, length, exponent):
    low, high = (Fraction(digits) * Fraction(10) ** exponent for digits in (start, start + length))
    cut = Fraction(printed_cut(stump(float(low), float(high))[0]))
    bottom, top = low + (high - low) / 4, high - (high - low) / 4
    assert bottom <= cut <= top
    unit = Fraction(10) ** (exponent + 7)
    while top // unit * unit < bottom:
        unit /= 10
    assert cut % unit == 0


@seeded
@given(
    st.data(),
    st.sampled_from([32, 64]),
    st.sampled_from([CARTClassifier, C45Classifier, BCTClassifier]),
    st.integers(0, 4),
)
def test_any_two_floats_are_told_apart_as_printed(data, width, kind, steps):
    dtype, floats = np.dtype(f"f{width // 8}").type, st.floats(width=width, allow_nan=False)
    one = dtype(data.draw(floats))
    other = one if steps else dtype(data.draw(floats))
    with np.errstate(over="ignore"):
        for _ in range(steps):
            other = np.nextafter(other, dtype(np.inf))
    low, high = sorted([one, other])
    if low == high:
        return
    tree, X = stump(low, high, dtype, kind)
    assert tree.predict(X).tolist() == [0, 1]
    assert float(str(low)) <= float(printed_cut(tree)) < float(str(high))
    assert loads(dumps(tree.model_)) == tree.model_


def test_a_float32_means_its_shortest_decimal():
    tree, _ = stump(0.5, 0.7)
    assert tree.predict(np.array([[0.6], [0.6000001]], np.float32)).tolist() == [0, 1]
    tree, _ = stump(0.59999998, 0.6)
    assert tree.predict(np.array([[0.59999996], [0.6]], np.float32)).tolist() == [0, 1]
    tree, X = stump(0.6, 0.9, np.float32, C45Classifier)
    assert printed_cut(tree) == "0.6"
    assert tree.predict(X.astype(np.float64)).tolist() == [0, 1]


@pytest.mark.parametrize("spread", [10, 3000, 10**9])
def test_values_that_differ_only_in_their_last_bits_are_sorted(spread):
    rng = np.random.default_rng(spread)
    x = 1e15 + rng.integers(spread, size=3000)
    y = x > np.median(x)
    tree = CARTClassifier(prune=False).fit(x[:, None], y)
    assert tree.get_n_leaves() == 2
    assert (tree.predict(x[:, None]) == y).all()


def test_the_two_zeros_are_one_value():
    assert stump(-0.0, 0.0)[0].get_n_leaves() == 1
