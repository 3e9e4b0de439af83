"""Classifiers that people can read. Names load on first use, so importing this is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hornbeam.errors import (
        EmptyVersionSpaceError,
        HornbeamError,
        HornbeamWarning,
        TooLargeError,
    )
    from hornbeam.estimators.concepts import CandidateElimination, FindS
    from hornbeam.estimators.rules import AQClassifier, CN2Classifier
    from hornbeam.estimators.tracing import trace
    from hornbeam.estimators.trees import (
        BCTClassifier,
        C45Classifier,
        CARTClassifier,
        CARTRegressor,
        ID3Classifier,
    )
    from hornbeam.evaluate.comparison import compare
    from hornbeam.evaluate.labelled import assess
    from hornbeam.export.onnx import to_onnx
    from hornbeam.export.python import to_python
    from hornbeam.export.sql import to_sql
    from hornbeam.model.concepts.notation import Interval
    from hornbeam.model.conjunction import Conjunction
    from hornbeam.model.file import load, save
    from hornbeam.model.rules import Rules
    from hornbeam.model.tree import Tree
    from hornbeam.model.version_space import VersionSpace
    from hornbeam.present.dot import to_dot
    from hornbeam.present.grid import grid_svg
    from hornbeam.present.lattice import lattice_svg
    from hornbeam.present.picture import to_svg
    from hornbeam.present.reasons import explain
    from hornbeam.present.report import report
    from hornbeam.present.rule_text import to_rules
    from hornbeam.read.files import read_table

__version__ = "0.2.0"
__all__ = [
    "AQClassifier",
    "BCTClassifier",
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CN2Classifier",
    "CandidateElimination",
    "Conjunction",
    "EmptyVersionSpaceError",
    "FindS",
    "HornbeamError",
    "HornbeamWarning",
    "ID3Classifier",
    "Interval",
    "Rules",
    "TooLargeError",
    "Tree",
    "VersionSpace",
    "assess",
    "compare",
    "explain",
    "grid_svg",
    "lattice_svg",
    "load",
    "read_table",
    "report",
    "save",
    "to_dot",
    "to_onnx",
    "to_python",
    "to_rules",
    "to_sql",
    "to_svg",
    "trace",
]

_HOMES = {
    "read.files": ("read_table",),
    "errors": ("EmptyVersionSpaceError", "HornbeamError", "HornbeamWarning", "TooLargeError"),
    "estimators.concepts": ("CandidateElimination", "FindS"),
    "estimators.rules": ("AQClassifier", "CN2Classifier"),
    "estimators.tracing": ("trace",),
    "estimators.trees": (
        "BCTClassifier",
        "C45Classifier",
        "CARTClassifier",
        "CARTRegressor",
        "ID3Classifier",
    ),
    "evaluate.comparison": ("compare",),
    "evaluate.labelled": ("assess",),
    "present.reasons": ("explain",),
    "present.rule_text": ("to_rules",),
    "model.concepts.notation": ("Interval",),
    "model.conjunction": ("Conjunction",),
    "export.onnx": ("to_onnx",),
    "export.python": ("to_python",),
    "export.sql": ("to_sql",),
    "model.file": ("load", "save"),
    "model.rules": ("Rules",),
    "model.tree": ("Tree",),
    "model.version_space": ("VersionSpace",),
    "present.dot": ("to_dot",),
    "present.grid": ("grid_svg",),
    "present.lattice": ("lattice_svg",),
    "present.picture": ("to_svg",),
    "present.report": ("report",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"hornbeam.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
