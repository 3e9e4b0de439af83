"""Learning rules one at a time, which CN2 and AQ share. `loop` is the place to start."""
