"""The rule estimators and their parameters."""

from typing import Any

from hornbeam.arrays import Ints
from hornbeam.data.table import Categorical
from hornbeam.estimators.base import Classifier, keep
from hornbeam.learn.aq import AQ
from hornbeam.learn.cn2 import CN2


class _RuleClassifier(Classifier):
    def apply(self, X: Any) -> Ints:
        """The first rule that each row matches, or the number of rules if it matches none."""
        return self._model.apply(X, n_jobs=self.n_jobs)


class CN2Classifier(_RuleClassifier):
    """CN2: a list or set of rules, each found by a beam search.

    Parameters
    ----------
    criterion : "m-estimate"; or, as published, "entropy" (1989) or "laplace" (1991).
    ordered : True gives a list, whose first matching rule decides; False a set, whose rules vote.
    star_size : the complexes kept at each step of the search.
    significance : the level of the likelihood ratio test that a rule must pass. By default 0.01
        for entropy, and otherwise 1, which is no test.
    value_sets : whether a selector may name several values of a column.
    prune : whether to drop selectors and rules that may be chance. By default only the
        m-estimate's rules are pruned. False also turns off the significance test.
    categorical : names of columns to treat as unordered categories, or "all".
    max_conditions, max_selectors : the most conditions in all rules, and in one.
    min_samples_leaf : the least rows, or share of rows, that a rule covers.
    class_weight : "balanced", or a dict by label.
    costs : `costs[true][predicted]`, by label. A mistake that is not listed costs 1.
    n_jobs : threads; by default, the cores that the process may use.
    random_state : seeds the sample on which a large table is searched.
    """

    _learner = CN2

    def __init__(
        self,
        *,
        criterion: str = CN2.criterion,
        ordered: bool = True,
        star_size: int = CN2.star_size,
        significance: float | None = None,
        value_sets: bool = True,
        prune: bool | None = None,
        categorical: Categorical = None,
        max_conditions: int | None = None,
        max_selectors: int | None = None,
        min_samples_leaf: float = CN2.min_samples_leaf,
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        keep(locals())


class AQClassifier(_RuleClassifier):
    """AQ: a set of rules for each class, each the best of a star that is grown around a seed.

    Parameters
    ----------
    maxstar : the complexes kept in a star.
    lef : how they are preferred: some of "gain", "positives", "negatives" and "selectors" in
        order, each alone or paired with a tolerance, as in `[("positives", 0.1), "selectors"]`.
    truncation : a rule must newly cover this share of its class.
    prune : False keeps every rule whole, so that the rules fit the training rows exactly.
    random_state : the order in which seeds are taken.

    The other parameters are those of `CN2Classifier`.
    """

    _learner = AQ

    def __init__(
        self,
        *,
        maxstar: int = AQ.maxstar,
        lef: Any = AQ.lef,
        truncation: float = AQ.truncation,
        prune: bool = True,
        categorical: Categorical = None,
        max_conditions: int | None = None,
        max_selectors: int | None = None,
        min_samples_leaf: float = AQ.min_samples_leaf,
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        keep(locals())
