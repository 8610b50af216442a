"""The search for a block of columns that leaks while the rest of the row does not."""
