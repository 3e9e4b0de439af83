"""Stretches a small table with made-up rows, labelled by a model that is accurate but unreadable.

The teacher is a random forest blended with naive Bayes. Its answers on rows that it did not learn
from tell how noisy the table is, and so what a condition must be worth.
"""

import math
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.learn.learner import Job
from hornbeam.learn.polythetic.lesson import Lesson
from hornbeam.learn.polythetic.student import BINS, Habit, Student, answers, bin_shifts
from hornbeam.learn.record import Step, Value
from hornbeam.model.decision import row_sums

_MOST_MADE_UP, _MADE_UP_PER_ROW = 3000, 30
_SWAPPED = 0.35  # the share of a made-up row's cells that come from a second row
_JITTER = 0.03  # as a share of the rows
_SUREST = 8  # the weight of a made-up row whose class is beyond doubt
_MIX = 6  # made-up rows weigh up to this many times as much as the real ones
_TREES = 50
_CLEAR_SKILL = 12  # rows times skill, which under luck is about a chi-square
_USUAL_SHARES, _PULL = np.array([0.7, 0.3]), 10  # of the forest and naive Bayes


class Taught(NamedTuple):
    lesson: Lesson
    price: float  # of a condition, in typical rows
    doubtful: bool  # the teacher's skill could be luck


def teach(lesson: Lesson, seed: int, job: Job) -> Taught:
    """No row of the lesson may have weight 0."""
    n_real = len(lesson.labels)
    matrix = np.concatenate([lesson.coded.matrix, _made_up_rows(lesson, seed)])
    opinions = np.array([_forest(lesson, matrix, seed, job), _naive_bayes(lesson, matrix)])
    rates, skill = _blend(lesson, opinions)
    top = np.partition(rates[n_real:], -2, axis=1)
    margins = np.rint(_SUREST * np.minimum(top[:, -1] - top[:, -2], 1))
    rows = lesson.weights / lesson.unit
    weights = np.append(rows * max(round(margins.sum() / _MIX / rows.sum()), 1), margins)
    verdicts = rates.argmax(axis=1)
    stretched = lesson._replace(
        coded=lesson.coded._replace(matrix=matrix),
        labels=np.append(lesson.labels, verdicts[n_real:]),
        weights=weights,
        observed=np.append(lesson.observed, np.zeros(len(margins))),
        unit=float(weights.sum() / rows.sum()),
    )
    errors = float(rows**2 @ (verdicts[:n_real] != lesson.labels))
    price = _price(n_real, errors, skill)
    if job.recorder:
        facts: dict[str, Value] = {"made-up rows": int(np.count_nonzero(margins)), "skill": skill}
        facts["mistakes that a condition must save"] = price
        job.recorder.add(Step("teacher", "A forest and naive Bayes label made-up rows", facts))
    return Taught(stretched, price, n_real * skill < _CLEAR_SKILL)


def _price(n_rows: int, errors: float, skill: float) -> float:
    """The constants were fitted to many tables, clean and noisy. Accuracy is flat around them."""
    return float(0.05 * (errors + 1) ** 0.25 * n_rows**0.15 / max(skill, 0.1))


def _made_up_rows(lesson: Lesson, seed: int) -> Ints:
    """Real rows with some cells from another row, often of the same class, and a little jitter."""
    matrix, codes, random = lesson.coded.matrix, lesson.codes, np.random.default_rng(seed)
    n = min(_MOST_MADE_UP, _MADE_UP_PER_ROW * len(matrix))
    order = lesson.labels.argsort(kind="stable")
    reach, totals = lesson.weights[order].cumsum(), np.bincount(lesson.labels, lesson.weights)

    def row_at(places: Floats) -> Ints:
        return order[reach[:-1].searchsorted(places, "right")]

    bases = row_at((np.arange(n) + 0.5) * (reach[-1] / n))
    own, draws = lesson.labels[bases], random.random(n)
    kin = totals.cumsum()[own] - draws * totals[own]
    donors = row_at(np.where(random.random(n) < 0.5, kin, draws * reach[-1]))
    swapped = random.random((n, matrix.shape[1]), np.float32) < _SWAPPED
    rows = np.where(swapped, matrix[donors], matrix[bases])
    for column in np.flatnonzero(~codes.nominal).tolist():
        _jitter(rows[:, column], np.bincount(matrix[:, column], lesson.weights), random)
    return rows


