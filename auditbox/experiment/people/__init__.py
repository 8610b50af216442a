"""Whole people: everyone with all their rows in all tables."""
