"""Judging learners on rows that they did not see."""
