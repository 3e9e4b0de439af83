"""Which cases pass a selector or a complex."""

from hornbeam.arrays import Ints, Records
from hornbeam.jit import inline, kernel, subroutine, unsigned
from hornbeam.learn.complexes.layout import BITS, COLUMN, GAP, HIGH, LOW, SET, Codes


@inline
def passes(codes: Codes, selectors: Ints, at: int, row: int) -> int:
    own = unsigned(at)
    code = codes.cells[unsigned(row * codes.row_step + selectors[own, COLUMN] * codes.column_step)]
    if selectors[own, LOW] == SET:
        return int(selectors[own, unsigned(BITS + (code >> 6))] >> (code & 63) & 1)
    within = (selectors[own, LOW] <= code) & (code <= selectors[own, HIGH])
    return int(within | (code == 0) & selectors[own, GAP])


@subroutine
def sift(codes: Codes, selectors: Ints, first: int, stop: int, cases: Records, out: Records) -> int:
    """Copy the cases that pass some selectors to `out`, and count them."""
    n = len(cases)
    for index in range(n):
        out[index] = cases[index]
    for at in range(first, stop):
        kept = 0
        for index in range(n):
            out[unsigned(kept)] = out[index]
            kept += passes(codes, selectors, at, out[index].row)
        n = kept
    return n


@kernel
def count_passing(codes: Codes, complex_: Ints, cases: Records, out: Records) -> int:
    """`sift`, for Python."""
    return sift(codes, complex_, 0, len(complex_), cases, out)


@inline
def passes_all(codes: Codes, selectors: Ints, first: int, stop: int, row: int) -> int:
    passed = 1
    for at in range(first, stop):
        passed &= passes(codes, selectors, at, row)
    return passed


@subroutine
def divide(
    codes: Codes, selectors: Ints, first: int, stop: int, cases: Records, spare: Records
) -> int:
    """Put the cases that pass first, keeping the order on both sides, and count them."""
    for index in range(len(cases)):  # a loop of its own, so that the waits for memory overlap
        spare[index].label = passes_all(codes, selectors, first, stop, cases[index].row)
    failed = 0
    for index in range(len(cases)):
        passing = spare[index].label
        spare[unsigned(failed)] = cases[index]
        cases[unsigned(index - failed)] = cases[index]
        failed += 1 - passing
    passed = len(cases) - failed
    for index in range(failed):
        cases[unsigned(passed + index)] = spare[index]
    return passed


@inline
def copy_selector(source: Ints, at: int, target: Ints, to: int) -> None:
    for word in range(source.shape[1]):
        target[to, word] = source[at, word]
