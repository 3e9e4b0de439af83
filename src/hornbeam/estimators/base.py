"""What every estimator does for scikit-learn. The learning is elsewhere."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Self, cast

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import DataConversionWarning, NotFittedError

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.data.examples import Examples, gather_examples
from hornbeam.data.frames import is_dask
from hornbeam.data.table import Categorical
from hornbeam.errors import DataError, HornbeamWarning, OptionError
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.learner import Learner
from hornbeam.model.base import Lazy, Model
from hornbeam.model.nodes import depths
from hornbeam.model.tree import Tree


class Estimator(BaseEstimator):  # type: ignore[misc]
    _learner: ClassVar[type[Learner]]
    _regression: ClassVar[bool] = False

    _fitted_: Fitted
    categorical: Categorical
    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a dataframe, an array or lists, with text and gaps as they are."""
        if is_dask(X):
            from hornbeam.cluster.frames import target_of

            return self._adopt(self._fit_partitions(X, y, sample_weight), target_of(X, y))
        y = as_series(y)
        learner, examples = self._task(X, y, sample_weight)
        return self._adopt(learner.fit(examples), y)

    def _fit_partitions(self, *given: Any) -> Fitted:
        from hornbeam.cluster.fitting import fit_frame
        from hornbeam.cluster.frames import Part

        if hasattr(getattr(self, "cv", None), "get_n_splits"):
            raise OptionError("with a Dask DataFrame, cv must be a number of folds")
        return fit_frame(
            self._options(None, None), Part(*given), self.categorical, self._regression
        )

    def _adopt(self, fitted: Fitted, y: Any) -> Self:
        self._fitted_ = fitted
        self.model_ = model = fitted.model
        self.n_features_in_ = len(model.schema.columns)
        self.__dict__.pop("feature_names_in_", None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.names, object)
        if model.schema.classes:
            dtype = getattr(y, "dtype", None)
            dtype = dtype if isinstance(dtype, np.dtype) else model.classes.dtype
            # A label that these rows lack may be longer than their text.
            self.classes_ = model.classes.astype(str if dtype.kind == "U" else dtype)
        for note in model.notes:
            warnings.warn(note, HornbeamWarning, stacklevel=3)
        return self

    def predict(self, X: Any) -> Array | Lazy:
        """Each row's class of least expected cost; in regression, its leaf's mean."""
        found = self._model.predict(X, n_jobs=self.n_jobs)
        if self._regression:
            return found
        dtype = self.classes_.dtype
        if is_dask(X):  # pandas has its own types for text
            return found.astype(dtype) if dtype.kind in "biuf" else found
        return found.astype(dtype, copy=False)

    def _assess(self, X: Any, y: Any, sample_weight: Any) -> Any:
        from hornbeam.evaluate.labelled import assess  # late: it brings polars

        return assess(self._model, X, y, sample_weight)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in impurity that the tests bring."""
        return self._fitted.importances()

    @property
    def _fitted(self) -> Fitted:
        if "_fitted_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self._fitted_

    @property
    def _model(self) -> Model:
        return self._fitted.model

    def _task(self, data: Any, target: Any, sample_weight: Any) -> tuple[Learner, Examples]:
        target = as_series(target)
        return self._options(data, target), self._examples(data, target, sample_weight)

    def _options(self, data: Any, target: Any) -> Any:
        given = vars(self)
        options = {
            name: given[name] for name in self._learner.__dataclass_fields__ if name in given
        }
        if hasattr(options.get("cv"), "get_n_splits"):
            rows = target if isinstance(data, Mapping) else data  # a dict's length is its columns'
            options["cv"] = options["cv"].split(rows, target)
        return self._learner(**options)

    def _examples(self, data: Any, target: Any, sample_weight: Any) -> Examples:
        return gather_examples(
            data, target, sample_weight, categorical=self.categorical, regression=self._regression
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """A notebook draws the model in place of scikit-learn's diagram, unless that is off."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        drawn = "_fitted_" in vars(self) and "text/html" in bundle
        return bundle | self._model._repr_mimebundle_() if drawn else bundle

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    def predict_proba(self, X: Any) -> Floats | Lazy:
        """The observed rate of each of `classes_`. Costs and class weights do not change it."""
        return self._model.predict_proba(X, n_jobs=self.n_jobs)

    def predict_log_proba(self, X: Any) -> Floats | Lazy:
        if is_dask(X):
            return self._model.lazily(X, "log_proba")
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. A Dask DataFrame is judged by partition, as by `hornbeam.assess`."""
        if is_dask(X):
            return float(self._assess(X, y, sample_weight).accuracy)
        return float(super().score(X, y, sample_weight))


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    _regression = True

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R². A Dask DataFrame is judged by partition, as by `hornbeam.assess`."""
        if not is_dask(X):
            return float(super().score(X, y, sample_weight))
        found = self._assess(X, y, sample_weight)
        # For a constant target, scikit-learn gives 1 to a perfect answer and 0 to any other.
        return float(found.rmse == 0 if found.r2 is None else found.r2)


class TreeEstimator(Estimator):
    @property
    def _model(self) -> Tree:
        return cast(Tree, self._fitted.model)

    def apply(self, X: Any) -> Ints | Lazy:
        """Each row's leaf. For a row that C4.5 divides, the leaf that gets the largest part."""
        return self._model.apply(X, n_jobs=self.n_jobs)

    def decision_path(self, X: Any) -> Any:
        """A sparse matrix of rows by nodes, with ones on the way to the leaf that `apply` gives."""
        nodes, at = self._model.nodes, np.asarray(self.apply(X))
        stops = (depths(nodes)[at] + 1).cumsum()
        path, places = np.zeros(stops[-1] if len(stops) else 0, np.int32), stops - 1
        while len(at):
            path[places] = at
            at, places = nodes["parent"][at[at > 0]], places[at > 0] - 1
        ones = np.ones(len(path), np.int64)
        return csr_matrix((ones, path, np.append(0, stops)), shape=(len(stops), len(nodes)))

    def get_depth(self) -> int:
        return self._model.depth

    def get_n_leaves(self) -> int:
        return self._model.n_leaves


class TreeClassifier(Classifier, TreeEstimator):
    pass


def keep(arguments: dict[str, Any]) -> None:
    """scikit-learn wants each parameter stored untouched, under its own name."""
    vars(arguments["self"]).update((k, v) for k, v in arguments.items() if k != "self")


def as_series(y: Any) -> Any:
    """Accept a single column in two dimensions, as scikit-learn does."""
    if y is None:
        raise DataError("fit requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple) and y and isinstance(y[0], list | tuple | np.ndarray):
        y = np.array(y, object)
    elif not hasattr(y, "__len__") or isinstance(y, range):
        y = np.asarray(y)
    if getattr(y, "shape", ())[1:] != (1,):
        return y
    message = "A column-vector y was passed when a 1d array was expected"
    warnings.warn(message, DataConversionWarning, stacklevel=3)
    return np.asarray(y).ravel()
