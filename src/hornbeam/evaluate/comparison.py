"""Every learner that applies to a table, on the same folds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import mean, median
from typing import Any

import numpy as np

from hornbeam.data.examples import Examples, gather_examples
from hornbeam.data.table import Categorical, listing
from hornbeam.errors import DataError, EmptyVersionSpaceError, HornbeamError, OptionError
from hornbeam.evaluate.estimate import Estimate, estimate, fits_needed
from hornbeam.evaluate.measures import margin_over_folds, margin_over_rows
from hornbeam.learn.catalogue import LEARNERS, learner_class
from hornbeam.learn.learner import Learner
from hornbeam.progress import Progress, part, silent
from hornbeam.text import aligned, printable

_WARM_UP_ROWS = 3000


@dataclass(frozen=True)
class Entry:
    learner: str
    accuracy: float | None
    rmse: float | None
    conditions: float  # the mean over the fits
    seconds: float  # the median of one fit
    margin: float  # half the 95% interval of its distance from the best
    within_noise: bool  # of the best


@dataclass(frozen=True)
class Comparison:
    results: tuple[Entry, ...]  # the best first
    skipped: dict[str, str]  # and why
    baseline: float
    folds: int  # 1 for a holdout
    rows: int  # held out in all

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        best = self.results[0]
        measure, form = ("RMSE", ".4g") if best.accuracy is None else ("accuracy", ".1%")
        rows = [["learner", measure, "conditions", "seconds a fit", "beside the best"]]
        for each in self.results:
            score = format(each.rmse if each.accuracy is None else each.accuracy, form)
            behind = 100 * ((each.accuracy or 0) - (best.accuracy or 0))
            verdict = "within noise" if each.within_noise else "worse"
            beside = f"{verdict} ({behind:+.1f} +/- {100 * each.margin:.1f} points)"
            size, seconds = f"{each.conditions:,.1f}", f"{each.seconds:.3f}"
            rows.append([each.learner, score, size, seconds, "best" if each is best else beside])
        yield from aligned(rows)
        yield f"\nBaseline {self.baseline:{form}} ({method_words(self.folds, self.rows)})."
        for name, why in self.skipped.items():
            yield printable(f"Skipped {name}: {why}")


def method_words(folds: int, rows: int) -> str:
    if folds == 1:
        return f"a separate fit, on {rows:,} held-out rows"
    return f"{folds}-fold cross-validation"


def compare(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    learners: Sequence[str] | None = None,
    regression: bool = False,
    categorical: Categorical = None,
    **options: Any,
) -> Comparison:
    """Judge learners, named as on the command line. Each gets those `options` that it takes."""
    examples = gather_examples(X, y, sample_weight, categorical=categorical, regression=regression)
    return compare_learners(examples, learners, options)


def compare_learners(
    examples: Examples,
    names: Sequence[str] | None,
    options: dict[str, Any],
    progress: Progress = silent,
) -> Comparison:
    names = _contenders(names, options, regression=not examples.schema.classes)
    if not examples.schema.classes:
        options = {"criterion": "squared_error"} | options
    # One seed for all, even if it is drawn afresh, so that the folds are the same.
    given = options.get("random_state", 0)
    if not isinstance(given, int | np.integer):
        options = options | {"random_state": Learner(random_state=given).seed()}
    found, skipped = {}, {}
    for name in names:
        kind = learner_class(name)
        own = {key: value for key, value in options.items() if kind.takes(key)}
        try:
            found[name] = _estimate(kind(**own), examples, part(progress, 1 / len(names)))
        except HornbeamError as error:
            skipped[name] = str(error)
    if not found:
        raise HornbeamError(skipped[names[0]])
    ranked = sorted(found, key=lambda name: (-found[name].score, _conditions(found[name])))
    best, classify = found[ranked[0]], bool(examples.schema.classes)
    entries = tuple(_entry(name, found[name], best, classify=classify) for name in ranked)
    return Comparison(entries, skipped, best.baseline, best.folds, best.rows)


def _contenders(
    names: Sequence[str] | None, options: dict[str, Any], *, regression: bool
) -> list[str]:
    able = ("cart",) if regression else LEARNERS
    chosen = [names] if isinstance(names, str) else list(dict.fromkeys(names or able))
    for name in chosen:
        if name not in able:
            raise OptionError(f"the learners for this target are {listing(able)}, not {name!r}")
    for key in options:
        if not any(learner_class(name).takes(key) for name in chosen):
            raise OptionError(f"{key} applies to none of the learners compared")
    return chosen


def _estimate(learner: Learner, examples: Examples, progress: Progress) -> Estimate:
    """A first fit is not timed, as it loads or compiles kernels."""
    n_rows = examples.table.n_rows
    if fits_needed(examples) > 1:
        replace(learner, n_jobs=1).fit(examples)  # its errors name the user's rows, not a fold's
    else:
        sample = np.arange(n_rows) % (n_rows // _WARM_UP_ROWS) == 0
        with suppress(HornbeamError):
            learner.fit(examples.weighted(examples.weights * sample))
    try:
        found = estimate(learner, examples, progress)
    except EmptyVersionSpaceError:
        raise DataError("no conjunction fits the rows") from None
    if found is None:
        raise DataError("there are too few different rows to hold any out")
    return found


def _conditions(found: Estimate) -> float:
    return float(mean(trial.conditions for trial in found.trials))


def _entry(name: str, found: Estimate, best: Estimate, *, classify: bool) -> Entry:
    pairs = zip(found.trials, best.trials, strict=True)
    gaps = [(own.losses - other.losses, own.weights) for own, other in pairs]
    if len(gaps) == 1:
        margin = margin_over_rows(*gaps[0])
    else:
        margin = margin_over_folds(np.array([np.average(gap, weights=w) for gap, w in gaps]))
    accuracy, rmse = (found.score, None) if classify else (None, found.score)
    seconds = median(trial.seconds for trial in found.trials)
    within = best.score - found.score <= margin
    return Entry(name, accuracy, rmse, _conditions(found), seconds, margin, within)
