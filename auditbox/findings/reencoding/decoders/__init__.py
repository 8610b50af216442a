"""Decoders: attacks on a release that hides people instead of removing them. None is told how it was made."""
