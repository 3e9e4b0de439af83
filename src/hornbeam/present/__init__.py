"""Shows models and their making to people."""
