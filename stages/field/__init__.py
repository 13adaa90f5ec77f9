"""Stage 5: field types, decoding under a field's rules, confidence and acceptance. `reader.py` is the way in."""
