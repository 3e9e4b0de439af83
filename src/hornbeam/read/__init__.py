"""Reads files as people have them. `files` is the way in, and `options` settles doubts."""
