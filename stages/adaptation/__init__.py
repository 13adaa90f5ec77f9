"""Stage 6: the style model, EM over a writer's glyphs, profiles, and what a verified value teaches."""
