"""Words the making of rules as steps for a trace."""

from hornbeam.arrays import Floats, Ints, Records
from hornbeam.learn.complexes.layout import ANY_CLASS
from hornbeam.learn.complexes.recording import words_of
from hornbeam.learn.covering.pool import Pool
from hornbeam.learn.record import Step, Value, counts_words, row_words
from hornbeam.model.conditions import as_text


def complex_text(pool: Pool, complex_: Ints) -> str:
    return words_of(pool.coded, pool.job.examples.table, complex_)


def counts_text(pool: Pool, counts: Floats) -> str:
    return counts_words(pool.coded.schema.classes, counts)


def class_text(pool: Pool, target: int) -> str:
    return "any class" if target == ANY_CLASS else as_text(pool.coded.schema.classes[target])


def case_text(pool: Pool, row: int) -> str:
    return row_words(pool.job.examples, int(pool.origins[row]))


def rule_step(pool: Pool, complex_: Ints, cases: Records, left: Records) -> Step:
    facts: dict[str, Value] = {
        "covers": counts_text(pool, pool.counts(cases.take(pool.covered(complex_, cases)))),
        "rows left": counts_text(pool, pool.counts(left)),
    }
    return Step("rule", f"New rule: {complex_text(pool, complex_)}", facts)


def pruning_step(pool: Pool, before: list[Ints], after: list[Ints], price: float) -> Step:
    kept = {complex_text(pool, complex_) for complex_ in after}
    table: list[dict[str, Value]] = [
        {"rule": words, "decision": "stays" if words in kept else "is shortened or dropped"}
        for words in (complex_text(pool, complex_) for complex_ in before)
    ]
    facts: dict[str, Value] = {"mistakes that a condition must save": price}
    return Step(
        "pruning",
        "Prune the rules",
        facts | {"rules before": len(before), "after": len(after)},
        table,
    )
