"""The tree estimators and their parameters."""

from typing import Any

from sklearn.utils import Bunch

from hornbeam.data.table import Categorical
from hornbeam.estimators.base import Regressor, TreeClassifier, TreeEstimator, keep
from hornbeam.learn.bct import BCT
from hornbeam.learn.c45 import C45
from hornbeam.learn.cart import CART
from hornbeam.learn.id3 import ID3
from hornbeam.learn.polythetic.sizing import SizePath
from hornbeam.learn.tree.sizing import PruningPath


class ID3Classifier(TreeClassifier):
    """ID3: information gain, with a branch for each value and thresholds for numbers.

    Parameters
    ----------
    min_gain : the least gain, in bits, for which a node is split.
    significance : use a column only if a chi-square test at this level, such as 0.01, rejects its
        independence of the class.
    prune : True also drops tests whose leaves all decide alike; False turns off both stops.
    categorical : names of columns to treat as unordered categories, or "all".
    max_depth, max_conditions : limits on the tree. A test with k branches is k - 1 conditions.
    min_samples_leaf : the least rows, or share of rows, in any branch that is not empty.
    class_weight : "balanced", or a dict by label.
    costs : `costs[true][predicted]`, by label. A mistake that is not listed costs 1.
    n_jobs : threads; by default, the cores that the process may use.
    random_state : not used, as ID3 draws nothing at random.
    """

    _learner = ID3

    def __init__(
        self,
        *,
        min_gain: float = ID3.min_gain,
        significance: float | None = None,
        prune: bool | None = None,
        categorical: Categorical = None,
        max_depth: int | None = None,
        max_conditions: int | None = None,
        min_samples_leaf: float = ID3.min_samples_leaf,
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        keep(locals())


class C45Classifier(TreeClassifier):
    """C4.5 release 8, as Weka's J48: gain ratio, divided rows for gaps, pessimistic pruning.

    Parameters
    ----------
    confidence : lower values prune more (J48's -C). None leaves the tree as grown (-U).
    subtree_raising : whether pruning may replace a node by its heaviest branch.
    subsets : whether values may share a branch (C4.5's -s).
    prune : False also drops the charge for choosing among numeric cuts (-U -J).
    min_samples_leaf : the least rows in two of a test's branches (-M).

    The other parameters are those of `ID3Classifier`.
    """

    _learner = C45

    def __init__(
        self,
        *,
        confidence: float | None = C45.confidence,
        subtree_raising: bool = True,
        subsets: bool = False,
        prune: bool = True,
        categorical: Categorical = None,
        max_depth: int | None = None,
        max_conditions: int | None = None,
        min_samples_leaf: float = C45.min_samples_leaf,
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        keep(locals())


class BCTClassifier(TreeClassifier):
    """BCT: a binary tree whose tests are ANDs of selectors. It chooses its own size.

    Parameters
    ----------
    max_conditions : a budget for the size, which then serves accuracy alone.
    max_selectors : the most bounds and sets of values in one test.
    star_size : the width of the beam that searches for a test.
    cv : choose the size by these folds: a number, a splitter, or pairs of training and test rows.
    significance : grow the plain form, in which each test must be significant at this level, such
        as 0.01, and nothing is revised.
    prune : False grows the plain form in full.
    random_state : seeds the teacher, the folds and the samples of large nodes.

    The other parameters are those of `ID3Classifier`.
    """

    _learner = BCT

    def __init__(
        self,
        *,
        max_conditions: int | None = None,
        max_selectors: int = BCT.max_selectors,
        star_size: int = BCT.star_size,
        cv: Any = None,
        significance: float | None = None,
        prune: bool = True,
        categorical: Categorical = None,
        max_depth: int | None = None,
        min_samples_leaf: float = BCT.min_samples_leaf,
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        keep(locals())

    @property
    def pruning_path_(self) -> SizePath | None:
        """The size and accuracy of the trees that it chose among. The plain form has none."""
        path: SizePath | None = self._fitted.path
        return path


class _CARTEstimator(TreeEstimator):
    _learner = CART

    @property
    def pruning_path_(self) -> PruningPath | None:
        """The nested trees that cross-validation chose among, if it ran."""
        path: PruningPath | None = self._fitted.path
        return path

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """The `ccp_alphas` at which the full tree shrinks, and its `impurities` from each."""
        alphas, impurities = self._options(X, y).impurity_path(self._examples(X, y, sample_weight))
        return Bunch(ccp_alphas=alphas, impurities=impurities)


class CARTClassifier(TreeClassifier, _CARTEstimator):
    """CART: binary tests, a learnt side for gaps, and a size chosen by cross-validation.

    Parameters
    ----------
    criterion : "gini" or "entropy".
    prune : False grows the tree in full, as scikit-learn's does.
    cv : the number of folds, a splitter, or pairs of training and test rows.
    sizing : "errors" (or costs), "log_loss", or "auto": errors, unless they would leave one leaf
        although the columns clearly predict a rare class.
    standard_errors : keep the smallest tree whose loss is within this many of the least.
    ccp_alpha : prune by impurity as scikit-learn does, instead of cross-validating.
    max_leaf_nodes, min_samples_split, min_weight_fraction_leaf, min_impurity_decrease,
    max_features : as in scikit-learn.
    random_state : seeds the folds and the draw of `max_features`.

    The other parameters are those of `ID3Classifier`.
    """

    def __init__(
        self,
        *,
        criterion: str = CART.criterion,
        prune: bool = True,
        cv: Any = CART.cv,
        sizing: str = CART.sizing,
        standard_errors: float = CART.standard_errors,
        ccp_alpha: float | None = None,
        categorical: Categorical = None,
        max_depth: int | None = None,
        max_conditions: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float = CART.min_samples_leaf,
        min_samples_split: float = CART.min_samples_split,
        min_weight_fraction_leaf: float = CART.min_weight_fraction_leaf,
        min_impurity_decrease: float = CART.min_impurity_decrease,
        max_features: float | str | None = None,
        class_weight: Any = None,
        costs: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        keep(locals())


class CARTRegressor(Regressor, _CARTEstimator):
    """CART for a numeric target, by squared error. See `CARTClassifier` for the parameters."""

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        prune: bool = True,
        cv: Any = CART.cv,
        standard_errors: float = CART.standard_errors,
        ccp_alpha: float | None = None,
        categorical: Categorical = None,
        max_depth: int | None = None,
        max_conditions: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: float = CART.min_samples_leaf,
        min_samples_split: float = CART.min_samples_split,
        min_weight_fraction_leaf: float = CART.min_weight_fraction_leaf,
        min_impurity_decrease: float = CART.min_impurity_decrease,
        max_features: float | str | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        keep(locals())
