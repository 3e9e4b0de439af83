"""The search for complexes, which BCT and CN2 share. `layout` has the glossary."""
