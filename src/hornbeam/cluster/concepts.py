"""Find-S and Candidate-Elimination on a cluster. One pass finds S, and another the negatives that
matter beside it. The learner then needs only those few rows."""

from functools import reduce

import numpy as np
from msgspec.structs import replace

from hornbeam.cluster.shards import Shards
from hornbeam.data.examples import Examples
from hornbeam.learn.concepts.boundaries import generalise, minimal_negatives
from hornbeam.learn.concepts.evidence import Evidence, Memory
from hornbeam.learn.concepts.learner import ConceptLearner
from hornbeam.learn.fitted import Fitted
from hornbeam.model.concepts.constraints import Conjunct


def learn_concept(learner: ConceptLearner, shards: Shards) -> Fitted:
    cluster, labels = shards.cluster, shards.schema.classes
    evidence = [
        cluster.submit(_evidence, part, learner=learner, n_before=n_before)
        for part, n_before in zip(shards.parts, shards.numbers, strict=False)
    ]
    positives = cluster.reduce(_positives, [cluster.submit(_positives, [e]) for e in evidence])
    specific = generalise(positives, np.arange(positives.table.n_rows))[0]
    parts = [cluster.submit(_negatives, [each], specific=specific) for each in evidence]
    negatives = cluster.reduce(lambda some: _negatives(some, specific), parts)
    both = positives.followed_by(negatives)._replace(totals=positives.totals)
    both = both._replace(schema=replace(both.schema, spelling=shards.schema.spelling))
    model, kept = learner.learn(both.take(both.numbers.argsort()))
    return Fitted(model, path=Memory(kept, labels, shards.numbers[-1]))


def _evidence(shard: Examples, learner: ConceptLearner, n_before: int) -> Evidence:
    return learner.evidence(shard, shard.schema.classes, n_before)


def _positives(parts: list[Evidence]) -> Evidence:
    whole = reduce(Evidence.followed_by, parts)
    return whole.take(generalise(whole, np.flatnonzero(whole.is_positive))[1])


def _negatives(parts: list[Evidence], specific: Conjunct) -> Evidence:
    """One that S covers says all."""
    whole = reduce(Evidence.followed_by, parts)
    covered = whole.covered_negatives(specific)[:1]
    return whole.take(covered if len(covered) else np.sort(minimal_negatives(whole, specific)[1]))
