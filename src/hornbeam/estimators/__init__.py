"""The scikit-learn contract. Only this package imports scikit-learn."""
