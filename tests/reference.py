"""ID3, C4.5 and CART as the books give them: recursive, slow, and sharing no code with Hornbeam.

A row's values are numbers, strings, or None for a gap. Its target is a class number, or in
regression any number. Impurities and gains are sums over rows, not averages.
"""

import math
from collections import defaultdict, namedtuple
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import NormalDist

from scipy.stats import chi2_contingency

Row = namedtuple("Row", "values target weight")

DIVIDED = "divided"
TIE = 1e-10  # of a node's impurity: gains this close differ only by rounding
SLACK = 1e-6  # what J48 allows in its comparisons


@dataclass(frozen=True)
class Split:
    """Tests a number against a cut, or a level against a set for each branch."""

    column: int
    gap: object  # the branch for gaps and for levels in no set, or DIVIDED
    cut: float | None = None
    sets: tuple | None = None
    leeway: float = 0.0  # how far from the midpoint a plainer cut may lie

    @property
    def n_branches(self):
        return 2 if self.sets is None else len(self.sets)

    def branch(self, row):
        value = row.values[self.column]
        if value is None:
            return self.gap
        if self.sets is None:
            return int(value > self.cut)
        return next((at for at, levels in enumerate(self.sets) if value in levels), self.gap)

    def parts(self, rows):
        groups = group_by(self.branch, rows)
        known = weight(rows) - weight(groups[DIVIDED])
        parts = [groups[at] for at in range(self.n_branches)]
        for part in filter(None, parts):
            share = weight(part) / known
            part.extend(row._replace(weight=row.weight * share) for row in groups[DIVIDED])
        return parts


@dataclass
class Node:
    rows: list
    split: Split | None = None
    children: list = field(default_factory=list)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def tests(self):
        below = [test for child in self.children for test in child.tests()]
        return [self, *below] if self.split else []

    def make_leaf(self):
        self.split, self.children = None, []

    def refilled(self, rows):
        """The same tests, with other rows sent through them."""
        if not self.split:
            return Node(rows)
        parts = zip(self.children, self.split.parts(rows), strict=True)
        return Node(rows, self.split, [child.refilled(part) for child, part in parts])


def weight(rows):
    return math.fsum(row.weight for row in rows)


def group_by(key, rows):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def add(*tallies):
    return [sum(column) for column in zip(*tallies, strict=True)]


def entropy(counts):
    total = sum(counts)
    return sum(count * math.log2(total / count) for count in counts if count > 0)


def gini(counts):
    total = sum(counts)
    return total - sum(count**2 for count in counts) / total if total else 0.0


class Classes:
    """A target of classes. A tally is the weight of each. Class weights keep the total weight."""

    def __init__(self, rows, class_weights, measure=entropy):
        scale = weight(rows) / sum(row.weight * class_weights[row.target] for row in rows)
        self.priors = [each * scale for each in class_weights]
        self.measure = measure

    def tally(self, rows):
        counts = [0.0] * len(self.priors)
        for row in rows:
            counts[row.target] += row.weight
        return counts

    def size(self, tally):
        return sum(tally)

    def weighted(self, tally):
        return [count * prior for count, prior in zip(tally, self.priors, strict=True)]

    def impurity(self, tally):
        return self.measure(self.weighted(tally))

    def errors(self, rows):
        counts = self.weighted(self.tally(rows))
        return sum(counts) - max(counts)


class Numbers:
    """A numeric target. A tally is the weight, the sum and the sum of squares."""

    def tally(self, rows):
        return [math.fsum(row.weight * row.target**power for row in rows) for power in range(3)]

    def size(self, tally):
        return tally[0]

    def impurity(self, tally):
        return tally[2] - tally[1] ** 2 / tally[0] if tally[0] else 0.0

    def errors(self, rows):
        return self.impurity(self.tally(rows))


