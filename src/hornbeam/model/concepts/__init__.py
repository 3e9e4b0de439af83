"""The parts of a version space: constraints, negatives, and searches among hypotheses."""
