"""Stage 4: class scores for each candidate seen alone, and marks. `classifier.py` is the way in."""
