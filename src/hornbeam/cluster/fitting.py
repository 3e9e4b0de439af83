"""Fits a learner on a cluster, and estimates its accuracy there."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from hornbeam.cluster import frames, survey
from hornbeam.cluster.concepts import learn_concept
from hornbeam.cluster.folds import SpreadFolds
from hornbeam.cluster.frames import Part
from hornbeam.cluster.ground import ClusterGround
from hornbeam.cluster.parcels import concatenated
from hornbeam.cluster.polythetic import Polythetic
from hornbeam.cluster.session import Remote, current_client, using
from hornbeam.cluster.shards import Shards
from hornbeam.cluster.spreading import unite
from hornbeam.data.examples import Examples, gather_examples
from hornbeam.data.schema import Schema
from hornbeam.data.table import Categorical
from hornbeam.errors import OptionError
from hornbeam.evaluate import estimate as local
from hornbeam.evaluate.estimate import Estimate, Trial
from hornbeam.learn.bct import BCT
from hornbeam.learn.c45 import C45
from hornbeam.learn.cart import CART
from hornbeam.learn.concepts.learner import ConceptLearner
from hornbeam.learn.fitted import Fitted
from hornbeam.learn.id3 import ID3
from hornbeam.learn.learner import Learner
from hornbeam.model.base import Model
from hornbeam.progress import Progress, silent

T = TypeVar("T")


def require_support(kind: type[Learner]) -> None:
    if not issubclass(kind, ID3 | C45 | CART | BCT | ConceptLearner):
        raise OptionError(
            f"{kind.__name__} fits on one machine only, since each rule needs the rows that the "
            "rules before it left. Give it a table or a sample in memory, or use BCT on the cluster"
        )


def fit_frame(learner: Learner, given: Part, categorical: Categorical, regression: bool) -> Fitted:
    """On the user's current client. With none, this machine is all there is."""
    require_support(type(learner))
    if (client := current_client()) is None:
        return learner.fit(gather_examples(*given, categorical=categorical, regression=regression))
    encode = partial(survey.encode, categorical=categorical, regression=regression)
    with using(client) as cluster:
        encoded = cluster.compute(frames.by_partition(encode, *given))
        return fit(
            learner, unite(cluster, encoded, [f"partition {at}" for at in range(len(encoded))])
        )


def fit(learner: Learner, shards: Shards, progress: Progress = silent) -> Fitted:
    require_support(type(learner))
    if hasattr(getattr(learner, "cv", None), "__iter__"):
        raise OptionError("on a cluster, cv must be a number of folds")
    if isinstance(learner, ConceptLearner):
        return learn_concept(learner, shards)
    if shards.n_rows <= shards.capacity:
        return _on_a_worker(_fit, learner, shards)
    with learner.job(shards.digest, progress) as job:
        if isinstance(learner, BCT):
            return Polythetic(learner, shards, job).fit()
        assert isinstance(learner, ID3 | C45 | CART)
        return learner.run(job, ClusterGround(shards))


def estimate(learner: Learner, shards: Shards, progress: Progress = silent) -> Estimate | None:
    """By the same held-out rows as on one machine."""
    if shards.n_rows <= shards.capacity:
        return _on_a_worker(_estimate, learner, shards)
    folds = SpreadFolds(shards, local.HOLDOUT_FOLDS, learner.seed())
    if len(folds) == 0:
        return None
    model = fit(learner, shards.weighted(folds.weights(0, held_out=False)), progress).model
    test, cluster = shards.weighted(folds.weights(0, held_out=True)), shards.cluster
    shared = cluster.share(model)
    trials = [cluster.submit(_trial, part, shared, learner=learner) for part in test.parts]
    return local.summed(cluster.fetch(trials), model.schema, 1)


def _on_a_worker(work: Callable[[Learner, Examples], T], learner: Learner, shards: Shards) -> T:
    learner = dataclasses.replace(learner, n_jobs=1)  # the worker's other threads have their tasks
    task: Remote[T] = shards.cluster.submit(
        _gathered, shards.parts, work=partial(work, learner), schema=shards.schema
    )
    return shards.cluster.fetch([task])[0]


def _gathered(shards: list[Examples], work: Callable[[Examples], T], schema: Schema) -> T:
    return work(concatenated(shards)._replace(schema=schema))


def _fit(learner: Learner, examples: Examples) -> Fitted:
    return learner.fit(examples)


def _estimate(learner: Learner, examples: Examples) -> Estimate | None:
    found, n_classes = local.estimate(learner, examples), len(examples.schema.classes)
    return found and found._replace(trials=[each.condensed(n_classes) for each in found.trials])


def _trial(shard: Examples, model: Model, learner: Learner) -> Trial:
    return local.trial_of(learner.prepare(shard), model).condensed(len(model.schema.classes))
