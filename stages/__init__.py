"""The recognition: a folder for each stage, and the typed records between them."""
