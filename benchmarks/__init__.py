"""Hornbeam's speed, memory and accuracy beside its peers. Run from the project root."""
