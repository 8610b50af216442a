"""Reencoding."""
