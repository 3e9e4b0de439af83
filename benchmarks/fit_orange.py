"""Prints the best time of a fit of Orange's ordered CN2, and its number of rules.

Arguments: TABLE.arff WARM_UP_ROWS REPEATS LONG_SECONDS, or "versions". It runs in an environment
of its own, so it imports nothing from this project. Orange compiles nothing, and needs no warm-up.
"""

import sys
from time import perf_counter

NO_PACKAGE = 3

try:
    import numpy as np
    import Orange
    from Orange.classification.rules import CN2Learner
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
    from scipy.io import arff
except ImportError:
    print("no Orange3; set ORANGE_PYTHON")
    sys.exit(NO_PACKAGE)


def read(path: str) -> Table:
    rows, header = arff.loadarff(path)
    variables, columns = [], []
    for name in header.names():
        levels, values = header[name][1], rows[name]
        variables.append(DiscreteVariable(name, levels) if levels else ContinuousVariable(name))
        if levels:
            values = [np.nan if cell == b"?" else levels.index(cell.decode()) for cell in values]
        columns.append(values)
    cells = np.array(columns, float).T
    return Table.from_numpy(Domain(variables[:-1], variables[-1]), cells[:, :-1], cells[:, -1])


def main(path: str, _warm_up_rows: str, repeats: str, long_seconds: str) -> None:
    table, best = read(path), float("inf")
    for _ in range(int(repeats)):
        learner = CN2Learner()
        learner.rule_finder.search_algorithm.beam_width = 5
        learner.rule_finder.general_validator.max_rule_length = 5
        start = perf_counter()
        model = learner(table)
        best = min(best, perf_counter() - start)
        if best > float(long_seconds):
            break
    print(best, len(model.rule_list) - 1)  # The last is the default.


if __name__ == "__main__":
    if sys.argv[1] == "versions":
        print("Orange", Orange.__version__)
    else:
        main(*sys.argv[1:])
