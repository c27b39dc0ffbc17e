"""A seeded random walk of an honest team. `walk.py` is the place to start."""
