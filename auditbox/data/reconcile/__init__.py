"""Putting the release's columns and the real ones on one footing."""
