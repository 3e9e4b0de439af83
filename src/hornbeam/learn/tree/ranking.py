"""Turns a table into sorted and counted columns, once for all the trees grown from it."""

from functools import cache
from typing import Any

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.data.schema import Column
from hornbeam.jit import kernel, unsigned
from hornbeam.learn.learner import Job
from hornbeam.learn.tree.cases import new_cases
from hornbeam.learn.tree.layout import FEATURE, GAP_RANK, LOW_HALF, Source
from hornbeam.threads import Team

_GAP_KEY = 2**63 - 1
_HASH_SLOTS = 1024
_GLANCE = 1024  # this many rows usually show that a column has many values
_SHORT_COLUMN = 4096  # its work is mostly Python's, which threads cannot share
_BLOCK_CELLS = 1 << 16


def rank_columns(job: Job) -> Source:
    examples = job.examples
    team = job.team if examples.table.n_rows >= _SHORT_COLUMN else job.team.alone()
    columns, values = examples.schema.columns, examples.table.columns
    n_rows, most = examples.table.n_rows, _most_counted_values(len(examples.schema.classes))
    tallies = team.map(lambda at: _byte_codes(columns[at], values[at], most), range(len(columns)))
    counted = [(at, *tally) for at, tally in enumerate(tallies) if tally]
    ordered = [at for at, tally in enumerate(tallies) if not tally]

    features, offset = [], 0
    for at in [at for at, _, _ in counted] + ordered:
        tally, nominal = tallies[at], columns[at].kind == "nominal"
        n_levels = len(tally[1]) - 1 if tally else len(columns[at].levels) * nominal
        features.append((at, offset, n_levels, nominal))
        offset += n_levels + 1

    cases = new_cases(examples)
    tags = _tags(cases["row"], cases["label"])
    words = np.empty((len(ordered), n_rows), np.int64)
    own = _side_by_side(values, ordered, words.view(np.float64), team)
    team.map(
        lambda i: _sort(own[i], columns[ordered[i]].kind == "nominal", tags, words[i]),
        range(len(ordered)),
    )
    codes = _by_row([codes for _, codes, _ in counted], n_rows, team)
    witnesses = np.concatenate([np.empty(0, np.int64), *(rows for _, _, rows in counted)])
    return Source(
        np.array(features, FEATURE), codes, witnesses, words, cases, job.steer, log_table()
    )


