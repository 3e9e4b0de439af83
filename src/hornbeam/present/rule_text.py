"""A tree as rules: one for each leaf, in any order, since no two match the same row."""

from typing import Any, NamedTuple

from hornbeam.model.conditions import as_text
from hornbeam.model.conjunction import ACCEPTED, REJECTED, Conjunction
from hornbeam.model.file import model_of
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
    lines = [headline(model, " as rules")]
    lines += [
        f"{'if ' * (model.n_leaves > 1)}{rule.conditions} -> {prediction_words(rule.prediction)} "
        f"({rule.support})"
        for rule in list_rules(Regions(model))
    ]
    if model.divides_rows:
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
    model = regions.model
    return [
        Rule(
            at,
            part_words(regions, at),
            model.prediction_of(model.verdicts[at]),
            regions.support(at),
        )
        for at in model.deciding_parts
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
    if not texts and isinstance(model, Conjunction):  # it takes all rows, or none
        return "always" if part == (REJECTED if model.complex is None else ACCEPTED) else "never"
    return " and ".join(texts) or "always"


def prediction_words(prediction: Any) -> str:
    rounded = isinstance(prediction, float) and not prediction.is_integer()
    return f"{prediction:.10g}" if rounded else as_text(prediction)
