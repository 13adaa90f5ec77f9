"""Runs the one list of stages (`stages.py`) in this process or in others, for the Reader and for the daemon."""