@dataclass
class Learner:
    levels: list  # for each column, its declared levels, or None if it is numeric
    target: Classes | Numbers
    min_leaf: float = 0
    max_depth: float = math.inf

    def grow(self, rows, depth=0, hint=None):
        """`hint` is another program's tree. It only settles ties between value sets."""
        if depth >= self.max_depth or len({row.target for row in rows}) < 2:
            return Node(rows)
        split = self.choose(rows, hint and hint.split)
        if split is None:
            return Node(rows)
        hints = dict(enumerate(hint.children if hint else []))
        parts = enumerate(split.parts(rows))
        return Node(rows, split, [self.grow(part, depth + 1, hints.get(at)) for at, part in parts])

    def tallies(self, rows, column):
        """The tally of each value that occurs, in order, and that of the gaps."""
        groups = group_by(lambda row: row.values[column], rows)
        gaps = self.target.tally(groups.pop(None, []))
        order = sorted(groups, key=self.levels[column] and self.levels[column].index)
        return {value: self.target.tally(groups[value]) for value in order}, gaps

    def gain(self, sides):
        return self.target.impurity(add(*sides)) - sum(map(self.target.impurity, sides))

    def is_large(self, side):
        size = self.target.size(side)
        return size > 0 and size >= self.min_leaf - SLACK


def cuts(tallies):
    """Each pair of neighbouring values, with the tallies below and above it."""
    if len(tallies) < 2:
        return []
    below, above = running_sums(tallies.values()), running_sums(reversed(tallies.values()))
    return list(zip(pairwise(tallies), below[:-1], above[-2::-1], strict=True))


def running_sums(tallies):
    sums = []
    for tally in tallies:
        sums.append(add(sums[-1], tally) if sums else tally)
    return sums


Candidate = namedtuple("Candidate", "gain split sides")


def first_best(candidates, tolerance):
    most = max((candidate.gain for candidate in candidates), default=None)
    return next((c for c in candidates if c.gain >= most - tolerance), None)


class HighestGain(Learner):
    """What ID3 and CART share. Ties go to the first column, the lowest cut, gaps on the right."""

    def column_winners(self, rows):
        winners = []
        for column, levels in enumerate(self.levels):
            search = self.numeric_splits if levels is None else self.nominal_splits
            found = [c for c in search(column, *self.tallies(rows, column)) if c]
            winners.append(first_best(found, self.tolerance(rows)))
        return [winner for winner in winners if winner]

    def tolerance(self, rows):
        return TIE * self.target.impurity(self.target.tally(rows))

    def candidate(self, column, sides, gap, **test):
        """None if a side is too small. Where no row has a gap, gaps take the heaviest side."""
        sizes = [round(self.target.size(side), 9) for side in sides]
        filled = [side for side in sides if self.target.size(side)]
        if len(filled) < 2 or not all(map(self.is_large, filled)):
            return None
        gap = sizes.index(max(sizes)) if gap is None else gap
        return Candidate(self.gain(filled), Split(column, gap, **test), filled)

    def numeric_splits(self, column, tallies, gaps):
        for (low, high), below, above in cuts(tallies):
            test = {"cut": (low + high) / 2, "leeway": (high - low) / 4}
            if any(gaps):
                yield self.candidate(column, [below, add(above, gaps)], 1, **test)
                yield self.candidate(column, [add(below, gaps), above], 0, **test)
            else:
                yield self.candidate(column, [below, above], None, **test)
        if tallies and any(gaps):  # "is missing"
            yield self.candidate(column, [add(*tallies.values()), gaps], 1, cut=math.inf)