def _jitter(codes: Ints, weights: Floats, random: np.random.Generator) -> None:
    """Move each value by a few rows in sorted order, so that a rare value stays rare."""
    known, reach = np.flatnonzero(codes), weights.cumsum() - weights[0]
    places = reach[codes[known]] - random.random(len(known)) * weights[codes[known]]
    places += random.normal(0, _JITTER * reach[-1], len(known))
    codes[known] = reach[:-1].searchsorted(places.clip(0), "right")


def _forest(lesson: Lesson, matrix: Ints, seed: int, job: Job) -> Floats:
    """Each row's share of votes. A real row is voted on by the trees that did not draw it."""
    n_real, n_columns = lesson.coded.matrix.shape
    n_drawn = math.ceil(1.5 * math.sqrt(n_columns))
    habit = Habit(2, 1, set_charge=1.0, bins=4 * BINS, sample=512, n_drawn=n_drawn, seed=seed)
    codes, n_classes = lesson.coded.codes(matrix), lesson.n_classes
    draws = np.zeros((_TREES, len(matrix)), np.int8)
    draws[:, :n_real] = np.random.default_rng(seed + 1).poisson(size=(_TREES, n_real))

    team = job.team

    def count_votes(first: int) -> Ints:
        student = Student(lesson, habit, job.aside())
        votes = np.zeros(len(matrix) * n_classes, np.int16)
        for tree in range(first, _TREES, team.size):
            student.grow(tree, draws[tree, :n_real] * lesson.weights)
            rows = np.flatnonzero(draws[tree] == 0)
            votes[rows * n_classes + answers(codes, student.plant, rows)] += 1
        return votes

    votes = np.sum(team.map(count_votes, range(team.size)), axis=0).reshape(-1, n_classes) + 1e-9
    return np.asarray(votes / row_sums(votes)[:, None])


def _naive_bayes(lesson: Lesson, matrix: Ints) -> Floats:
    """Each row's rates, tempered as suits the real rows, each of which is left out of its own."""
    labels, weights, n_classes = lesson.labels, lesson.weights / lesson.unit, lesson.n_classes
    real, totals = np.arange(len(labels)), np.bincount(labels, weights, n_classes)
    scores, own = np.zeros((len(matrix), n_classes)), np.zeros(len(labels))
    for codes, shift in zip(matrix.T, bin_shifts(lesson.codes, 8).tolist(), strict=True):
        bins = codes + ((1 << shift) - 1) >> shift
        cells = bins[real] * n_classes + labels
        counts = np.bincount(cells, weights, (bins.max() + 1) * n_classes).reshape(-1, n_classes)
        added = 2 * (row_sums(counts) + 1e-9) / totals.sum()  # two rows, spread as all are
        scores += np.log((counts + added[:, None]) / (totals + 2)).take(bins, axis=0)
        others = counts.take(cells) - weights + added[bins[real]]
        own += np.log(others / (totals[labels] - weights + 2))
    scores[real, labels] = own
    scores -= scores.max(axis=1, keepdims=True)

    def tempered(heat: float, n_rows: int) -> Floats:
        odds = np.exp(scores[:n_rows] * heat) * (totals + 1e-9)
        return np.asarray(odds / row_sums(odds)[:, None])

    def fit(heat: float) -> float:
        return float(weights @ np.log(tempered(heat, len(real))[real, labels] + 0.01))

    return tempered(max((1.0, 0.7, 0.5, 0.35, 0.25), key=fit), len(matrix))


def _blend(lesson: Lesson, opinions: Floats) -> tuple[Floats, float]:
    """Weigh the opinions by least squares on the real rows, pulled toward the usual shares.

    Also returns the skill of the blend: the share of the labels' variance that it explains.
    """
    weights, labels = lesson.weights / lesson.unit, lesson.labels
    prior = np.bincount(labels, weights, lesson.n_classes) / weights.sum()
    claims, truth = opinions - prior, np.eye(lesson.n_classes)[labels] - prior
    real = claims[:, : len(labels)]
    gram = np.einsum("ark,brk,r->ab", real, real, weights)
    borne_out = np.einsum("ark,rk,r->a", real, truth, weights)
    shares = np.linalg.solve(gram + _PULL * np.eye(2), borne_out + _PULL * _USUAL_SHARES).clip(0)
    variance = weights.sum() * (1 - prior @ prior)
    skill = max(shares @ borne_out, 0) ** 2 / max(shares @ gram @ shares * variance, 1e-12)
    shares /= np.clip(shares.sum(), 1e-9, 1)  # a timid teacher would only name the commonest class
    return prior + np.einsum("ark,a->rk", claims, shares), float(skill)
