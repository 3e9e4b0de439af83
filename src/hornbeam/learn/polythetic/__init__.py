"""How BCT grows, revises and sizes a tree whose tests are complexes."""
