"""Stage 1: which form a page is, and the map onto its blank. `matching.py` is the way in."""
