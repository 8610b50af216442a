"""Linkability."""
