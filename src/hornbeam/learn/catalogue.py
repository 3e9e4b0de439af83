"""The learners by name. Each is imported only when it is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

if TYPE_CHECKING:
    from hornbeam.learn.learner import Learner

LearnerName: TypeAlias = Literal[
    "bct", "c45", "cart", "id3", "cn2", "aq", "find-s", "candidate-elimination"
]
LEARNERS: tuple[LearnerName, ...] = get_args(LearnerName)


def learner_class(name: str) -> "type[Learner]":
    module = import_module(f"hornbeam.learn.{name.replace('-', '_')}")
    title = name.title().replace("-", "") if "-" in name else name.upper()
    kind: type[Learner] = getattr(module, title)
    return kind
