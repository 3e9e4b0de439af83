"""A tree as rules: one for each leaf, in any order, since no two match the same row."""

from typing import Any, NamedTuple

from hornbeam.evaluate.scores import deciding_parts
from hornbeam.model.conditions import as_text
from hornbeam.model.file import model_of
from hornbeam.model.nodes import DIVIDED, LEAF
from hornbeam.model.outline import ANYTHING_BUT, headline
from hornbeam.model.rules import Rules
from hornbeam.model.tree import Tree
from hornbeam.present.regions import Regions


class Rule(NamedTuple):
    part: int
    conditions: str
    prediction: Any
    support: str


def to_rules(model: Any) -> str:
    """The model in words, a tree with a rule for each leaf. Other models are rules already."""
    model = model_of(model)
    if not isinstance(model, Tree):
        return str(model)
    lines = [headline(model, "tree as rules")]
    lines += [
        f"{'if ' * (model.n_leaves > 1)}{rule.conditions} -> {prediction_words(rule.prediction)} "
        f"({rule.support})"
        for rule in list_rules(Regions(model))
    ]
    if (model.nodes["gap"][model.nodes["column"] != LEAF] == DIVIDED).any():
        lines.append(
            "A missing or unseen value that no rule names shares its row among the rules that it "
            "might match, in proportion to the rows of the tree's branches."
        )
    if any(" is anything but " in line for line in lines):
        lines.append(ANYTHING_BUT)
    if not model.stakes.are_equal:
        lines.append("Each rule predicts the class of least expected cost.")
    return "\n".join(lines)


def list_rules(regions: Regions) -> list[Rule]:
    return [
        Rule(at, part_words(regions, at), part_prediction(regions, at), regions.support(at))
        for at in deciding_parts(regions.model)
    ]


def part_words(regions: Regions, part: int) -> str:
    model = regions.model
    if isinstance(model, Rules):
        if part == len(model.complexes):
            return "no rule matches"
        return f"rule {part + 1}: {regions.words(regions.of(part).passed.values())}"
    passed, failed = regions.simplest(part)
    texts = [regions.words(passed.values())] if passed else []
    if failed and len(passed) == 1 and " or " in texts[0]:
        texts = [f"({texts[0]})"]
    texts += [f"not ({regions.words(regions.merged({}, each).values())})" for each in failed]
    reached = isinstance(model, Tree) or (getattr(model, "complex", None) is None) == bool(part)
    return " and ".join(texts) or ("always" if reached else "never")


def part_prediction(regions: Regions, part: int) -> Any:
    verdict, classes = regions.model.verdicts[part].item(), regions.model.schema.classes
    return classes[verdict] if classes else verdict


def prediction_words(prediction: Any) -> str:
    rounded = isinstance(prediction, float) and not prediction.is_integer()
    return f"{prediction:.10g}" if rounded else as_text(prediction)