def _side_by_side(values: Any, wanted: list[int], room: Floats, team: Team) -> Any:
    """Some columns. Those of a matrix that lies row by row are copied to the room in one pass."""
    if not isinstance(values, np.ndarray) or not values.flags.f_contiguous:
        return [values[at] for at in wanted]
    block = max(_BLOCK_CELLS // len(values), 64)

    def turn(first: int) -> None:
        for start in range(first * block, room.shape[1], team.size * block):
            rows = values[:, start : start + block]
            room[:, start : start + block] = rows if len(wanted) == len(rows) else rows[wanted]

    team.map(turn, range(team.size))
    return room


def copy_rows(source: Source, weights: Floats) -> Source:
    """A source of its own for the rows with a positive weight, without sorting again."""
    kept = weights > 0
    cases = source.cases.compress(kept)
    cases["weight"] = weights[kept]
    tags = _tags(kept.cumsum() - kept, source.cases["label"]) | ~kept
    words = np.empty((len(source.words), len(cases) + 1), np.int64)
    _copy_words(source.words, tags, words)
    return source._replace(words=words, cases=cases)


def _most_counted_values(n_classes: int) -> int:
    """Each node pays for every bin of every class, and regression makes many tiny nodes."""
    return max(256 // n_classes, 16) // (1 + (n_classes == 1)) if n_classes else 32


def _tags(positions: Ints, labels: Ints) -> Ints:
    return (positions << 2 | (labels & 1) << 1).astype(np.uint32)


@cache
def log_table() -> Floats:
    counts = np.arange(2.0**16)
    return np.asarray(counts * np.log2(np.maximum(counts, 1)))


def _doubles(values: Floats) -> Floats:
    return np.add(values, 0.0, dtype=np.float64)  # adding zero turns -0.0 into 0.0


def _byte_codes(column: Column, values: Floats, most: int) -> tuple[Ints, Ints] | None:
    """If a column has few values: each row's bin, and a row for each bin."""
    if column.kind == "nominal":
        if len(column.levels) > most:
            return None
        codes = np.fmin(values, len(column.levels)).astype(np.uint8)
        return codes, np.zeros(len(column.levels) + 1, np.int64)
    if len(values) < _GLANCE:
        return None
    codes, firsts = np.empty(len(values), np.uint8), np.empty(most, np.int64)
    for rows in (values[:_GLANCE], values):
        doubles, slots = _doubles(rows), np.full(_HASH_SLOTS, -1)
        n_levels = _number_values(doubles, doubles.view(np.int64), slots, firsts, codes)
        if n_levels < 0:
            return None
    order = values[firsts[:n_levels]].argsort()
    bins = np.full(256, n_levels, np.uint8)
    bins[order] = np.arange(n_levels)
    return bins.take(codes), np.append(firsts[order], -1)


def _by_row(columns: list[Ints], n_rows: int, team: Team) -> Ints:
    codes, block = np.empty((n_rows, len(columns)), np.uint8), 1 << 14

    def transpose(start: int) -> None:
        codes[start : start + block].T[:] = [column[start : start + block] for column in columns]

    team.map(transpose, range(0, n_rows if columns else 0, block))
    return codes


def _sort(column: Floats, nominal: bool, tags: Ints, words: Ints) -> None:
    """Sort by the high bits of each value with its row in the low bits: plain integers sort
    several times faster than an argsort. The few values that only low bits tell apart follow."""
    values = _doubles(column)
    mask = (4 << len(values).bit_length()) - 1
    lost_bits = _pack(values, values.view(np.int64), tags, mask, words)
    words.sort()
    if lost_bits and not _settle(values, mask, words):
        _pack(values, values.view(np.int64), tags, mask, words)
        words[:] = words[values.argsort()]
    _rank(values, mask, lost_bits, nominal, words)


@kernel
def _number_values(values: Floats, bits: Ints, slots: Ints, firsts: Ints, codes: Ints) -> int:
    """Number the distinct values as they appear; -1 if there are more than `firsts` holds."""
    n_levels = 0
    for row in range(len(values)):
        if values[row] != values[row]:
            codes[row] = 255
            continue
        slot = (bits[row] ^ bits[row] >> 32) * 0x2545F4914F6CDD1D >> 54 & _HASH_SLOTS - 1
        while slots[slot] >= 0 and bits[unsigned(firsts[slots[slot]])] != bits[row]:
            slot = slot + 1 & _HASH_SLOTS - 1
        if slots[slot] < 0:
            if n_levels == len(firsts):
                return -1
            slots[slot], firsts[n_levels] = n_levels, row
            n_levels += 1
        codes[row] = slots[slot]
    return n_levels


@kernel
def _pack(values: Floats, bits: Ints, tags: Ints, mask: int, words: Ints) -> bool:
    lost = 0
    for row in range(len(values)):
        known = values[row] == values[row]
        key = bits[row] ^ (bits[row] >> 63 & _GAP_KEY) if known else _GAP_KEY
        lost |= bits[row] if known else 0
        words[row] = key & ~mask | tags[row]
    return lost & mask != 0


@kernel
def _settle(values: Floats, mask: int, words: Ints) -> bool:
    """Finish by insertion, unless that would take longer than sorting again."""
    patience = 8 * len(words)
    for start in range(1, len(words)):
        word, at = words[start], start
        while at and (words[at - 1] ^ word) & ~mask == 0:
            if not values[(words[at - 1] & mask) >> 2] > values[(word & mask) >> 2]:
                break
            words[at] = words[at - 1]
            at -= 1
        words[at] = word
        patience -= start - at
        if patience < 0:
            return False
    return True


@kernel
def _rank(values: Floats, mask: int, lost_bits: bool, nominal: bool, words: Ints) -> None:
    rank, previous = 0, words[0]
    for at in range(len(words)):
        word = words[at]
        if (word ^ previous) & ~mask:
            rank += 1
        elif lost_bits:
            rank += values[(word & mask) >> 2] > values[(previous & mask) >> 2]
        if word | mask == _GAP_KEY:
            rank = GAP_RANK
        elif nominal:
            rank = int(values[(word & mask) >> 2])
        words[at], previous = rank << 32 | word & mask, word


@kernel
def _copy_words(words: Ints, tags: Ints, copies: Ints) -> None:
    for column in range(len(words)):
        source, copy, at = words[column], copies[column], 0
        for index in range(len(tags)):
            tag = tags[(source[index] & LOW_HALF) >> 2]
            copy[unsigned(at)] = source[index] & ~LOW_HALF | tag
            at += 1 - (tag & 1)