@dataclass
class ID3(HighestGain):
    min_gain: float = 0.0
    significance: float | None = None

    def choose(self, rows, hint):
        winners = [c for c in self.column_winners(rows) if self.is_significant(c.sides)]
        best = first_best(winners, self.tolerance(rows))
        total = sum(self.target.weighted(self.target.tally(rows)))
        return best.split if best and best.gain / total >= self.min_gain - TIE else None

    def nominal_splits(self, column, tallies, gaps):
        sides = [tallies.get(level, self.target.tally([])) for level in self.levels[column]]
        sets = tuple(frozenset([level]) for level in self.levels[column])
        if any(gaps):
            yield self.candidate(column, [*sides, gaps], len(sides), sets=(*sets, frozenset()))
        else:
            yield self.candidate(column, sides, None, sets=sets)

    def is_significant(self, sides):
        if self.significance is None:
            return True
        table = [counts for counts in zip(*sides, strict=True) if any(counts)]
        return chi2_contingency(table, correction=False).pvalue < self.significance


class CART(HighestGain):
    def choose(self, rows, hint):
        best = first_best(self.column_winners(rows), self.tolerance(rows))
        if best and hint and hint.sets and hint.column == best.split.column:
            tallies, gaps = self.tallies(rows, hint.column)
            left = hint.sets[0] | ({None} if hint.gap == 0 else set())
            other = self.two_sets(hint.column, with_gaps(tallies, gaps), left)
            if other and other.gain >= best.gain - self.tolerance(rows):
                return other.split
        return best and best.split

    def nominal_splits(self, column, tallies, gaps):
        tallies = with_gaps(tallies, gaps)
        if len(tallies) <= 12:
            first, *others = tallies
            lefts = [{first, *more} for n in range(len(others)) for more in combinations(others, n)]
        else:  # Breiman's theorem, which holds for two classes and for regression
            assert isinstance(self.target, Numbers) or len(gaps) == 2
            order = sorted(tallies, key=lambda v: tallies[v][1] / self.target.size(tallies[v]))
            lefts = [set(order[:n]) for n in range(1, len(order))]
        return [self.two_sets(column, tallies, left) for left in lefts]

    def two_sets(self, column, tallies, left):
        groups = [v for v in tallies if v in left], [v for v in tallies if v not in left]
        if not all(groups):
            return None
        sides = [add(*(tallies[value] for value in group)) for group in groups]
        gap = int(None not in left) if None in tallies else None
        return self.candidate(column, sides, gap, sets=tuple(frozenset(g) - {None} for g in groups))


def with_gaps(tallies, gaps):
    """To CART a gap is one more level."""
    return tallies | {None: gaps} if any(gaps) else tallies


def weakest_links(tree, risk):
    """Prunes the tree to its root. Yields each alpha from 0 up, with the tree cut back to it."""

    def strength(node):
        leaves = node.leaves()
        return (risks[id(node)] - sum(risks[id(leaf)] for leaf in leaves)) / (len(leaves) - 1)

    risks = {id(node): risk(node.rows) for node in tree.tests() + tree.leaves()}
    alpha, rounding = 0.0, TIE * risks[id(tree)]
    while True:
        while weak := [node for node in tree.tests() if strength(node) <= alpha + rounding]:
            for node in weak:
                node.make_leaf()
        yield alpha
        if not tree.split:
            return
        alpha = min(map(strength, tree.tests()))


