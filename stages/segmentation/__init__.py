"""Stage 2: fields, lines and character candidates, free of the print. `segmenter.py` is the way in."""
