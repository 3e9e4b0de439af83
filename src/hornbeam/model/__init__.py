"""Models: what they say, how they predict, and their file. Nothing here knows of training."""