@dataclass
class C45(Learner):
    """Release 8, with J48's constants."""

    min_leaf: float = 2
    confidence: float | None = 0.25
    raising: bool = True
    charge_for_cuts: bool = True

    def fit(self, rows):
        self.all_rows = rows
        tree = self.grow(rows)
        self.collapse(tree)
        return tree if self.confidence is None else self.pruned(tree)

    def choose(self, rows, hint):
        if weight(rows) < 2 * self.min_leaf - SLACK:
            return None
        total = sum(self.target.weighted(self.target.tally(rows)))
        valid = []
        for column, levels in enumerate(self.levels):
            tallies, gaps = self.tallies(rows, column)
            search = self.numeric_split if levels is None else self.nominal_split
            if found := search(column, tallies, total):
                sizes = [sum(self.target.weighted(side)) for side in [*found.sides, gaps]]
                valid.append((found.gain / total, found.gain / entropy(sizes), found.split))
        averaged = [gain for gain, _, split in valid if self.is_averaged(split.column)]
        chosen, best = None, 0.0
        for gain, ratio, split in valid if averaged else []:
            if gain >= sum(averaged) / len(averaged) - 1e-3 and ratio > best + SLACK:
                chosen, best = split, ratio
        return chosen

    def is_averaged(self, column):
        limit = 0.3 * weight(self.all_rows) - SLACK
        many = [levels is not None and len(levels) >= limit for levels in self.levels]
        return all(many) or not many[column]

    def nominal_split(self, column, tallies, total):
        sides = list(tallies.values())
        if sum(map(self.is_large, sides)) < 2:
            return None
        sets = tuple(frozenset([level]) for level in self.levels[column])
        return Candidate(self.gain(sides), Split(column, DIVIDED, sets=sets), sides)

    def numeric_split(self, column, tallies, total):
        known = sum(map(sum, tallies.values()))
        least = max(self.min_leaf, min(0.1 * known / len(self.target.priors), 25)) - SLACK
        allowed = [(pair, sides) for pair, *sides in cuts(tallies) if min(map(sum, sides)) >= least]
        best, gain = None, 0.0
        for pair, sides in allowed:
            if self.gain(sides) > gain + SLACK * total:
                best, gain = (pair, sides), self.gain(sides)
        if best and self.charge_for_cuts:
            gain -= math.log2(len(allowed))
        if gain <= SLACK * total:
            return None
        (low, high), sides = best
        values = {row.values[column] for row in self.all_rows} - {None}
        cut = max(value for value in values if value <= (low + high) / 2 + 1e-9)
        return Candidate(gain, Split(column, DIVIDED, cut=cut), sides)

    def collapse(self, node):
        errors = sum(self.target.errors(leaf.rows) for leaf in node.leaves())
        if errors >= self.target.errors(node.rows) - 1e-3:
            node.make_leaf()
        for child in node.children:
            self.collapse(child)

    def pruned(self, node):
        if not node.split:
            return node
        node = Node(node.rows, node.split, [self.pruned(child) for child in node.children])
        most = max(weight(child.rows) for child in node.children)
        heaviest = [child for child in node.children if weight(child.rows) >= most - SLACK][-1]
        leaf, raised = Node(node.rows), heaviest.refilled(node.rows)
        as_leaf, as_tree = self.charge(leaf), self.charge(node)
        as_branch = self.charge(raised) if self.raising else math.inf
        if as_leaf <= min(as_tree, as_branch) + 0.1 + SLACK:
            return leaf
        return self.pruned(raised) if as_branch <= as_tree + 0.1 + SLACK else node

    def charge(self, tree):
        charge = 0.0
        for leaf in tree.leaves():
            total = sum(self.target.weighted(self.target.tally(leaf.rows)))
            if total > SLACK:
                errors = self.target.errors(leaf.rows)
                charge += errors + extra_errors(total, errors, self.confidence)
        return charge


def extra_errors(n, errors, confidence):
    if errors < 1:
        with_none = n * (1 - confidence ** (1 / n))
        return with_none + errors * (extra_errors(n, 1, confidence) - with_none)
    if errors + 0.5 >= n:
        return max(n - errors, 0)
    z, q = NormalDist().inv_cdf(1 - confidence), errors + 0.5
    return n * (q + z**2 / 2 + z * math.sqrt(q * (1 - q / n) + z**2 / 4)) / (n + z**2) - errors


def probabilities(node, row, target):
    """The class rates of the leaves that a row reaches, mixed by their shares of it."""
    own = [count / weight(node.rows) for count in target.tally(node.rows)]
    if not node.split:
        return own
    if (branch := node.split.branch(row)) != DIVIDED:
        child = node.children[branch]
        return probabilities(child, row, target) if child.rows else own
    mixed = [0.0] * len(own)
    for child in node.children:
        if share := weight(child.rows) / weight(node.rows):
            mixed = add(mixed, [share * rate for rate in probabilities(child, row, target)])
    return mixed
