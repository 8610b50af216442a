"""From cells as they were written to typed values, and their codes."""
