"""Trains the word recogniser: its networks, its language model and its confidence."""
