"""Files, frames and arrays, turned into one encoded table."""
