"""Linked tables: find them, follow their keys to each row's person, and load them as one study."""
