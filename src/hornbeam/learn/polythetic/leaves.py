"""What a leaf answers, and what that costs."""

from hornbeam.arrays import Ints, Record
from hornbeam.jit import inline, kernel, subroutine, unsigned
from hornbeam.learn.complexes.layout import Codes
from hornbeam.learn.complexes.selectors import passes_all
from hornbeam.learn.polythetic.layout import Plant, Pupils


@inline
def cost_of(pupils: Pupils, label: int, verdict: int) -> float:
    return float(pupils.costs[label, verdict]) if len(pupils.costs) else 1.0 * (label != verdict)


@subroutine
def settle(node: Record, pupils: Pupils) -> float:
    """Give a node the verdict and loss that it would have as a leaf, and count its real rows.

    Only real rows decide the verdict, as they will in the model.
    """
    counts, observed = pupils.counts, 0.0
    for label in range(counts.shape[1]):
        counts[0, label], counts[1, label] = 0.0, pupils.tilt[label]
    for at in range(node.start, node.start + node.size):
        case = pupils.cases[unsigned(at)]
        weight = pupils.observed[unsigned(case.row)]
        counts[0, unsigned(case.label)] += case.weight
        counts[1, unsigned(case.label)] += case.weight * (weight > 0)
        observed += weight
    least = 0.0
    for verdict in range(counts.shape[1]):
        risk = 0.0 if len(pupils.costs) else -counts[1, verdict]
        for label in range(len(pupils.costs)):
            risk += counts[1, label] * pupils.costs[label, verdict]
        if verdict == 0 or risk < least:
            node.verdict, least = verdict, risk
    node.leaf_loss = 0.0
    for label in range(counts.shape[1]):
        node.leaf_loss += counts[0, label] * cost_of(pupils, label, node.verdict)
    return observed


@inline
def answer(codes: Codes, plant: Plant, at: int, row: int) -> int:
    node = plant.nodes[unsigned(at)]
    while node.length:
        passed = passes_all(codes, plant.selectors, node.first, node.first + node.length, row)
        node = plant.nodes[unsigned(node.passed if passed else node.failed)]
    return int(node.verdict)


@kernel
def answer_all(codes: Codes, plant: Plant, rows: Ints, answers: Ints) -> None:
    for at in range(len(rows)):
        answers[at] = answer(codes, plant, 0, rows[at])
