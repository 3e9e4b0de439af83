"""The learners: their options, and `fit(options, examples)`. Free of scikit-learn."""
