"""Singling out."""
