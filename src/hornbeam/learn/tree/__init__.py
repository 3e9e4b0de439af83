"""The tree engine. `layout` has the glossary, and `grower` is the way in."""
